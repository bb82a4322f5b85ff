import * as v from "valibot";
import { Compiler, restrictOverlay } from "../../compiler/compiler.ts";
import { DelegatedReloader } from "../../reloaders/delegated-reloader.ts";
import { DiskCompiler } from "../../reloaders/disk-compiler.ts";
import { KernelReloaderSet } from "../../reloaders/kernel-reloader-set.ts";
import { findOutdatedPaths, type LoadResult } from "../../reloaders/reloader.ts";
import type { Task } from "../../reloaders/task.ts";
import { readVmSources } from "../../reloaders/vm-sources.ts";
import type { Packages } from "../../sdk/packages.ts";
import { UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import { DevFs } from "../../vm/devfs.ts";
import { inspectVm, stopPausingNewIsolates, type AttachedVm } from "../attached-vm.ts";
import { connectToVm } from "../connect-vm.ts";
import { splitDartFlags } from "../dart-flags.ts";
import { describeSdkMismatch } from "../sdk-mismatch.ts";
import type { Run, Target, TargetCapabilities, TargetHost } from "../target.ts";
import { createAttachedRun } from "./attached-run.ts";
import { recoverCompilerFlags } from "./compiler-flags.ts";
import { callOwner } from "./owner-services.ts";
import { StaticReader } from "./static-reader.ts";

/** The response of hotdart's own `hotRestart`, which starts a new VM. */
const NewVmResponse = v.object({ vmServiceUri: v.string() });
const CANNOT_RESTART = "Only what started this program can restart it. Restart it there, and attach again.";
const CANNOT_MAP_PATHS =
  "A program that was compiled at another path cannot be reloaded if that path has a drive letter, in safe mode, or with an unknown SDK.";

/** A VM that another process started. We compile `entry` for it. Without `entry`, that process compiles. */
export class AttachedTarget implements Target {
  readonly capabilities: TargetCapabilities;
  private readonly host: TargetHost;
  private readonly packages: Packages;
  private readonly entry: string | undefined;
  private attached: AttachedVm;
  private run: Run | undefined;
  private delegatedReloader: DelegatedReloader | undefined;
  private kernelReloaders: KernelReloaderSet | undefined;

  constructor(host: TargetHost, attached: AttachedVm, packages: Packages, entry?: string) {
    this.host = host;
    this.attached = attached;
    this.packages = packages;
    this.entry = entry;
    this.capabilities = { canDetach: true, canRestart: entry === undefined };
  }

  get isClosed(): boolean {
    return this.attached.vm.service.isClosed;
  }

  *listInputs(): Iterable<[string, string | undefined]> {
    for (const { inputs } of this.run?.listReloaders?.() ?? []) yield* inputs;
  }

  async startRun(task: Task): Promise<LoadResult> {
    if (!this.run) return this.attachVm(task);
    if (!this.delegatedReloader) throw new UserError(CANNOT_RESTART);
    const oldIsolateIds = new Set(this.attached.vm.isolates.keys());
    const { response, failure } = await callOwner(this.attached.vm, "hotRestart", { pause: false });
    if (!v.is(NewVmResponse, response))
      return this.delegatedReloader.restartProgram(task, () => Promise.resolve(failure), oldIsolateIds);
    await this.host.endRun();
    const vm = await connectToVm(response, task);
    // The owner registers its services after it has prepared and resumed the program.
    await vm.waitUntil(() => vm.serviceMethods.get("reloadSources"));
    this.attached = await inspectVm(vm);
    this.run = undefined;
    return this.attachVm(task);
  }

  async compileUnsavedText(path: string, text: string): Promise<boolean> {
    if (!this.kernelReloaders || this.capabilities.reloadError) return false;
    return this.kernelReloaders.main.diskCompiler.speculative.compileText(path, text);
  }

  async dispose(): Promise<void> {
    // Once there is a run, its end closes the connection.
    if (!this.run) this.attached.vm.service.close();
    const reloaders = this.kernelReloaders;
    await Promise.all([reloaders?.dispose(), reloaders?.main.diskCompiler.compiler.dispose()]);
  }

  private async attachVm(task: Task): Promise<LoadResult> {
    const { host, entry } = this;
    try {
      const run = await (entry ? this.createCompiledRun(entry, task) : this.createDelegatedRun(task));
      const [main] = run.listReloaders?.() ?? [];
      const { length } = main ? findOutdatedPaths(main) : [];
      const files = length === 1 ? "1 file" : `${length} files`;
      const notice = `The program runs other code than is on disk, in ${files}. Reload to update it.\n`;
      if (length > 0) host.printOutput(notice, "console");
      this.run = await createAttachedRun(host, this.attached, run);
      await host.beginRun(this.run);
    } catch (error) {
      await this.dispose();
      throw error;
    }
    const diskCompiler = this.kernelReloaders?.main.diskCompiler;
    if (diskCompiler && !this.capabilities.reloadError)
      logRejection("compiler", diskCompiler.precompileSources(host.fileCache.captureSnapshot()));
    return { outcome: "restarted" };
  }

  private async createDelegatedRun(task: Task): Promise<Run> {
    const { vm } = this.attached;
    const reloader = (this.delegatedReloader = new DelegatedReloader(this.host, {
      vm,
      packages: this.packages,
      directory: this.host.options.cwd,
      canRestartUnpaused: true,
      sendReload: async (pause, reloadTask) => {
        const params = { isolateId: vm.mainIsolate?.id, force: false, pause };
        return (await reloadTask.waitForVm(callOwner(vm, "reloadSources", params))).failure;
      },
    }));
    await task.stopwatch.timePhase("sources", () => task.waitForVm(reloader.readInitialState()));
    return { listReloaders: () => [reloader], prepareIsolate: (isolate) => reloader.prepareIsolate(isolate) };
  }

  private async createCompiledRun(entry: string, task: Task): Promise<Run> {
    const { host, packages } = this;
    const { sdk, fileCache } = host;
    const { vm, mainIsolateId } = this.attached;
    const { mapping } = packages;
    const vmRootUri = packages.getUri(entry);
    const { overlay } = restrictOverlay(sdk, vmRootUri).capabilities;
    const message =
      describeSdkMismatch(sdk, (await vm.service.call("getVM", {})).version, "The program") ??
      (mapping && !overlay ? CANNOT_MAP_PATHS : undefined);
    if (message) this.capabilities.reloadError = { outcome: "failed", message };
    const sources = await task.stopwatch.timePhase("sources", () =>
      task.waitForVm(readVmSources({ vm, packages }, fileCache, mainIsolateId)),
    );
    const { compiler: givenFlags, packageConfig } = splitDartFlags(host.options);
    const { flags, notices, rejection } = await task.stopwatch.timePhase("defines", () =>
      task.waitForVm(
        recoverCompilerFlags(new StaticReader(vm, mainIsolateId), sources, givenFlags, fileCache),
      ),
    );
    if (rejection) this.capabilities.reloadError ??= { outcome: "rejected", message: rejection };
    for (const notice of rejection ? [rejection] : notices) host.printOutput(`${notice}\n`, "console");
    const compiler = new DiskCompiler(
      new Compiler({ sdk, entry, flags, packageConfig, mapping, vmRootUri }, fileCache),
    );
    // Attaching changes no code, so only later writes trigger a reload.
    compiler.inputs = new Map(sources.keys().map((path) => [path, fileCache.readFile(path)]));
    const devFs = new DevFs(vm.service);
    const destination = { host, vm, deliverKernel: (path: string) => devFs.deliverKernel(path) };
    // Equal text does not prove equal code: the VM's compiler may have had other flags or packages.
    const reloaders = new KernelReloaderSet(destination, compiler, { kind: "unknown", sources });
    this.kernelReloaders = reloaders;
    if (!message) await reloaders.serveExpressions();
    return {
      listReloaders: () => [reloaders.main, ...reloaders.listWorkers()],
      release: () => Promise.all([devFs.dispose(), stopPausingNewIsolates(vm)]),
    };
  }
}
