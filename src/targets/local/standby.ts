import { linkSync } from "node:fs";
import type { KernelChain } from "../../compiler/kernel-chain.ts";
import { UserError } from "../../system/errors.ts";
import { convertPathToUri } from "../../system/file-uris.ts";
import { logRejection } from "../../system/log.ts";
import { killProcess } from "../../system/processes.ts";
import { waitForSettlement } from "../../system/promises.ts";
import { SerialQueue } from "../../system/queue.ts";
import { removeTempPath } from "../../system/temp-directory.ts";
import { reloadGroup } from "../../vm/reload-group.ts";
import type { BootedVm } from "./boot-vm.ts";

/** The VM service responds within milliseconds, even during a reload, unless the process is suspended. */
const PING_TIMEOUT_MS = 2000;
/** How long a restart waits for a boot in the background before it starts its own, which has no limit. */
const BOOT_TIMEOUT_MS = 5000;

/** Makes each link's name unique, since an earlier link remains if the VM had it open. */
let linkCount = 0;

export type VmFactory = (kernelPath: string, signal: AbortSignal) => Promise<BootedVm>;

/** A VM that boots before a restart needs it, and has run none of the program. */
export class Standby {
  private readonly queue = new SerialQueue();
  private isDisposed = false;
  private boot: { controller: AbortController; booted: Promise<BootedVm> } | undefined;
  private current: (BootedVm & { chain: KernelChain; version: number }) | undefined;

  /** Boots the VM, or loads the rest of `chain` into it, in the background. */
  prepareVm(chain: KernelChain, bootVm: VmFactory): void {
    const prepared = this.queue.run(() => this.loadChain(chain, bootVm));
    logRejection("standby", prepared);
  }

  /** Transfers to the caller a VM that has loaded all of `chain`. */
  async acquireVm(chain: KernelChain, bootVm: VmFactory): Promise<BootedVm> {
    if (!(await this.isResponsive())) await this.cancelVm();
    return this.queue.run(async () => {
      const booted = await this.loadChain(chain, bootVm);
      this.current = undefined;
      return booted;
    });
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    await this.cancelVm();
    await this.queue.run(() => this.discardVm());
  }

  private async loadChain(chain: KernelChain, bootVm: VmFactory): Promise<BootedVm> {
    for (;;) {
      const { current } = this;
      if (
        current &&
        (current.chain !== chain || current.version < chain.minimumVersion || current.vm.service.isClosed)
      )
        await this.discardVm();
      const [base] = chain.kernels;
      if (!base || !chain.isBootable) throw new Error("The standby VM needs a new base kernel.");
      if (this.isDisposed) throw new UserError("The program has been stopped.");
      const standby = this.current;
      const next = chain.kernels.find(({ version }) => version > (standby?.version ?? -1)) ?? base;
      if (standby && next.version <= standby.version) return standby;
      // The chain may delete this kernel meanwhile, and a VM that finds no file never responds.
      const linkPath = `${next.path}.standby-${++linkCount}`;
      try {
        linkSync(next.path, linkPath);
        if (standby) await loadDelta(standby, linkPath);
        const booted = standby ?? (await this.startBoot(bootVm, linkPath));
        this.current = { ...booted, chain, version: next.version };
      } catch (error) {
        await this.discardVm();
        throw error;
      } finally {
        removeTempPath(linkPath);
      }
    }
  }

  private startBoot(bootVm: VmFactory, kernelPath: string): Promise<BootedVm> {
    const controller = new AbortController();
    const booted = bootVm(kernelPath, controller.signal).finally(() => (this.boot = undefined));
    this.boot = { controller, booted };
    return booted;
  }

  private async isResponsive(): Promise<boolean> {
    if (this.boot) return waitForSettlement(this.boot.booted, BOOT_TIMEOUT_MS);
    const ping = this.current?.vm.service.call("getVersion", {});
    return !ping || ((await waitForSettlement(ping, PING_TIMEOUT_MS)) && !this.current?.vm.service.isClosed);
  }

  /** Ends the VM without the queue, which a suspended VM would block. */
  private cancelVm(): Promise<void> {
    this.boot?.controller.abort();
    return this.discardVm();
  }

  private async discardVm(): Promise<void> {
    const standby = this.current;
    this.current = undefined;
    if (standby) await killProcess(standby.process);
  }
}

async function loadDelta(booted: BootedVm, kernelPath: string): Promise<void> {
  const { vm, main } = booted;
  booted.restoreFiles();
  const report = await reloadGroup(vm, main.isolateGroupId, { rootLibUri: convertPathToUri(kernelPath) });
  if (!report?.success) throw new Error(`The standby VM rejected a kernel: ${JSON.stringify(report)}`);
}
