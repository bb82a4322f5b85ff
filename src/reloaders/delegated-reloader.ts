import { listUncheckedEdits } from "../analysis/compatibility/text-check.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import { computeEdits, type Sources } from "../compiler/sources.ts";
import type { Packages } from "../sdk/packages.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import { logRejection } from "../system/log.ts";
import { SerialQueue } from "../system/queue.ts";
import type { VmEvent } from "../vm/objects.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";
import { reassembleWidgets } from "./flutter-framework.ts";
import type { Delta, LoadResult, Reloader, ReloaderHost } from "./reloader.ts";
import type { Task } from "./task.ts";
import { classifyFailure, parseCompileErrors, type ToolFailure } from "./tool-errors.ts";
import { readVmSources } from "./vm-sources.ts";

const FAILED_AFTER_LOAD =
  "The code is loaded, but the widgets may not have been rebuilt. See the tool's output.";
const NOT_LOADED = "The program still has this file's old text. Is it no longer imported?";

/** A tool that compiles for `vm`, and must stay in sync with it. */
export interface ExternalTool {
  vm: Vm;
  packages: Packages;
  /** The base of the relative paths in its messages. */
  directory: string;
  /** After a restart its isolates start without a pause, so nothing calls `prepareIsolate`. */
  canRestartUnpaused: boolean;
  sendReload(pause: boolean, task: Task): Promise<ToolFailure | undefined>;
}

/** Has another tool compile and load the code. `state` is read back from the VM, never assumed. */
export class DelegatedReloader implements Reloader {
  readonly isDelegated = true;
  state = { kind: "externallyCompiled" as const, sources: new Map() as Sources };
  inputs = new Map<string, string | undefined>();
  private readonly host: ReloaderHost;
  private readonly tool: ExternalTool;
  /** The sources at the last report. The tool can also reload without a request of ours. */
  private reportedSources = this.state.sources;
  private readonly syncQueue = new SerialQueue();
  private readonly knownGroupIds = new Set<string>();
  private hasRequestedPause = false;

  constructor(host: ReloaderHost, tool: ExternalTool) {
    this.host = host;
    this.tool = tool;
    tool.vm.service.on("event", (event) => this.handleEvent(event));
  }

  async readInitialState(): Promise<void> {
    const { vm } = this.tool;
    for (const { isolateGroupId } of vm.isolates.values()) this.knownGroupIds.add(isolateGroupId);
    const sources = await readVmSources(this.tool, this.host.fileCache, vm.mainIsolate?.id ?? "");
    this.state = { ...this.state, sources };
    this.commitVersion();
    this.readInputs(this.host.fileCache.captureSnapshot());
  }

  /** A restart keeps the VM, and the sources of its new `isolate` must be read before breakpoints are set. */
  async prepareIsolate({ id, isolateGroupId }: LiveIsolate): Promise<void> {
    if (this.knownGroupIds.has(isolateGroupId)) return;
    this.knownGroupIds.add(isolateGroupId);
    await this.syncState(id, false);
  }

  /** Gives the expected edits only: the tool compiles them within `loadKernel`. */
  compileDelta(snapshot: FileSnapshot): Promise<Delta> {
    this.readInputs(snapshot);
    const { sources } = this.state;
    const onDisk = sources
      .entries()
      .map(([path, { uri }]) => [path, { uri, text: this.inputs.get(path) ?? "" }] as const);
    return Promise.resolve({ edits: computeEdits(sources, new Map(onDisk)), errors: [] });
  }

  async loadKernel(delta: Delta, task: Task): Promise<LoadResult> {
    const { vm } = this.tool;
    // The tool may rebuild any importer of the changed files.
    const pause = this.host.debugger?.hasBreakpoints([...this.state.sources.keys()]) ?? false;
    this.hasRequestedPause = pause;
    const pauseEvent = vm.mainIsolate?.pause;
    const failure = await task.stopwatch.timePhase("reload", () => this.tool.sendReload(pause, task));
    if (failure && pause) await task.waitForVm(this.waitForResume());
    const failedResult = failure && this.explainFailure(failure, delta);
    // The flutter tool also responds with a failure when it has loaded the code and the rebuild then throws.
    if (failedResult && failedResult.outcome !== "failed") return failedResult;
    const { id } = await task.waitForVm(vm.waitUntil(() => vm.mainIsolate));
    await task.stopwatch.timePhase("sources", () => task.waitForVm(this.syncState(id, true)));
    if (failedResult && !delta.edits.some(({ path }) => this.isLoaded(path))) return failedResult;
    // The tool does not rebuild a paused app, now or when it resumes.
    if (pauseEvent && pauseEvent === vm.isolates.get(id)?.pause)
      logRejection("flutter", reassembleWidgets(vm));
    return this.createResult(delta, failure ? [{ message: FAILED_AFTER_LOAD }] : []);
  }

  commitVersion(): void {
    this.reportedSources = this.state.sources;
  }

