import { LoadedProgram } from "../analysis/compatibility/loaded-program.ts";
import { ProgramModel } from "../analysis/compatibility/program-model.ts";
import { findCrashingEdits, listUncheckedEdits } from "../analysis/compatibility/text-check.ts";
import { explainRejection } from "../analysis/rejection.ts";
import type { Build } from "../compiler/build.ts";
import type { CompiledExpression, ExpressionRequest } from "../compiler/expression.ts";
import type { KernelLibraries } from "../compiler/kernel/library.ts";
import { computeEdits, type SourceChanges, type Sources } from "../compiler/sources.ts";
import type { ProgramVersion } from "../compiler/versions.ts";
import { UserError } from "../system/errors.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import { logRejection } from "../system/log.ts";
import { reloadGroup } from "../vm/reload-group.ts";
import type { Vm } from "../vm/vm.ts";
import type { DiskCompiler } from "./disk-compiler.ts";
import { listFlutterIsolates } from "./flutter-framework.ts";
import { LoadPlanner, type LoadPlan } from "./load-planner.ts";
import type { CorrectionKind, Delta, LoadResult, Reloader, ReloaderHost } from "./reloader.ts";
import { migrateState } from "./state-migration.ts";
import type { Task } from "./task.ts";
import { findUnpatchedFunctions } from "./unpatched-functions.ts";
import { getSources, invalidateState, hasLoadedVersion, type VmState } from "./vm-state.ts";

/** A VM that our compilers build for. */
export interface KernelDestination {
  host: ReloaderHost;
  vm: Vm;
  /** Makes the kernel at `path` readable to the VM, and returns its URI there. */
  deliverKernel(path: string): Promise<string>;
  /** Called when the reload lock is acquired and released. */
  onBusyChange?(isBusy: boolean): void;
}

interface KernelDelta extends Delta {
  build: Build;
  version: ProgramVersion;
  /** A delta or a full kernel. Absent when there are errors, or the VM already runs `version`. */
  kernel?: { path: string; sources: Sources; libraries: KernelLibraries | undefined };
  /** Set by `checkCompatibility`, unless the declarations of a version are unknown. */
  plan?: LoadPlan;
}

/** Loads the kernels of our own compiler with `reloadSources`. */
export class KernelReloader implements Reloader<KernelDelta> {
  readonly isDelegated = false;
  readonly groupIds = new Set<string>();
  readonly diskCompiler: DiskCompiler;
  state: VmState;
  private readonly destination: KernelDestination;
  /** Undefined until the first reload, and without the `kernelSources` capability. */
  private loadedProgram: LoadedProgram | undefined;
  private planner: LoadPlanner | undefined;
  private isLoading = false;
  private needsResend = false;
  private lockReleased = Promise.withResolvers<void>();
  /** Settles when an isolate that our reload paused may resume. */
  private breakpointsRestored: Promise<void> | undefined;

  constructor(destination: KernelDestination, diskCompiler: DiskCompiler, state: VmState) {
    this.destination = destination;
    this.diskCompiler = diskCompiler;
    this.state = state;
    const { vm, host } = destination;
    diskCompiler.compiler.onCorrection = (isStateLost) => {
      if (isStateLost) this.state = invalidateState(this.state);
      this.needsResend = true;
      host.requestCorrection();
    };
    vm.service.on("event", ({ kind, isolate, isolateGroup }) => {
      if (!this.groupIds.has(isolateGroup?.id ?? isolate?.isolateGroupId ?? "")) return;
      // Another client of the VM has reloaded it.
      if (kind === "IsolateReload" && !this.isLoading) this.state = invalidateState(this.state);
      if (kind !== "PausePostRequest" || !isolate) return;
      const resumed = this.breakpointsRestored?.then(() => vm.resumeIsolate(isolate.id));
      if (resumed) logRejection("reload", resumed);
    });
  }

  get entry(): string {
    return this.diskCompiler.compiler.options.entry;
  }

  get correction(): CorrectionKind | undefined {
    return (
      this.diskCompiler.compiler.build?.correction?.replaces ?? (this.needsResend ? "unverified" : undefined)
    );
  }

  get inputs(): SourceChanges {
    return this.diskCompiler.inputs;
  }

  get shimmedSources(): Sources | undefined {
    return this.loadedProgram?.inVm.sources;
  }

