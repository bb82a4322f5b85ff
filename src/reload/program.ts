import { EventEmitter } from "node:events";
import type { Sources } from "../compiler/sources.ts";
import { disableCapabilities } from "../sdk/capabilities.ts";
import type { Sdk } from "../sdk/sdk.ts";
import { FileCache } from "../system/file-cache.ts";
import type { OwnedProcess } from "../system/processes.ts";
import type { ProgramOptions } from "../targets/options.ts";
import type { StopMode, TargetHost } from "../targets/target.ts";
import type { Vm } from "../vm/vm.ts";
import { ChangeTracker, type FileChange } from "./change-tracker.ts";
import type { ProgramEvents } from "./program-events.ts";
import { ReloadScheduler } from "./reload-scheduler.ts";
import { ReloadServices } from "./reload-services.ts";
import type { Report, Status } from "./report.ts";
import { RequestExecutor } from "./request-executor.ts";
import { RunManager } from "./run-manager.ts";
import { createSourcePathFinder } from "./source-path-finder.ts";

export type ProgramSetup = Pick<TargetHost, "sdk" | "options" | "debugger" | "spawn" | "warmPool">;

/** A Dart program under hot reload, from its launch to its stop. Every front end drives one of these. */
export class Program extends EventEmitter<ProgramEvents> {
  readonly sdk: Sdk;
  readonly options: ProgramOptions;
  /** Lets a front end keep its own writes, such as auto-saves, from triggering a reload. */
  shouldReload: (change: FileChange) => boolean = () => true;
  /** Returns the key in `sources` of the file at a path, however that is spelled or linked. */
  readonly findSourcePath = createSourcePathFinder(() => this.sources);
  private readonly runs: RunManager;
  private readonly changeTracker: ChangeTracker;
  private readonly executor: RequestExecutor;
  private readonly scheduler: ReloadScheduler;
  private stopped: Promise<void> | undefined;

  constructor(setup: ProgramSetup) {
    super();
    const { sdk, options } = setup;
    this.sdk = options.safeMode ? { ...sdk, capabilities: disableCapabilities(sdk.capabilities) } : sdk;
    this.options = options;
    const fileCache = setup.warmPool?.fileCache ?? new FileCache();
    this.runs = new RunManager({
      ...setup,
      sdk: this.sdk,
      fileCache,
      events: this,
      services: new ReloadServices(this),
      watchInputs: () => this.changeTracker.watchInputs(),
      requestCorrection: () => this.scheduler.scheduleCorrection(),
      onRunLost: (hasExited) =>
        this.executor.updateStatus(hasExited ? { activity: undefined, lastResult: undefined } : {}),
    });
    const isWatched = (change: FileChange): boolean => this.options.watch && this.shouldReload(change);
    this.changeTracker = new ChangeTracker({
      fileCache,
      listInputs: () => this.inputs,
      onFileEvent: () => this.scheduler.scheduleAutomaticReload("watch", isWatched),
      onError: ({ message }) => this.printMessage(message),
    });
    this.executor = new RequestExecutor(this.runs, this.changeTracker, this);
    this.scheduler = new ReloadScheduler(this.executor, this.changeTracker);
  }

  get status(): Status {
    return this.executor.status;
  }

  /** Whether the last edit was rejected, and a forced reload would load it. */
  get canForce(): boolean {
    return this.executor.lastReport?.canForce ?? false;
  }

  get isRunning(): boolean {
    return this.runs.run !== undefined;
  }

  get vm(): Vm | undefined {
    return this.runs.run?.vm;
  }

  /** Absent for an attached program. */
  get process(): OwnedProcess | undefined {
    return this.runs.run?.process;
  }

  /** The code that the VM runs. */
  get sources(): Sources {
    return this.runs.sources;
  }

  /** The watched files, each with its text at the last attempt. Every target has these. */
  get inputs(): Iterable<[path: string, text: string | undefined]> {
    return this.runs.target?.listInputs() ?? [];
  }

  get canDetach(): boolean {
    return this.runs.capabilities?.canDetach ?? this.options.request === "attach";
  }

  /** After a failure, the program still waits for a file change or a restart. */
  launch(): Promise<Report> {
    return this.scheduler.scheduleRequest("launch", this.options.request);
  }

  /** Starts the program if it is not running. `force` loads an edit whose rejection has `canForce`. */
  reload(reason = "request", force = false): Promise<Report> {
    return this.scheduler.scheduleRequest("reload", reason, force);
  }

  restart(reason = "request"): Promise<Report> {
    return this.scheduler.scheduleRequest("restart", reason);
  }

  /** Reloads after a save, unless the files equal those of the last attempt. */
  reloadIfChanged(): void {
    this.scheduler.scheduleAutomaticReload("save", () => true);
  }

  /** Defers reloads until `writes` settles, so that a front end's writes to several files make one. */
  deferReloads(writes: Promise<unknown>): void {
    this.changeTracker.extendBurst(writes);
  }

  /** Resolves with whether the unsaved `text` compiled. It never runs. */
  async compileUnsavedText(path: string, text: string): Promise<boolean> {
    const sourcePath = this.findSourcePath(path);
    if (sourcePath === undefined || !this.isRunning) return false;
    return (await this.runs.target?.compileUnsavedText?.(sourcePath, text)) ?? false;
  }

  /** Returns false when the program's stdin is not piped, or has been closed. */
  writeInput(text: string): boolean {
    const input = this.process?.stdin;
    if (!input || input.writableEnded) return false;
    input.write(text);
    return true;
  }

  /** Ends a launched program, unless `stopMode` is `detach` and `canDetach`. An attached one keeps running. */
  stop(stopMode: StopMode = "stop"): Promise<void> {
    this.changeTracker.close();
    return (this.stopped ??= this.executor.close(() => this.runs.stopProgram(stopMode)));
  }

  printMessage(message: string): void {
    this.runs.printMessage(message);
  }
}
