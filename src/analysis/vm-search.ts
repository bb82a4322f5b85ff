import { setTimeout as delay } from "node:timers/promises";
import type { Outline } from "../syntax/declaration.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { waitForSettlement } from "../system/promises.ts";
import { BLOCKED_TIMEOUT_MS } from "../vm/isolate-hold.ts";
import type { Vm } from "../vm/vm.ts";
import { canSuspend, getNormalizedCode, hasUnboundedLoop, listClosures } from "./code-region.ts";
import type { Candidate, Finding } from "./finding.ts";
import { IsolateReader } from "./isolate-reader.ts";
import { OutlineDiff } from "./outline-diff.ts";
import { getRegionId } from "./usage-finder.ts";
import { findLiveClosures, findRunningCalls, findSuspendedCalls } from "./stale-functions.ts";
import { findExecutedCode } from "./stale-state.ts";

const INACTIVITY_TIMEOUT_MS = 5000;
/** A request in flight retains old code only briefly, so a finding is confirmed after this delay. */
export const RECHECK_DELAY_MS = 100;
const BLOCKING_CALL = /\b(readLineSync|readByteSync|sleep) \(/;

/** The regions to search for, grouped by how the program may retain them. */
export interface CandidateGroups {
  running: Candidate[];
  closure: Candidate[];
  suspended: Candidate[];
  runOnce: Finding[];
}

interface SearchResult {
  findings: Finding[];
  /** False if an isolate did not respond. */
  isComplete: boolean;
  /** The limits that the search reached, each as a clause. */
  limits: string[];
}

/** Searches every isolate that has started. */
export async function searchVm(vm: Vm, groups: CandidateGroups): Promise<SearchResult> {
  const isEmpty = Object.values(groups).flat().length === 0;
  const walkedGroupIds = new Set<string>();
  const limits = new Set<string>();
  const searches = vm.isolates.values().map(async ({ id, isolateGroupId, pause }) => {
    if (isEmpty || pause?.kind === "PauseStart") return [];
    const reader = new IsolateReader(vm, id);
    try {
      const probe = reader.hasFrames();
      if (!(await waitForSettlement(probe, BLOCKED_TIMEOUT_MS))) return undefined;
      const hasFrames = await probe;
      // The isolates of one group share a heap.
      const shouldWalkHeap = !walkedGroupIds.has(isolateGroupId);
      walkedGroupIds.add(isolateGroupId);
      return await waitWhileResponsive(reader, searchIsolate(reader, groups, hasFrames, shouldWalkHeap));
    } catch (error) {
      if (vm.isolates.has(id) && !vm.service.isClosed) throw error;
      return [];
    } finally {
      for (const limit of reader.limits) limits.add(limit);
    }
  });
  const results = await Promise.all(searches);
  const findings = results.flatMap((result) => result ?? inferFromSource(groups));
  const isComplete = !results.includes(undefined);
  if (!isComplete) limits.add("an isolate did not respond, and is checked at the next reload");
  return { findings, isComplete, limits: [...limits] };
}

/** Returns the result of `search`, or undefined if `reader` gets no response for `INACTIVITY_TIMEOUT_MS`. */
async function waitWhileResponsive<T>(reader: IsolateReader, search: Promise<T>): Promise<T | undefined> {
  for (let previousCount = -1; previousCount < reader.responseCount;) {
    previousCount = reader.responseCount;
    if (await waitForSettlement(search, INACTIVITY_TIMEOUT_MS)) return search;
  }
  return undefined;
}

async function searchIsolate(
  reader: IsolateReader,
  groups: CandidateGroups,
  hasFrames: boolean,
  shouldWalkHeap: boolean,
): Promise<Finding[]> {
  try {
    const running = hasFrames ? await searchStack(reader, groups.running) : [];
    const executed = await findExecutedCode(reader, groups.runOnce);
    return [...running, ...executed, ...(shouldWalkHeap ? await searchHeap(reader, groups) : [])];
  } finally {
    reader.releaseIds();
  }
}

/** Samples the stack twice, because one sample of a busy program often contains a short call. */
async function searchStack(reader: IsolateReader, candidates: Candidate[]): Promise<Finding[]> {
  const calls = await findRunningCalls(reader, candidates);
  if (calls.every(({ region }) => hasUnboundedLoop(region))) return calls;
  await delay(RECHECK_DELAY_MS);
  return findRunningCalls(reader, calls);
}

async function searchHeap(reader: IsolateReader, groups: CandidateGroups): Promise<Finding[]> {
  if (groups.closure.length + groups.suspended.length === 0) return [];
  if (!reader.capabilities.heapSearch) reader.limits.add("this VM's heap cannot be searched");
  if (!reader.capabilities.heapSearch || !(await reader.canSearchHeap())) return listPossibleFindings(groups);
  const closures = await findLiveClosures(reader, groups.closure);
  const calls = await findSuspendedCalls(reader, groups.suspended);
  const loops = calls.filter(({ region }) => hasUnboundedLoop(region));
  const finiteCalls = calls.filter((call) => !loops.includes(call));
  // A candidate with a `cause` is a finding of an earlier search, which has already rechecked it.
  const newIds = groups.closure.filter((candidate) => !("cause" in candidate)).map(getRegionId);
  const hasNewClosure = closures.some((closure) => newIds.includes(getRegionId(closure)));
  if (finiteCalls.length === 0 && !hasNewClosure) return [...loops, ...closures];
  // The ids from the first heap walk would keep the objects alive.
  reader.releaseIds();
  await delay(RECHECK_DELAY_MS);
  const liveClosures = await findLiveClosures(reader, closures);
  return [...loops, ...liveClosures, ...(await findSuspendedCalls(reader, finiteCalls))];
}

/** Without a heap search, each edited closure may be alive, and each edited loop may be suspended. */
function listPossibleFindings({ closure, suspended }: CandidateGroups): Finding[] {
  const diffs = new Map<Outline, OutlineDiff>();
  const isEdited = ({ region, currentOutline, renames }: Candidate): boolean =>
    getOrCompute(
      diffs,
      region.outline,
      (outline) => new OutlineDiff(outline, currentOutline, renames),
    ).hasChanged(region);
  const closures = closure.flatMap((candidate) =>
    listClosures(candidate.region).map((region): Finding => ({
      ...candidate,
      region,
      cause: "possibleClosure",
    })),
  );
  const loops = suspended
    .filter(({ region }) => canSuspend(region) && hasUnboundedLoop(region))
    .map((candidate): Finding => ({ ...candidate, cause: "possibleLoop" }));
  return [...loops, ...closures].filter(isEdited);
}

/** For an unresponsive isolate, assumes that `main` has started and that a loop with a blocking call is running. */
function inferFromSource({ running, runOnce }: CandidateGroups): Finding[] {
  const blockedLoops = running
    .filter(({ region }) => hasUnboundedLoop(region) && BLOCKING_CALL.test(getNormalizedCode(region)))
    .map((candidate): Finding => ({ ...candidate, cause: "running" }));
  return [...runOnce.filter(({ cause }) => cause === "main"), ...blockedLoops];
}