  /** Records that isolates which the VM compiled from `state.sources` have joined, or replaced all others. */
  resetState(state: VmState): void {
    if (this.groupIds.size === 0) this.loadedProgram = undefined;
    this.state = state;
  }

  async acquireLock(): Promise<AsyncDisposable> {
    this.diskCompiler.speculative.cancelPending();
    this.destination.onBusyChange?.(true);
    const compilerLock = await this.diskCompiler.compiler.acquireLock();
    this.lockReleased = Promise.withResolvers();
    return {
      [Symbol.asyncDispose]: async () => {
        await this.planner?.release();
        this.planner = undefined;
        this.isLoading = false;
        this.lockReleased.resolve();
        compilerLock[Symbol.dispose]();
        this.destination.onBusyChange?.(false);
      },
    };
  }

  async compileDelta(snapshot: FileSnapshot, task: Task): Promise<KernelDelta> {
    this.loadedProgram ??= await this.readLoadedProgram();
    if (task.isCorrection) return this.compileCorrection(task);
    return this.diskCompiler.compileFiles({
      task,
      snapshot,
      compileSnapshot: (current, files) => current.compileVersion(files),
      useVersion: (current, version) => this.createDelta(current, version, task),
    });
  }

  async checkCompatibility(delta: KernelDelta, task: Task): Promise<LoadResult | undefined> {
    const { build, version, kernel, edits } = delta;
    if (!kernel) return undefined;
    const { loadedProgram: loaded, groupIds } = this;
    const { vm } = this.destination;
    const { sdk, packages } = build.spec;
    const unpatched = sdk.capabilities.kernelPatch ? [] : findUnpatchedFunctions(edits);
    if (!loaded || !version.libraries || !kernel.libraries) {
      const problems = [...unpatched, ...findCrashingEdits(edits)];
      return problems.length > 0 ? { outcome: "rejected", edits, problems } : undefined;
    }
    this.planner = new LoadPlanner({
      vm,
      groupIds,
      build,
      task,
      edits,
      loaded,
      kernel: { ...kernel, libraries: kernel.libraries },
      next: loaded.createModel(version.libraries, version.sources, this.entry),
      hasWidgets: listFlutterIsolates(vm).length > 0,
      resolveUri: (uri) => packages.resolveUri(uri),
      acceptVersion: () => build.acceptVersion(version),
    });
    const result = await this.planner.createPlan();
    if ("canForce" in result) return { outcome: "rejected", edits, ...result };
    delta.plan = result;
    return undefined;
  }

  async loadKernel({ kernel, edits, plan }: KernelDelta, task: Task): Promise<LoadResult> {
    if (!kernel) return { outcome: "unchanged" };
    const { state, loadedProgram } = this;
    const { vm, host } = this.destination;
    const finalKernel = plan?.record.kernel ?? kernel;
    const pause =
      !this.planner?.isHolding && (host.debugger?.hasBreakpoints([...finalKernel.sources.keys()]) ?? false);
    const { interim } = plan ?? {};
    const { notices, isUnchanged } = await this.sendKernel(
      (interim?.kernel ?? finalKernel).path,
      pause,
      task,
    );
    if (isUnchanged) this.state = state;
    if (notices) return { outcome: "rejected", edits, problems: explainRejection(notices, edits) };
    if (!plan || !loadedProgram)
      return { outcome: "applied", edits, incompleteReasons: listUncheckedEdits(edits) };
    const problems = interim
      ? await task.stopwatch.timePhase("migrate", () => migrateState(vm, interim.steps))
      : [];
    const failure = interim && (await this.sendKernel(finalKernel.path, pause, task)).notices;
    if (failure)
      throw new UserError(
        `The VM refused the last step of a migration. Restart the program. ${failure.join(" ")}`,
      );
    const {
      program: after,
      kernel: { libraries },
    } = plan.record;
    return {
      outcome: "applied",
      edits,
      problems: [...plan.problems, ...problems],
      changes: [
        {
          before: loadedProgram.program,
          after,
          replacedUris: [...libraries.keys()],
          renamedNames: plan.renamedNames,
        },
      ],
      incompleteReasons: plan.incompleteReason === undefined ? [] : [plan.incompleteReason],
    };
  }

