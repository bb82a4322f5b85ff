import type { CompiledChange } from "../analysis/constant-edits.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import {
  findChangedPaths,
  type Edit,
  type ReadText,
  type SourceChanges,
  type Sources,
} from "../compiler/sources.ts";
import type { FileCache, FileSnapshot } from "../system/file-cache.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";
import type { Task } from "./task.ts";
import { getSources, mergeSources, type VmState } from "./vm-state.ts";

/** Loads code into the isolate groups of one entry point. `reloadProgram` calls these methods in order. */
export interface Reloader<D extends Delta = Delta> {
  readonly state: VmState;
  /** The files to watch, each with its text at the last attempt, or undefined if it was missing. */
  readonly inputs: SourceChanges;
  /** Another tool compiles and loads the code, and rebuilds Flutter's widgets. */
  readonly isDelegated: boolean;
  /** The path of its entry point, where we compile it. */
  readonly entry?: string;
  /** Present while a verification has a result that has not been loaded or reported. */
  readonly correction?: CorrectionKind | undefined;
  /** The isolate groups that run its code. The default is the main isolate's. */
  readonly groupIds?: ReadonlySet<string>;
  /** The text in the VM, where shims make it differ from that of `state`. */
  readonly shimmedSources?: Sources | undefined;
  /** Held from `compileDelta` until `commitVersion` has finished. */
  acquireLock?(): Promise<AsyncDisposable>;
  compileDelta(snapshot: FileSnapshot, task: Task): Promise<D>;
  /** Returns a rejection if `delta` would break something that is alive. Otherwise it prepares any migration. */
  checkCompatibility?(delta: D, task: Task): Promise<LoadResult | undefined>;
  loadKernel(delta: D, task: Task): Promise<LoadResult>;
  /** Records that the VM runs `delta`. It is called only after the outcome `applied`. */
  commitVersion(delta: D, task: Task): Promise<void> | void;
}

/** What a verification found: a wrong kernel, a false error, or code that it could not compare. */
export type CorrectionKind = "kernel" | "error" | "unverified";

/** The difference between the code in a VM and the files on disk. */
export interface Delta {
  edits: Edit[];
  errors: Problem[];
}

export type Outcome = "applied" | "restarted" | "unchanged" | "compileError" | "rejected" | "failed";

/** The result of loading code into a running VM, or into a new one. */
export interface LoadResult {
  outcome: Outcome;
  edits?: Edit[];
  problems?: Problem[];
  /** For a rejection, whether a forced reload would load the edit. */
  canForce?: boolean;
  /** For an applied edit, what the compiler knows about it. */
  changes?: CompiledChange[];
  /** Why the edit was not checked completely. */
  incompleteReasons?: string[];
}

export function isFailure(outcome: Outcome): boolean {
  return outcome === "compileError" || outcome === "rejected" || outcome === "failed";
}

/** The files whose text in the VM differs from `readFile`, which defaults to the text at the last attempt. */
export function findOutdatedPaths({ state, inputs }: Reloader, readFile?: ReadText): string[] {
  return findChangedPaths(getSources(state), readFile ?? ((path) => inputs.get(path)));
}

/** Returns the text that the VM has, with shims. Where programs differ in a file, the first one's text is used. */
export function getVmSources(reloaders: Reloader[]): Sources {
  return mergeSources(
    reloaders.map(({ state, shimmedSources: sources }) => ({
      state: sources ? { kind: "externallyCompiled", sources } : state,
    })),
  );
}

export interface ReloaderHost {
  readonly fileCache: FileCache;
  readonly debugger?: DebuggerHooks;
  /** To be called when `inputs` has gained a file between tasks. */
  watchInputs(): void;
  /** To be called when a reloader has a `correction`. */
  requestCorrection(): void;
}

/** The points at which the core waits for a debugger. */
export interface DebuggerHooks {
  /** `vm` is new. If we launched it, it has run none of the program. */
  attachVm(vm: Vm): Promise<void>;
  /** `isolate` is paused at its start, and is resumed afterwards. */
  prepareIsolate(isolate: LiveIsolate): Promise<void>;
  /** Whether the program must stay paused from a reload of `paths` until `restoreBreakpoints` has finished. */
  hasBreakpoints(paths: string[]): boolean;
  /** The VM has replaced the code of `paths`: the edited files, and any importers rebuilt with them. */
  restoreBreakpoints(paths: string[], edits: Edit[]): Promise<void>;
}