  /** `oldIsolateIds` ran before the restart. The tool can respond before their exit events arrive. */
  async restartProgram(
    task: Task,
    sendRestart: () => Promise<ToolFailure | undefined>,
    oldIsolateIds = new Set(this.tool.vm.isolates.keys()),
  ): Promise<LoadResult> {
    const { vm } = this.tool;
    const delta = await this.compileDelta(task.captureSnapshot());
    this.hasRequestedPause = false;
    const failure = await task.stopwatch.timePhase("restart", sendRestart);
    if (failure) return this.explainFailure(failure, delta);
    const started = vm.waitUntil(() => vm.isolates.keys().find((id) => !oldIsolateIds.has(id)));
    const isolateId = await task.waitForVm(started);
    await task.stopwatch.timePhase("sources", () => task.waitForVm(this.syncState(isolateId, false)));
    const result = this.createResult(delta, []);
    this.commitVersion();
    return { ...result, outcome: "restarted" };
  }

  private readInputs({ readFile }: FileSnapshot): void {
    const paths = new Set([...this.state.sources.keys(), ...this.inputs.keys()]);
    this.inputs = new Map(paths.values().map((path) => [path, readFile(path)]));
  }

  protected createResult(delta: Delta, toolProblems: Problem[]): LoadResult {
    const edits = computeEdits(this.reportedSources, this.state.sources);
    const problems = delta.edits
      .filter(({ path }) => this.inputs.get(path) !== undefined && !edits.some((edit) => edit.path === path))
      .map(({ path }): Problem => ({ path, message: NOT_LOADED }));
    return {
      outcome: edits.length > 0 ? "applied" : "unchanged",
      edits,
      problems: problems.concat(toolProblems),
      incompleteReasons: listUncheckedEdits(edits),
    };
  }

  private isLoaded(path: string): boolean {
    return this.state.sources.get(path)?.text === this.inputs.get(path);
  }

  /** The VM pauses after a failed reload too. A reload that shared that pause would resume without breakpoints. */
  private async waitForResume(): Promise<void> {
    const { service, mainIsolate } = this.tool.vm;
    // The response follows the event of such a pause. An isolate that has exited has none.
    await service.call("getIsolatePauseEvent", { isolateId: mainIsolate?.id ?? "" }).catch(() => undefined);
    await this.syncQueue.run(() => undefined);
  }

  private explainFailure({ message, errorOutput = "" }: ToolFailure, { edits }: Delta): LoadResult {
    const errors = parseCompileErrors(`${message}\n${errorOutput}`, this.tool.directory, this.tool.packages);
    // A file that only the failing version imports is watched too, so that fixing it reloads.
    for (const { path = "" } of errors)
      if (!this.inputs.has(path)) this.inputs.set(path, this.host.fileCache.readFile(path));
    return classifyFailure(message, errors, edits);
  }

  private handleEvent({ kind, isolate, isolateGroup }: VmEvent): void {
    const { vm, canRestartUnpaused } = this.tool;
    if (kind === "IsolateReload") {
      const member = vm.isolates.values().find(({ isolateGroupId }) => isolateGroupId === isolateGroup?.id);
      if (member) logRejection("reload", this.syncState(member.id, true));
    } else if (kind === "IsolateRunnable" && canRestartUnpaused) {
      const started = vm.isolates.get(isolate?.id ?? "");
      if (started) this.prepareUnpausedIsolate(started);
    } else if (kind === "PausePostRequest" && isolate && this.hasRequestedPause) {
      // The tool responds only after the app has rebuilt, so the resume cannot wait for its response.
      const resumed = this.syncQueue.run(() => vm.resumeIsolate(isolate.id));
      logRejection("reload", resumed);
    }
  }

  private prepareUnpausedIsolate(isolate: LiveIsolate): void {
    if (this.knownGroupIds.has(isolate.isolateGroupId)) return;
    logRejection("restart", this.syncState(isolate.id, false));
    const prepared = this.syncQueue.run(async () => {
      if (this.knownGroupIds.has(isolate.isolateGroupId)) return;
      this.knownGroupIds.add(isolate.isolateGroupId);
      await this.host.debugger?.prepareIsolate(isolate);
    });
    logRejection("restart", prepared);
  }

  /** Updates `state` with the sources of `isolateId`. */
  private syncState(isolateId: string, isReload: boolean): Promise<void> {
    return this.syncQueue.run(async () => {
      const { sources } = this.state;
      const changed = await readVmSources(this.tool, this.host.fileCache, isolateId, sources);
      const edits = computeEdits(sources, changed);
      if (edits.length === 0) return;
      this.state = { ...this.state, sources: new Map([...sources, ...changed]) };
      for (const [path, { text }] of changed) if (!this.inputs.has(path)) this.inputs.set(path, text);
      this.host.watchInputs();
      if (isReload) await this.host.debugger?.restoreBreakpoints([...this.state.sources.keys()], edits);
    });
  }
}
