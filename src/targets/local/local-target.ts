import { dirname } from "node:path";
import { Compiler } from "../../compiler/compiler.ts";
import { computeEdits } from "../../compiler/sources.ts";
import { DiskCompiler } from "../../reloaders/disk-compiler.ts";
import { KernelReloaderSet } from "../../reloaders/kernel-reloader-set.ts";
import type { LoadResult } from "../../reloaders/reloader.ts";
import type { Task } from "../../reloaders/task.ts";
import { getSources, type VmState } from "../../reloaders/vm-state.ts";
import { Packages } from "../../sdk/packages.ts";
import { resolvePackages, runBuildHooks } from "../../sdk/pub.ts";
import { convertPathToUri } from "../../system/file-uris.ts";
import { findNearestFile } from "../../system/paths.ts";
import { killProcess } from "../../system/processes.ts";
import { splitDartFlags, type DartFlags } from "../dart-flags.ts";
import type { Target, TargetFactory, TargetHost } from "../target.ts";
import type { BootedVm } from "./boot-vm.ts";
import { needsScriptPathOverride, setScriptPath } from "./script-path.ts";
import { Standby } from "./standby.ts";
import { createSdkVmProvider, type VmProvider } from "./vm-provider.ts";
import { disposeResources, type WarmResources } from "./warm-pool.ts";

/** The standby VM loads an edit after this delay, so that the running program has the CPUs first. */
const STANDBY_DELAY_MS = 100;
const NO_MAIN = "This file has no main() function. Add one, or run the file that has it, usually in bin/.";

type BootResult = LoadResult & { booted?: BootedVm; state?: VmState };

export const createTarget: TargetFactory = (host) => {
  const flags = splitDartFlags(host.options);
  return new LocalTarget(host, flags, createSdkVmProvider(host, flags));
};

/** Runs the program in a child process, from a kernel of our own compiler. */
export class LocalTarget implements Target {
  readonly capabilities = { canDetach: false, canRestart: true };
  private readonly host: TargetHost;
  private readonly flags: DartFlags;
  private readonly vmProvider: VmProvider;
  private readonly poolKey: string;
  private resources: (WarmResources & { diskCompiler: DiskCompiler }) | undefined;
  private reloaders: KernelReloaderSet | undefined;
  private standbyTimer: NodeJS.Timeout | undefined;

  constructor(host: TargetHost, flags: DartFlags, vmProvider: VmProvider) {
    const { program, args, cwd, env } = host.options;
    this.host = host;
    this.flags = flags;
    this.vmProvider = vmProvider;
    this.poolKey = JSON.stringify([host.sdk, program, args, cwd, env, flags]);
  }

  *listInputs(): Iterable<[string, string | undefined]> {
    const { program } = this.host.options;
    if (this.resources) yield* this.resources.diskCompiler.inputs;
    else {
      // A launch that failed before its compile is retried when either file changes.
      yield [program, undefined];
      yield [findNearestFile(dirname(program), "pubspec.yaml") ?? program, undefined];
    }
    for (const { inputs } of this.reloaders?.listWorkers() ?? []) yield* inputs;
  }

  async startRun(task: Task): Promise<LoadResult> {
    const { compiler, diskCompiler, standby } = await this.prepareResources(task);
    diskCompiler.speculative.cancelPending();
    await compiler.resetAfterErrors();
    const { booted, state, ...result } = await this.bootNextVm(diskCompiler, standby, task);
    if (booted && state)
      await task.stopwatch.timePhase("start", () => this.beginRun(booted, state, diskCompiler, task.signal));
    this.scheduleStandby();
    return result;
  }

  async compileUnsavedText(path: string, text: string): Promise<boolean> {
    return (await this.resources?.diskCompiler.speculative.compileText(path, text)) ?? false;
  }

  async dispose(): Promise<void> {
    const { resources } = this;
    const { warmPool, spawn } = this.host;
    // A standby VM that was given a terminal cannot outlive it.
    const pool = spawn ? undefined : warmPool;
    if (pool) this.prepareStandby();
    this.resources = undefined;
    clearTimeout(this.standbyTimer);
    await this.reloaders?.dispose();
    if (resources && pool) pool.storeResources(this.poolKey, resources);
    else if (resources) await disposeResources(resources);
  }

