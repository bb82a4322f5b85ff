import type { Edit, Sources } from "../compiler/sources.ts";
import { getOutline } from "../syntax/outline.ts";
import { deduplicateByKey } from "../system/collections.ts";
import type { Vm } from "../vm/vm.ts";
import { formatHeader, getRegionName, hasUnboundedLoop } from "./code-region.ts";
import { findConstantEdits, type CompiledChange, type ConstantEdit } from "./constant-edits.ts";
import type { FileCoverage } from "./coverage-reader.ts";
import { traceDependents } from "./dependents.ts";
import { ExecutionTracker } from "./execution-tracker.ts";
import { REASONS, type Candidate, type Finding, type NeedsRestart, type StaleCodeReport } from "./finding.ts";
import { OutlineDiff } from "./outline-diff.ts";
import { createEntry, hasExecuted, type PendingCode } from "./pending-code.ts";
import { StaleCandidates } from "./stale-candidates.ts";
import { getRunOnceCause } from "./stale-state.ts";
import { getRegionId, UsageFinder, type LocatedRegion } from "./usage-finder.ts";
import { searchVm, type CandidateGroups } from "./vm-search.ts";

/** Tracing one edited region scans every file, so a larger reload traces only its first regions. */
const MAX_TRACE_ROOT_COUNT = 100;
/** Each file costs a request, for which the load waits. Edited code in other files counts as executed. */
const MAX_COVERED_FILE_COUNT = 40;

type TrackedFinding = Finding & { entry: NeedsRestart };

export interface AppliedLoad {
  edits: Edit[];
  changes: CompiledChange[];
  /** The program after the load. */
  sources: Sources;
  /** Why the check before the load was incomplete. */
  incompleteReasons: string[];
}

/** Tracks the edits that the VM has loaded but the program has not executed, or will not, until the next restart. */
export class StaleCodeTracker {
  private readonly execution = new ExecutionTracker();
  private findings: TrackedFinding[] = [];
  /** By region id. */
  private readonly pendingCode = new Map<string, PendingCode>();
  /** By path, the edits whose check timed out. The next call of `findStaleCode` checks them again. */
  private readonly uncheckedEdits = new Map<string, Edit>();
  private readonly renames = new Map<string, Set<string>>();
  private limits: string[] = [];
  private readonly finder: UsageFinder;

  constructor(entry: string) {
    this.finder = new UsageFinder(entry);
  }

  /** Every entry that still applies, including those of earlier reloads. */
  get report(): StaleCodeReport {
    // One edit may have several causes, and the last is reported. Old code takes precedence over its dependents.
    const sortedFindings = this.findings.toSorted((a, b) => Number(!a.dependent) - Number(!b.dependent));
    const staleIds = new Set(
      this.findings.flatMap((finding) => [finding, finding.dependent ?? finding].map(getRegionId)),
    );
    const pending = [...this.pendingCode].flatMap(([id, code]) =>
      staleIds.has(id) ? [] : (createEntry(code) ?? []),
    );
    const reason = [...new Set(this.limits)].join("; ");
    return {
      needsRestart: sortEntries(
        deduplicateFindings(sortedFindings, { perCause: false }).map(({ entry }) => entry),
      ),
      notExecutedSinceReload: sortEntries(
        deduplicateByKey(pending, ({ path, line, name }) => `${path} ${line} ${name}`),
      ),
      ...(reason && { analysisIncompleteReason: reason }),
    };
  }

  /** Whether coverage can shrink a list. */
  get hasPendingCode(): boolean {
    return this.pendingCode.size > 0;
  }

  /** Whether `recheckOldCode` can shrink `needsRestart`. */
  get hasOldCode(): boolean {
    return this.findings.some(isTemporary);
  }

  /**
   * Call this before a load into `groupIds` replaces `paths`. `sources` is the text in the VM. The function that it
   * returns records the result, and is valid until that load is sent.
   */
  async readCoverage(
    vm: Vm,
    groupIds: ReadonlySet<string>,
    sources: Sources,
    paths: string[],
  ): Promise<() => void> {
    const { execution } = this;
    const coverages = await execution.readCoverage(
      vm,
      sources,
      paths.slice(0, MAX_COVERED_FILE_COUNT),
      groupIds,
    );
    const removeExecuted = await this.matchCoverage(coverages);
    return () => {
      execution.recordCoverage(coverages);
      removeExecuted();
    };
  }

