import type { Declaration, Outline } from "../syntax/declaration.ts";
import { LocalRenames } from "../syntax/local-renames.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import {
  getCodeSpan,
  getRegionKey,
  getRegionName,
  isConstant,
  listClosures,
  listRegions,
  type CodeRegion,
} from "./code-region.ts";

/** The later spellings of each name that a declaration has had. */
export type NameHistory = ReadonlyMap<string, ReadonlySet<string>>;

export interface ChangeLocation {
  line: number;
  /** The first token that differs. Absent if the declaration was removed. */
  tokenIndex?: number;
  isInClosure: boolean;
}

/** Compares an earlier version of a file with the current one. Ignores comments, formatting and renames. */
export class OutlineDiff {
  private readonly currentOutline: Outline;
  private readonly currentRegions: Map<string, CodeRegion>;
  /** The compiler inlines constants, so code that references one of these has changed too. */
  private readonly changedConstants = new Set<string>();
  private readonly closureEdits = new Map<Declaration, Record<"removed" | "added", CodeRegion[]>>();
  private readonly renames: NameHistory;

  constructor(oldOutline: Outline, currentOutline: Outline, renames: NameHistory = new Map()) {
    this.renames = renames;
    this.currentOutline = currentOutline;
    this.currentRegions = new Map(
      listRegions(currentOutline).map((region) => [getRegionKey(region), region]),
    );
    const constants = listRegions(oldOutline).filter((old) => isConstant(old) && this.getCurrentRegion(old));
    for (let previousSize = -1; previousSize < this.changedConstants.size;) {
      previousSize = this.changedConstants.size;
      for (const old of constants) if (this.hasChanged(old)) this.changedConstants.add(getRegionName(old));
    }
  }

  getCurrentRegion(old: CodeRegion): CodeRegion | undefined {
    const key = getRegionKey(old);
    const listSpellings = (name = ""): string[] => [name, ...(this.renames.get(name) ?? [])];
    const isRenamed = ({ owner, declaration }: CodeRegion): boolean =>
      declaration.kind === old.declaration.kind &&
      listSpellings(old.owner?.name).includes(owner?.name ?? "") &&
      listSpellings(old.declaration.name).includes(declaration.name);
    return (
      this.currentRegions.get(key) ??
      (this.renames.size > 0 ? this.currentRegions.values().find(isRenamed) : undefined)
    );
  }

  /** Whether the code of `old` was edited or removed. */
  hasChanged(old: CodeRegion): boolean {
    const current = this.getCurrentRegion(old);
    return !current || this.findChangeIndex(old, current) !== undefined;
  }

  /** Returns the current line of the first change to `old`, and whether the change is inside a closure. */
  locateChange(old: CodeRegion): ChangeLocation | undefined {
    const { tokens } = this.currentOutline;
    const current = this.getCurrentRegion(old);
    if (!current) {
      const oldLine = old.outline.tokens.getLine(old.declaration.nameIndex);
      return { line: Math.min(oldLine, tokens.getLine(tokens.length)), isInClosure: false };
    }
    const index = this.findChangeIndex(old, current);
    if (index === undefined) return undefined;
    const spans = listClosures(current).map(getCodeSpan);
    const isInClosure = spans.some(({ from, to }) => from < index && index < to);
    return { line: tokens.getLine(index), tokenIndex: index, isInClosure };
  }

  hasChangeOutsideClosures(old: CodeRegion, current: CodeRegion): boolean {
    const oldTexts = listIndexesOutsideClosures(old).map((index) => old.outline.tokens.getText(index));
    const indexes = listIndexesOutsideClosures(current);
    const isChanged = (tokenIndex: number, index: number): boolean =>
      !this.isSameName(oldTexts[index] ?? "", current.outline.tokens.getText(tokenIndex)) ||
      this.isChangedConstant(current, tokenIndex);
    return indexes.length !== oldTexts.length || indexes.some(isChanged);
  }