  async commitVersion({ build, version, kernel, edits, plan }: KernelDelta, task: Task): Promise<void> {
    build.acceptVersion(version);
    this.state = { kind: "synced", version: build.accepted };
    if (plan) this.loadedProgram?.recordLoad(plan.record);
    const paths = [...((plan?.record.kernel ?? kernel)?.sources.keys() ?? [])];
    await task.stopwatch.timePhase("breakpoints", async () =>
      this.destination.host.debugger?.restoreBreakpoints(paths, edits),
    );
  }

  /** Compiles against the code that the VM runs, whatever has been typed or saved since. */
  compileExpression(request: ExpressionRequest): Promise<CompiledExpression> {
    const { compiler } = this.diskCompiler;
    compiler.build?.cancelSpeculation();
    return compiler.runJob(async (build) => {
      if (!hasLoadedVersion(this.state, build.accepted) && build.spec.sdk.capabilities.overlay)
        await build.restoreSources(getSources(this.state));
      return build.compileExpression(request);
    });
  }

  /** Returns the VM's `notices` if a group refused the kernel at `path`, and `isUnchanged` if all did. */
  private async sendKernel(
    path: string,
    pause: boolean,
    task: Task,
  ): Promise<{ notices?: string[]; isUnchanged: boolean }> {
    const { destination } = this;
    // If no response arrives, the VM may or may not have loaded the kernel.
    this.state = invalidateState(this.state);
    const rootLibUri = await task.stopwatch.timePhase("deliver", () => destination.deliverKernel(path));
    if (pause) this.breakpointsRestored = this.lockReleased.promise;
    this.isLoading = true;
    const requests = Array.from(this.groupIds, (id) =>
      reloadGroup(destination.vm, id, { rootLibUri, pause }),
    );
    const responses = await task.stopwatch.timePhase("reload", () => task.waitForVm(Promise.all(requests)));
    const reports = responses.filter((report) => report !== undefined);
    if (reports.length === 0)
      throw new UserError("Cannot reload: every isolate has exited. Restart the program.");
    const rejections = reports.filter(({ success }) => !success);
    const notices = new Set(rejections.flatMap(({ notices = [] }) => notices.map(({ message }) => message)));
    return {
      notices: rejections.length > 0 ? [...notices] : undefined,
      isUnchanged: rejections.length === reports.length,
    };
  }

  /** For code that another compiler built, ours compiles the same text. */
  private async readLoadedProgram(): Promise<LoadedProgram | undefined> {
    const { state } = this;
    const { compiler } = this.diskCompiler;
    const { capabilities, platformKernel } = compiler.options.sdk;
    const compileLoadedText = async (build: Build): Promise<ProgramVersion> => {
      await build.restoreSources(getSources(state));
      return build.accepted;
    };
    if (!capabilities.kernelSources || (state.kind !== "synced" && !capabilities.overlay)) return undefined;
    const { libraries, sources } =
      state.kind === "synced" ? state.version : await compiler.runWithRetry(compileLoadedText);
    const isLoadedText =
      state.kind === "synced" || sources.get(this.entry)?.text === state.sources.get(this.entry)?.text;
    return libraries && isLoadedText
      ? new LoadedProgram(new ProgramModel(libraries, sources, platformKernel))
      : undefined;
  }

  private compileCorrection(task: Task): Promise<KernelDelta> {
    return this.diskCompiler.compiler.runWithRetry(async (build) => {
      const version = build.correction?.version ?? (await build.compileForResend(getSources(this.state)));
      build.correction = undefined;
      this.needsResend = false;
      return this.createDelta(build, version, task);
    });
  }

  private async createDelta(build: Build, version: ProgramVersion, task: Task): Promise<KernelDelta> {
    const { sources, errors, delta: kernel } = version;
    const delta = { build, version, errors, edits: computeEdits(getSources(this.state), sources) };
    if (errors.length > 0) return delta;
    if (kernel && hasLoadedVersion(this.state, build.accepted)) {
      // Without its source table, a delta may contain any file.
      const rebuilt = build.spec.sdk.capabilities.kernelSources ? kernel.sources : sources;
      return { ...delta, kernel: { path: kernel.path, sources: rebuilt, libraries: kernel.libraries } };
    }
    if (delta.edits.length === 0 && this.state.kind !== "unknown") return delta;
    build.acceptVersion(version);
    const path = await task.stopwatch.timePhase("compile", () => build.writeFullKernel());
    return { ...delta, kernel: { path, sources, libraries: version.libraries } };
  }
}
