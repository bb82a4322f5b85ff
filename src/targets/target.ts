import type { LoadResult, Reloader, ReloaderHost } from "../reloaders/reloader.ts";
import type { Task } from "../reloaders/task.ts";
import type { Sdk } from "../sdk/sdk.ts";
import type { OwnedProcess, Spawner } from "../system/processes.ts";
import type { IsolatePreparer, Vm } from "../vm/vm.ts";
import type { WarmPool } from "./local/warm-pool.ts";
import type { ProgramOptions } from "./options.ts";

/** What runs a program. Calls of `startRun` never overlap each other, or a reload. */
export interface Target {
  readonly capabilities: TargetCapabilities;
  /** It cannot start another run, so the next start creates a new target. */
  readonly isClosed?: boolean;
  /** The files to watch, each with its text at the last attempt, or undefined if it was missing. */
  listInputs(): Iterable<[path: string, text: string | undefined]>;
  /** Launches or restarts the program, and passes a new run to `beginRun`. A failure keeps the current run. */
  startRun(task: Task): Promise<LoadResult>;
  /** Resolves with whether the unsaved `text` compiled. */
  compileUnsavedText?(path: string, text: string): Promise<boolean>;
  /** Releases all that the target owns. It may be called during a task. */
  dispose?(stopMode: StopMode): Promise<void>;
}

export interface TargetCapabilities {
  /** Whether the target supports the stop mode `detach`. */
  canDetach: boolean;
  canRestart: boolean;
  /** Present when it cannot reload: the result of each request. File changes then only mark it as outdated. */
  reloadError?: { outcome: "rejected" | "failed"; message: string };
}

/** `detach` leaves the program running. */
export type StopMode = "stop" | "detach";

/** One execution of the program, from a start to the next. */
export interface Run {
  /** Absent where there is no VM service. */
  vm?: Vm;
  /** Absent for a process that we do not own. */
  process?: OwnedProcess;
  /** One for each entry point in `vm`, the main program first. */
  listReloaders?: () => Reloader[];
  /** The target's own work on each isolate before it starts. */
  prepareIsolate?: IsolatePreparer;
  /** Ends a run that another tool manages. It is called before the connection to `vm` closes. */
  release?: (stopMode: StopMode) => Promise<unknown>;
}

/** `console` is our own messages. The other two are the program's streams. */
export type OutputCategory = "stdout" | "stderr" | "console";

export interface TargetHost extends ReloaderHost {
  readonly sdk: Sdk;
  readonly options: ProgramOptions;
  /** Starts the user's program with the front end's stdio. Without it, the streams are piped. */
  readonly spawn?: Spawner;
  readonly warmPool?: WarmPool;
  /** Ends the current run without an `exit` event. `nextVm` is the VM that replaces it. */
  endRun(nextVm?: Vm): Promise<void>;
  /** Makes `run` the current run, and resumes its isolates. */
  beginRun(run: Run): Promise<void>;
  printOutput(text: string, category: OutputCategory): void;
}

export type TargetFactory = (host: TargetHost, task: Task) => Promise<Target> | Target;