  /** Call this after a load that needs no report. */
  recordLoad({ edits, changes, sources }: AppliedLoad): void {
    const replacedPaths = changes.flatMap(({ after, replacedUris }) =>
      replacedUris.flatMap((uri) => after.libraries.get(uri)?.path ?? []),
    );
    const addedPaths = new Set(edits.filter(({ before }) => !before).map(({ path }) => path));
    this.execution.recordLoad(
      sources,
      [...edits.map(({ path }) => path), ...replacedPaths].filter((path) => !addedPaths.has(path)),
    );
  }

  /** Call this after each other load. */
  async findStaleCode(vm: Vm, load: AppliedLoad): Promise<void> {
    const { edits: newEdits, changes, sources, incompleteReasons } = load;
    const { uncheckedEdits, finder, execution } = this;
    for (const edit of newEdits)
      uncheckedEdits.set(edit.path, { ...edit, before: (uncheckedEdits.get(edit.path) ?? edit).before });
    const edits = [...uncheckedEdits.values()];
    finder.setSources(sources, edits);
    this.recordLoad(load);
    for (const [oldName, name] of changes.flatMap(({ renamedNames }) => renamedNames))
      this.addRename(oldName, name);

    const record = {
      mayHaveExecuted: (code: LocatedRegion) => execution.mayHaveExecuted(code, finder),
      markExecuted: (code: LocatedRegion) => execution.markExecuted(code),
    };
    const candidates = new StaleCandidates(record, this.renames);
    for (const edit of edits) candidates.addEdit(edit);
    candidates.markMovedCode(
      changes.some(({ before, after }) => before.libraries.keys().some((uri) => !after.libraries.has(uri))),
    );
    const { groups, traceRoots } = candidates;
    for (const [candidate, region] of traceRoots.slice(0, MAX_TRACE_ROOT_COUNT))
      for (const trace of traceDependents({ ...candidate, region }, finder))
        groups.runOnce.push({ ...candidate, ...trace });
    if (traceRoots.length > MAX_TRACE_ROOT_COUNT)
      finder.limits.add(`only ${MAX_TRACE_ROOT_COUNT} edited declarations were traced`);
    for (const edit of candidates.hasConstantEdits ? changes.flatMap(findConstantEdits) : [])
      this.addConstantEdit(edit, candidates);

    for (const code of candidates.pending)
      if (!this.pendingCode.has(getRegionId(code))) this.pendingCode.set(getRegionId(code), code);
    for (const [id, code] of this.pendingCode) {
      const edit = uncheckedEdits.get(code.path);
      const updated = edit ? { ...code, currentOutline: getOutline(edit.after) } : code;
      if (sources.has(code.path) && (!edit || createEntry(updated))) this.pendingCode.set(id, updated);
      else this.pendingCode.delete(id);
    }
    const { isComplete, limits } = await this.updateFindings(vm, groups, (finding) =>
      candidates.mentionsDeclaration(finding.region),
    );
    if (isComplete) uncheckedEdits.clear();
    this.limits = [...incompleteReasons, ...finder.limits, ...limits];
  }

  /** Removes the entries whose closure or call no longer exists. */
  async recheckOldCode(vm: Vm): Promise<void> {
    await this.updateFindings(vm, { running: [], closure: [], suspended: [], runOnce: [] }, () => true);
  }

  /** Reads the coverage of the listed code. The function that it returns removes what has executed. */
  async findExecutedCode(vm: Vm, sources: Sources): Promise<() => void> {
    const paths = new Set(this.pendingCode.values().map(({ path }) => path));
    return this.matchCoverage(await this.execution.readCoverage(vm, sources, [...paths]));
  }

  private async matchCoverage(coverages: ReadonlyMap<string, FileCoverage[]>): Promise<() => void> {
    const executed = new Set<PendingCode>();
    for (const code of [...this.pendingCode.values()])
      if (await hasExecuted(code, coverages.get(code.path) ?? [])) executed.add(code);
    return () => {
      const ids = new Set([...executed].map(getRegionId));
      for (const id of ids) this.pendingCode.delete(id);
      this.findings = this.findings.filter(
        (finding) => finding.cause !== "calledByMain" || !ids.has(getRegionId(finding.dependent ?? finding)),
      );
    };
  }

  private addRename(oldName: string, name: string): void {
    for (const names of this.renames.values()) if (names.has(oldName)) names.add(name);
    this.renames.set(oldName, (this.renames.get(oldName) ?? new Set<string>()).add(name));
  }

