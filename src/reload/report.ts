import { randomUUID } from "node:crypto";
import type { StaleCodeReport } from "../analysis/finding.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import type { Edit } from "../compiler/sources.ts";
import { isFailure, type LoadResult, type Outcome } from "../reloaders/reloader.ts";
import type { Stopwatch } from "../reloaders/task.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import type { Status } from "./status.ts";

export { isFailure, type Edit, type Problem, type Status };

/** The response to a launch, a reload or a restart. It is public: other programs parse it. */
export interface Report extends StaleCodeReport {
  /** A UUID, so that a JSON client cannot mistake it for the id of its own request. */
  id: string;
  /** The `id` of the report that this one corrects. */
  supersedes?: string;
  /** The entry point of the `Isolate.spawnUri` program that it concerns. Absent if it includes the main program. */
  program?: string;
  action: "launch" | "reload" | "restart";
  reason: string;
  outcome: Outcome;
  files: string[];
  problems: Problem[];
  /** Present on a rejection that a reload with `force` overrides. */
  canForce?: true;
  /** Milliseconds by phase. `total` runs from the request until the new code is live or has failed. */
  timings: Record<string, number>;
}

export interface ProgramRequest extends Pick<Report, "action" | "reason"> {
  /** Started when the request was made. */
  stopwatch: Stopwatch;
  /** Aborted by a later restart, which must not be queued after a reload of a blocked program. */
  restartSignal: AbortSignal;
  /** For an automatic reload, the snapshot in which the changes were found. */
  snapshot?: FileSnapshot;
  /** For the load of a verification result, the report that was wrong. */
  superseded?: Report;
  /** It replaces code that was probably correct, so only a failure is reported, and no hook runs. */
  isSilent?: boolean;
  /** It loads an edit that our own check rejects, unless that can crash the VM. */
  isForced?: boolean;
  /** The entries of the previous report, which remain unless the result has its own. */
  staleCode?: StaleCodeReport;
}

export type RequestResult = LoadResult & Pick<ProgramRequest, "staleCode"> & Pick<Report, "program">;

/** `edits` have the text of each of `report.files`, before and after. */
export type ReportedResult = [report: Report, edits: Edit[]];

export const NO_STALE_CODE: StaleCodeReport = { needsRestart: [], notExecutedSinceReload: [] };

const ALREADY_LOADED =
  "This edit is already loaded: a full compile found the errors afterwards. Fix them, or undo it.";

export function createReport(
  { action, reason, stopwatch, superseded, staleCode: previous = NO_STALE_CODE }: ProgramRequest,
  { outcome, edits = [], problems = [], staleCode = previous, program, canForce }: RequestResult,
  totalMs = stopwatch.getElapsedMs(),
): ReportedResult {
  const files = superseded?.files ?? edits.map(({ path }) => path);
  if (superseded && outcome === "compileError") problems = [...problems, { message: ALREADY_LOADED }];
  const optional = {
    ...(superseded && { supersedes: superseded.id }),
    ...(program && { program }),
    ...(canForce && { canForce }),
  };
  const timings = { ...stopwatch.timings, total: totalMs };
  return [
    { id: randomUUID(), ...optional, action, reason, outcome, files, problems, ...staleCode, timings },
    edits,
  ];
}
