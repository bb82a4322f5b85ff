import type { AppliedLoad, StaleCodeTracker } from "../analysis/stale-code-tracker.ts";
import { listFlutterIsolates, reassembleWidgets } from "../reloaders/flutter-framework.ts";
import { findOutdatedPaths, getVmSources, type LoadResult, type Reloader } from "../reloaders/reloader.ts";
import type { Task } from "../reloaders/task.ts";
import { mergeSources } from "../reloaders/vm-state.ts";
import { deduplicateByKey } from "../system/collections.ts";
import { getErrorMessage } from "../system/errors.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import { appendLog } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { ProgramOptions } from "../targets/options.ts";
import { BLOCKED_TIMEOUT_MS } from "../vm/isolate-hold.ts";
import type { Vm } from "../vm/vm.ts";
import { runReloadHook } from "./reload-hook.ts";
import {
  createReport,
  type Problem,
  type ProgramRequest,
  type ReportedResult,
  type RequestResult,
} from "./report.ts";

const OUTCOME_ORDER = ["applied", "rejected", "compileError", "failed"] as const;

/** A blocked isolate responds to one round of requests each time that it wakes, and the load must be among them. */
const COVERAGE_TIMEOUT_MS = 500;

type AnalysisResult = Pick<RequestResult, "staleCode" | "problems">;

export interface ReloadContext {
  vm: Vm;
  /** One for each entry point in `vm`, the main program first. */
  listReloaders(): Reloader[];
  options: ProgramOptions;
  staleCode: StaleCodeTracker;
}

/**
 * Takes a running program from the code in its VM to the files on disk. Returns one report for each distinct
 * outcome of its entry points, the failures last.
 */
export async function reloadProgram(
  context: ReloadContext,
  request: ProgramRequest,
  task: Task,
): Promise<ReportedResult[]> {
  const snapshot = request.snapshot ?? task.captureSnapshot();
  const results: RequestResult[] = [];
  for (const reloader of diffSources(context.listReloaders(), snapshot, task)) {
    await using _lock = await reloader.acquireLock?.();
    const coverage = readCoverage(context, reloader, snapshot);
    const delta = await reloader.compileDelta(snapshot, task);
    const loadDelta = async (): Promise<LoadResult> => {
      if (delta.errors.length > 0)
        return { outcome: "compileError", edits: delta.edits, problems: delta.errors };
      if (await task.stopwatch.timePhase("coverage", () => waitForSettlement(coverage, COVERAGE_TIMEOUT_MS)))
        (await coverage)?.();
      return (await reloader.checkCompatibility?.(delta, task)) ?? reloader.loadKernel(delta, task);
    };
    const result = await loadDelta();
    if (result.outcome === "applied") await reloader.commitVersion(delta, task);
    results.push({
      ...result,
      program: reloader === context.listReloaders()[0] ? undefined : reloader.entry,
    });
  }
  const [loaded, ...failures] = mergeResults(results);
  if (loaded.outcome === "applied" && request.isSilent)
    context.staleCode.recordLoad(createAppliedLoad(context, loaded));
  if (loaded.outcome === "unchanged" && !task.isCorrection)
    return [createReport(request, { ...loaded, ...(await refreshStaleCode(context, task)) })];
  if (loaded.outcome !== "applied" || request.isSilent)
    return [loaded, ...failures].map((result) => createReport(request, result));
  const rebuildProblems = await rebuildWidgets(context, task);
  const totalMs = task.stopwatch.getElapsedMs();
  const hookProblems = await runReloadHook(context.vm, context.options.afterReload, task);
  const { staleCode, problems: analysisProblems = [] } = await findStaleCode(context, loaded, task);
  const problems = [...(loaded.problems ?? []), ...rebuildProblems, ...hookProblems, ...analysisProblems];
  return [{ ...loaded, problems }, ...failures].map((result) =>
    createReport(request, { ...result, staleCode }, totalMs),
  );
}

/** The main program, whose compiler does its own diff, and each `spawnUri` program that differs from `snapshot`. */
function diffSources(reloaders: Reloader[], { readFile }: FileSnapshot, task: Task): Reloader[] {
  if (task.isCorrection) return reloaders.filter(({ correction }) => correction);
  const hasChanges = (reloader: Reloader): boolean =>
    findOutdatedPaths(reloader, readFile).length > 0 ||
    reloader.inputs.entries().some(([path, text]) => readFile(path) !== text);
  return reloaders.filter((reloader, index) => index === 0 || hasChanges(reloader));
}