  private addConstantEdit(
    { oldHash, hash, ...code }: ConstantEdit,
    { groups, pending }: StaleCandidates,
  ): void {
    const id = getRegionId(code);
    const isSameCode = (other: Finding): boolean => getRegionId(other.dependent ?? other) === id;
    const earlier = this.pendingCode.get(id) ?? this.findings.find(isSameCode);
    if (earlier?.constantHash === hash) {
      this.pendingCode.delete(id);
      this.findings = this.findings.filter(
        (finding) => finding.constantHash === undefined || !isSameCode(finding),
      );
    }
    if (earlier) return;
    const candidate = {
      ...code,
      currentOutline: code.region.outline,
      renames: this.renames,
      constantHash: oldHash,
    };
    const cause = getRunOnceCause(code.region);
    if (cause !== "main" && cause !== "static") {
      if (this.execution.mayHaveExecuted(code, this.finder)) pending.push(candidate);
    } else if (!groups.runOnce.some(isSameCode)) groups.runOnce.push({ ...candidate, cause });
  }

  /** An earlier finding needs a search of the heap only if its declaration is in `groups`, or if `needsRecheck`. */
  private async updateFindings(
    vm: Vm,
    groups: CandidateGroups,
    needsRecheck: (finding: Finding) => boolean,
  ): Promise<{ isComplete: boolean; limits: string[] }> {
    const retained: TrackedFinding[] = [];
    const unconfirmed: TrackedFinding[] = [];
    for (const previous of this.findings) {
      const edit = this.uncheckedEdits.get(previous.path);
      const finding = edit ? { ...previous, currentOutline: getOutline(edit.after) } : previous;
      const updated = edit ? attachEntry(finding) : [previous];
      (scheduleRecheck(finding, groups, needsRecheck(finding)) ? unconfirmed : retained).push(...updated);
    }
    const { findings, ...result } = await searchVm(vm, groups);
    if (!result.isComplete) retained.push(...unconfirmed);
    this.findings = deduplicateFindings([...retained, ...findings.flatMap(attachEntry)], { perCause: true });
    return result;
  }
}

function isTemporary({ cause, region }: Finding): boolean {
  return cause === "closure" || ((cause === "running" || cause === "suspended") && !hasUnboundedLoop(region));
}

/** Updates `groups` for an earlier `finding`. Returns false if the finding stays valid without a search. */
function scheduleRecheck(finding: Finding, groups: CandidateGroups, isRecheck: boolean): boolean {
  const { cause } = finding;
  const isSameRegion = (candidate: Candidate): boolean => getRegionId(candidate) === getRegionId(finding);
  if (cause !== "running" && cause !== "suspended" && cause !== "closure") {
    // Run-once code retains the version that it executed, regardless of later edits.
    groups.runOnce = groups.runOnce.filter((candidate) => !isSameRegion(candidate));
    return false;
  }
  if (groups[cause].some(isSameRegion)) return true;
  if (!isTemporary(finding) || (cause !== "running" && !isRecheck)) return false;
  groups[cause].push(finding);
  return true;
}

/** Returns `finding` with its report entry, or nothing if its code equals the current text, as after an undo. */
function attachEntry(finding: Finding): TrackedFinding[] {
  const { path, region, cause, currentOutline, dependent, renames, constantHash } = finding;
  const diff = new OutlineDiff(region.outline, currentOutline, renames);
  const current = diff.getCurrentRegion(region);
  const hasOtherChange =
    current &&
    (constantHash !== undefined || (cause === "native" && formatHeader(region) !== formatHeader(current)));
  const change =
    diff.locateChange(region) ??
    (hasOtherChange
      ? { line: currentOutline.tokens.getLine(current.declaration.nameIndex), isInClosure: false }
      : undefined);
  const isValue = cause === "static" || cause === "field" || dependent !== undefined;
  if (!change || (isValue && !current)) return [];
  const isClosure = region.closure !== undefined || (cause === "main" && !dependent && change.isInClosure);
  const name = isClosure
    ? `closure in ${getRegionName(current ?? region)}`
    : getRegionName(dependent?.region ?? current ?? region);
  return [{ ...finding, entry: { path, line: change.line, name, reason: REASONS[cause] } }];
}

/** Keeps the last finding for each region and line, and with `perCause`, for each cause. */
function deduplicateFindings(findings: TrackedFinding[], { perCause = false }): TrackedFinding[] {
  const getKey = (finding: TrackedFinding): string =>
    [getRegionId(finding), finding.entry.line, perCause && finding.cause].join();
  return deduplicateByKey(findings, getKey);
}

function sortEntries<T extends { path: string; line: number }>(entries: T[]): T[] {
  return entries.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
}