  private async prepareResources(task: Task): Promise<NonNullable<LocalTarget["resources"]>> {
    const { sdk, options, fileCache, warmPool } = this.host;
    const { compiler: flags, packageConfig } = this.flags;
    const entry = options.program;
    const nativeAssets = await task.stopwatch.timePhase("packages", async () => {
      if (!packageConfig) await resolvePackages(sdk, entry, task);
      const packages = packageConfig ? Packages.loadConfig(packageConfig) : Packages.loadNearest(entry);
      return runBuildHooks(sdk, entry, packages, task);
    });
    task.signal.throwIfAborted();
    if (!this.resources) {
      const { compiler, standby } = warmPool?.acquireResources(this.poolKey) ?? {
        compiler: new Compiler({ sdk, entry, flags, packageConfig }, fileCache),
        standby: new Standby(),
      };
      this.resources = { compiler, standby, diskCompiler: new DiskCompiler(compiler) };
      compiler.onRebase = () => this.prepareStandby();
    }
    this.resources.compiler.options.nativeAssets = nativeAssets;
    return this.resources;
  }

  /** Compiles the files on disk. Unless that fails, it boots a VM and ends the current run. */
  private async bootNextVm(diskCompiler: DiskCompiler, standby: Standby, task: Task): Promise<BootResult> {
    const { host, reloaders: previous } = this;
    const { stopwatch, signal } = task;
    using _lock = await diskCompiler.compiler.acquireLock();
    return await diskCompiler.compileFiles<BootResult>({
      task,
      snapshot: task.captureSnapshot(),
      compileSnapshot: async (build, snapshot) => {
        await build.bootable;
        this.prepareStandby();
        return build.compileForStart(snapshot);
      },
      useVersion: async (build, version) => {
        const { sources, errors } = version;
        const edits = previous ? computeEdits(getSources(previous.main.state), sources) : [];
        if (errors.length > 0) return { outcome: "compileError", edits, problems: errors };
        const noMain = { path: host.options.program, line: 1, column: 1, message: NO_MAIN };
        if (!version.hasMain) return { outcome: "compileError", problems: [noMain] };
        build.acceptVersion(version);
        const booted = await stopwatch.timePhase("boot", () =>
          this.vmProvider.acquireVm(build, standby, signal),
        );
        await stopwatch.timePhase("stop", () => Promise.all([host.endRun(booted.vm), previous?.dispose()]));
        return { outcome: "restarted", edits, booted, state: { kind: "synced", version: build.accepted } };
      },
    });
  }

  private prepareStandby(): void {
    const { compiler, standby } = this.resources ?? {};
    if (compiler?.build && standby) this.vmProvider.prepareStandby?.(compiler.build, standby);
  }

  private scheduleStandby(isBusy = false): void {
    clearTimeout(this.standbyTimer);
    if (!isBusy) this.standbyTimer = setTimeout(() => this.prepareStandby(), STANDBY_DELAY_MS).unref();
  }

  private async beginRun(
    booted: BootedVm,
    state: VmState,
    diskCompiler: DiskCompiler,
    signal: AbortSignal,
  ): Promise<void> {
    const { host } = this;
    const { vm, process } = booted;
    try {
      signal.throwIfAborted();
      const deliverKernel = (path: string): Promise<string> => {
        booted.restoreFiles();
        return Promise.resolve(convertPathToUri(path));
      };
      const destination = { host, vm, deliverKernel, onBusyChange: this.scheduleStandby.bind(this) };
      const reloaders = new KernelReloaderSet(destination, diskCompiler, state);
      this.reloaders = reloaders;
      await reloaders.serveExpressions();
      await host.beginRun({
        vm,
        process,
        listReloaders: () => [reloaders.main, ...reloaders.listWorkers()],
        prepareIsolate: needsScriptPathOverride(host.sdk)
          ? async ({ id, isolateGroupId }) => {
              // A `spawnUri` program has its own script.
              if (isolateGroupId === booted.main.isolateGroupId)
                await setScriptPath(vm, id, host.options.program);
            }
          : undefined,
      });
    } catch (error) {
      await killProcess(process);
      throw error;
    }
  }
}