/** Reads what has executed in the edited files, which the VM forgets when it loads them. A failure leaves that unknown. */
async function readCoverage(
  context: ReloadContext,
  reloader: Reloader,
  { readFile }: FileSnapshot,
): Promise<(() => void) | undefined> {
  const { vm, staleCode } = context;
  const groupIds = reloader.groupIds ?? new Set([vm.mainIsolate?.isolateGroupId ?? ""]);
  try {
    const paths = findOutdatedPaths(reloader, readFile).filter((path) => readFile(path) !== undefined);
    return await staleCode.readCoverage(vm, groupIds, getVmSources([reloader]), paths);
  } catch (error) {
    appendLog("coverage", getErrorMessage(error));
    return undefined;
  }
}

function createAppliedLoad(
  context: ReloadContext,
  { edits = [], changes = [], incompleteReasons = [] }: LoadResult,
): AppliedLoad {
  return { edits, changes, incompleteReasons, sources: mergeSources(context.listReloaders()) };
}

/** Joins the results that have the same outcome, and drops `unchanged` beside any other. `applied` comes first. */
function mergeResults(results: RequestResult[]): [RequestResult, ...RequestResult[]] {
  const groups = Map.groupBy(results, ({ outcome }) => outcome);
  const merged = OUTCOME_ORDER.flatMap((outcome) => {
    const group = groups.get(outcome) ?? [];
    const edits = deduplicateByKey(
      group.flatMap((result) => result.edits ?? []),
      ({ path }) => path,
    );
    const problems = deduplicateByKey(
      group.flatMap((result) => result.problems ?? []),
      (problem) => JSON.stringify(problem),
    );
    const changes = group.flatMap((result) => result.changes ?? []);
    const incompleteReasons = group.flatMap((result) => result.incompleteReasons ?? []);
    const canForce = group.every((result) => result.canForce);
    const program = group.length > 1 ? undefined : group[0]?.program;
    return group.length > 0
      ? { outcome, edits, problems, changes, incompleteReasons, canForce, program }
      : [];
  });
  const [first = results[0] ?? { outcome: "unchanged" }, ...rest] = merged;
  return [first, ...rest];
}

async function rebuildWidgets(context: ReloadContext, { stopwatch }: Task): Promise<Problem[]> {
  if (context.listReloaders()[0]?.isDelegated || listFlutterIsolates(context.vm).length === 0) return [];
  return stopwatch.timePhase("reassemble", () => reassembleWidgets(context.vm));
}

function findStaleCode(context: ReloadContext, loaded: LoadResult, task: Task): Promise<AnalysisResult> {
  const { vm, options, staleCode } = context;
  return runAnalysis(context, task, async () => {
    await staleCode.findStaleCode(vm, createAppliedLoad(context, loaded));
    // The hook and the rebuild of the widgets have executed some of the new code.
    if (options.afterReload || listFlutterIsolates(vm).length > 0) await removeExecutedCode(context);
  });
}

/** A reload without an edit checks every entry of the last report again. */
function refreshStaleCode(context: ReloadContext, task: Task): Promise<AnalysisResult> {
  return runAnalysis(context, task, async () => {
    await removeExecutedCode(context);
    await context.staleCode.recheckOldCode(context.vm);
  });
}

async function removeExecutedCode(context: ReloadContext): Promise<void> {
  const executed = context.staleCode.findExecutedCode(context.vm, getVmSources(context.listReloaders()));
  if (await waitForSettlement(executed, BLOCKED_TIMEOUT_MS)) (await executed)();
}

/** The new code is already live, so a failure here is only a problem in the report. */
async function runAnalysis(
  { staleCode }: ReloadContext,
  { stopwatch }: Task,
  analyze: () => Promise<void>,
): Promise<AnalysisResult> {
  try {
    await stopwatch.timePhase("analyse", analyze);
    return { staleCode: staleCode.report };
  } catch (error) {
    return {
      problems: [{ message: `The check for code that needs a restart failed: ${getErrorMessage(error)}` }],
    };
  }
}