  /** `current` is the whole declaration. Closures are anonymous, so the edited ones are paired in source order. */
  private findChangeIndex(old: CodeRegion, current: CodeRegion): number | undefined {
    if (!old.closure) return this.findFirstMismatch(old, current);
    const [oldClosures, newClosures] = [listClosures(old), listClosures(current)];
    const isEqual = (a: CodeRegion, b: CodeRegion): boolean => this.findFirstMismatch(a, b) === undefined;
    const { removed, added } = getOrCompute(this.closureEdits, old.declaration, () => ({
      removed: listUnmatched(oldClosures, newClosures, isEqual),
      added: listUnmatched(newClosures, oldClosures, (a, b) => isEqual(b, a)),
    }));
    const removedIndex = removed.findIndex(({ closure }) => closure?.from === old.closure?.from);
    if (removedIndex < 0) return undefined;
    const edited = added[removedIndex];
    return this.findFirstMismatch(edited ? old : { ...old, closure: undefined }, edited ?? current);
  }

  /** Returns the index of the first token of `current` that differs from `old`. */
  private findFirstMismatch(old: CodeRegion, current: CodeRegion): number | undefined {
    const [oldTokens, tokens] = [old.outline.tokens, current.outline.tokens];
    const [oldSpan, span] = [getCodeSpan(old), getCodeSpan(current)];
    const renames = new LocalRenames({ tokens: oldTokens, span: oldSpan }, { tokens, span });
    let [oldIndex, index] = [oldSpan.from, span.from];
    for (; oldIndex < oldSpan.to && index < span.to; oldIndex++, index++) {
      if (oldTokens.getText(oldIndex) === "," && oldTokens.isOptionalComma(oldIndex)) oldIndex++;
      if (tokens.getText(index) === "," && tokens.isOptionalComma(index)) index++;
      const oldText = oldTokens.getText(oldIndex);
      const isSameText = this.isSameName(oldText, tokens.getText(index));
      if (isSameText ? this.isChangedConstant(current, index) : !renames.isRename(oldText, index))
        return index;
    }
    if (index < span.to) return index;
    return oldIndex < oldSpan.to ? span.to - 1 : undefined;
  }

  private isSameName(oldText: string, text: string): boolean {
    return oldText === text || (this.renames.get(oldText)?.has(text) ?? false);
  }

  private isChangedConstant({ outline: { tokens }, owner }: CodeRegion, index: number): boolean {
    const { changedConstants } = this;
    if (changedConstants.size === 0) return false;
    const [previous, name] = [tokens.getText(index - 1), tokens.getText(index)];
    if (previous.endsWith(".") && previous !== "...")
      return changedConstants.has(`${tokens.getText(index - 2)}.${name}`);
    const isLabel = tokens.getText(index + 1) === ":" && /^[(,]$/.test(previous);
    return !isLabel && (changedConstants.has(name) || changedConstants.has(`${owner?.name ?? ""}.${name}`));
  }
}

/** An edit moves few closures, so the one at the same index from either end is tried first. */
function listUnmatched(
  closures: readonly CodeRegion[],
  others: readonly CodeRegion[],
  isEqual: (closure: CodeRegion, other: CodeRegion) => boolean,
): CodeRegion[] {
  return closures.filter((closure, index) => {
    const isMatch = (other: CodeRegion | undefined): boolean =>
      other !== undefined && isEqual(closure, other);
    return (
      !isMatch(others[index]) &&
      !isMatch(others[index + others.length - closures.length]) &&
      !others.some(isMatch)
    );
  });
}

function listIndexesOutsideClosures(region: CodeRegion): number[] {
  const closureSpans = listClosures(region).map(getCodeSpan);
  const closureEnds = new Map(closureSpans.map(({ from, to }) => [from, to]));
  const indexes: number[] = [];
  const { from, to } = getCodeSpan(region);
  for (let index = from; index < to; index = closureEnds.get(index) ?? index + 1) indexes.push(index);
  return indexes;
}
