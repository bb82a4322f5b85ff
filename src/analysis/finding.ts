import type { Outline } from "../syntax/declaration.ts";
import type { NameHistory } from "./outline-diff.ts";
import type { LocatedRegion, Usage } from "./usage-finder.ts";

/** The `reason` of a `NeedsRestart` entry, by cause. */
export const REASONS = {
  closure: "it was created before the edit, and keeps its old code",
  running: "it is running, and a call that has begun keeps its old code",
  suspended: "it is suspended at an await or a yield, and resumes in its old code",
  possibleClosure:
    "a closure that was created before the edit keeps its old code, and hotdart cannot check this VM for one",
  possibleLoop:
    "a call that is suspended in its loop resumes in its old code, and hotdart cannot check this VM for one",
  main: "it has already started, and a reload does not call it again",
  static: "it is already initialised, and a reload keeps its value",
  derivedValue: "it was initialised from the old code, and a reload keeps its value",
  calledByMain: "it runs only as part of main, and a reload does not call main again",
  field: "objects that already exist keep the old value",
  native: "the VM keeps the native function that it has already resolved",
  initState: "it has already run for the State objects that exist",
};

export type StaleCause = keyof typeof REASONS;

/** A part of an applied edit that will not run until the program restarts. */
export interface NeedsRestart {
  path: string;
  line: number;
  name: string;
  reason: string;
}

/** Edited code that executed before a reload, and has not since. */
export type NotExecuted = Omit<NeedsRestart, "reason">;

/** The parts of a report that describe which of the loaded code is in effect. */
export interface StaleCodeReport {
  needsRestart: NeedsRestart[];
  notExecutedSinceReload: NotExecuted[];
  /** Why the lists, or the check before the load, may be incomplete. */
  analysisIncompleteReason?: string;
}

/** A region that may be stale, in an earlier version of its file. */
export interface Candidate extends LocatedRegion {
  /** The version of the file that the VM has loaded. */
  currentOutline: Outline;
  /** The declarations that this run has renamed. A new spelling is no change. */
  renames?: NameHistory;
  /** Match an old version even if its tokens equal those of the current one. */
  includeUnedited?: boolean;
}

/** Old code, or its result, that the program retains. */
export interface Finding extends Candidate {
  cause: StaleCause;
  /** The run-once code that `region` was traced to. */
  dependent?: LocatedRegion;
  /** For `calledByMain`, every call between `main` and `dependent`. */
  calls?: Usage[];
  /** For unedited code in which a constant has changed, the hash of the constants that it ran with. */
  constantHash?: number;
}
