import { findOutdatedPaths, isFailure, type Outcome } from "../reloaders/reloader.ts";
import type { Run } from "../targets/target.ts";

/** `waiting`: the VM has the new code, and waits for the program to reach a point where it can load it. */
export type Activity = "starting" | "compiling" | "waiting";

/** Whether the program runs the code on disk. `outdated`: it does not, and no reload has been requested. */
export type Status = Activity | "live" | "outdated" | "error" | "restartNeeded" | "ended";

export interface StatusInputs {
  activity: Activity | undefined;
  run: Run | undefined;
  /** Undefined once the program has exited. */
  lastResult: { outcome: Outcome; needsRestart: unknown[] } | undefined;
  /** A watched file differs from the last attempt. */
  hasChanges: boolean;
  isAttached: boolean;
}

/** The only source of a status. It is computed from the current state, and never set. */
export function deriveStatus({ activity, run, lastResult, hasChanges, isAttached }: StatusInputs): Status {
  if (activity) return activity;
  if (!run || !lastResult) return lastResult && isFailure(lastResult.outcome) ? "error" : "ended";
  if (run.vm?.service.isClosed) return "restartNeeded";
  const { outcome, needsRestart } = lastResult;
  // An attach loads no code, so the VM's state can differ from the disk without a failure.
  const unloaded = isAttached && outcome === "restarted" ? run.listReloaders?.()[0] : undefined;
  if (hasChanges || (unloaded && findOutdatedPaths(unloaded).length > 0)) return "outdated";
  if (outcome === "rejected") return "restartNeeded";
  if (isFailure(outcome)) return "error";
  return needsRestart.length > 0 ? "restartNeeded" : "live";
}
