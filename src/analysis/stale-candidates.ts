import type { Edit } from "../compiler/sources.ts";
import { hasModifier, type Outline } from "../syntax/declaration.ts";
import { getOutline } from "../syntax/outline.ts";
import {
  canSuspend,
  formatHeader,
  getRegionKey,
  hasAnnotation,
  isConstant,
  listClosures,
  listRegions,
  type CodeRegion,
} from "./code-region.ts";
import { canChangeConstants } from "./constant-edits.ts";
import type { Candidate } from "./finding.ts";
import { OutlineDiff, type NameHistory } from "./outline-diff.ts";
import { hasNewArguments, hasNewDefaults, type PendingCode } from "./pending-code.ts";
import { getRunOnceCause } from "./stale-state.ts";
import type { LocatedRegion } from "./usage-finder.ts";
import type { CandidateGroups } from "./vm-search.ts";

export interface ExecutionRecord {
  mayHaveExecuted(code: LocatedRegion): boolean;
  markExecuted(code: LocatedRegion): void;
}

/** The edited code of one reload, sorted by the evidence that each part needs. */
export class StaleCandidates {
  readonly groups: CandidateGroups = { running: [], closure: [], suspended: [], runOnce: [] };
  /** The edited regions whose results other code may retain, each with its current version. */
  readonly traceRoots: [candidate: Candidate, current: CodeRegion][] = [];
  readonly pending: PendingCode[] = [];
  hasConstantEdits = false;
  private readonly addedCode: LocatedRegion[] = [];
  private hasRemovedCode = false;
  private readonly record: ExecutionRecord;
  private readonly renames: NameHistory;

  constructor(record: ExecutionRecord, renames: NameHistory) {
    this.record = record;
    this.renames = renames;
  }

  addEdit({ path, uri, before, after }: Edit): void {
    const { groups, record, renames } = this;
    const [currentOutline, oldOutline] = [getOutline(after), getOutline(before)];
    const diff = new OutlineDiff(oldOutline, currentOutline, renames);
    // An import that is only added can change no name without a conflict.
    const listDirectives = ({ directives, tokens }: Outline): Set<string> =>
      new Set(directives.map(({ span }) => tokens.normalizeSpan(span)));
    this.hasConstantEdits ||= !listDirectives(oldOutline).isSubsetOf(listDirectives(currentOutline));
    const oldRegions = listRegions(oldOutline);
    const added = new Map(listRegions(currentOutline).map((region) => [getRegionKey(region), region]));
    for (const region of oldRegions) {
      const candidate = { path, uri, region, currentOutline, renames };
      const current = diff.getCurrentRegion(region);
      this.hasRemovedCode ||= !current;
      const isRenamed =
        current && added.delete(getRegionKey(current)) && getRegionKey(current) !== getRegionKey(region);
      if (isRenamed && record.mayHaveExecuted(candidate))
        record.markExecuted({ ...candidate, region: current });
      const hasNewHeader = current && formatHeader(current) !== formatHeader(region);
      if (diff.hasChanged(region)) this.addChangedRegion(candidate, diff);
      else if (hasNewHeader && hasAnnotation(region, "Native") && hasModifier(region.declaration, "external"))
        groups.runOnce.push({ ...candidate, cause: "native" });
      else if (hasNewHeader && hasNewArguments(candidate, current) && record.mayHaveExecuted(candidate))
        this.pending.push(candidate);
      this.hasConstantEdits ||=
        canChangeConstants(region) &&
        (diff.hasChanged(region) ||
          (hasNewHeader === true &&
            (region.declaration.kind !== "constructor" || hasNewDefaults(region, current))));
    }
    for (const region of added.values()) {
      this.addedCode.push({ path, uri, region });
      this.hasConstantEdits ||= region.declaration.kind === "enumValue";
      // The method that it overrides may have run on an object of this class.
      const isUsedSibling = (old: CodeRegion): boolean =>
        old.owner?.name === region.owner?.name && record.mayHaveExecuted({ path, uri, region: old });
      if (hasAnnotation(region, "override") && region.declaration.body && oldRegions.some(isUsedSibling))
        this.pending.push({ path, uri, region, currentOutline, renames, isNew: true });
    }
  }

  /** Code that a reload adds while it removes other code may have been moved, and so may have executed. */
  markMovedCode(hasRemovedFiles: boolean): void {
    if (hasRemovedFiles || this.hasRemovedCode)
      for (const code of this.addedCode) this.record.markExecuted(code);
  }

  /** Whether edited code names `region`, and so may have replaced a closure or a call of it. */
  mentionsDeclaration({ declaration: { name } }: CodeRegion): boolean {
    return this.pending.some(({ region, currentOutline }) => {
      const { span } =
        listRegions(currentOutline).find((other) => getRegionKey(other) === getRegionKey(region))
          ?.declaration ?? {};
      return span && currentOutline.tokens.slice(span).includes(name);
    });
  }

  private addChangedRegion(candidate: Candidate, diff: OutlineDiff): void {
    const { groups, traceRoots } = this;
    const { region } = candidate;
    const cause = getRunOnceCause(region);
    const current = diff.getCurrentRegion(region);
    if (current && isConstant(current)) traceRoots.unshift([candidate, current]);
    // The VM sets a literal variable without executing code, and all code in these regions is stale once they have run.
    if (cause === "main" || cause === "static") {
      if (current) groups.runOnce.push({ ...candidate, cause });
      return;
    }
    if (!this.record.mayHaveExecuted(candidate)) return;
    if (cause && current) groups.runOnce.push({ ...candidate, cause });
    if (current) this.pending.push(candidate);
    if (current && diff.hasChangeOutsideClosures(region, current)) traceRoots.push([candidate, current]);
    const closures = listClosures(region).filter((closure) => diff.hasChanged(closure));
    groups.running.push(candidate);
    if (closures.length > 0) groups.closure.push(candidate);
    if ([region, ...closures].some(canSuspend)) groups.suspended.push(candidate);
  }
}
