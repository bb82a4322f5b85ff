import { diffArrays } from "diff";

/** Texts whose diff exceeds this timeout are too dissimilar for their lines to be mapped. */
const DIFF_TIMEOUT_MS = 200;
const CACHE_CAPACITY = 8;

export interface Position {
  line: number;
  column?: number;
}

let cachedMaps: { oldText: string; newText: string; lines: Map<number, number> }[] = [];

export function splitLines(text: string): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
}

/** Maps a position in `oldText` to `newText`, across moves and edits. Undefined if its line was deleted. */
export function mapPosition(
  oldText: string,
  newText: string,
  { line, column }: Position,
): Position | undefined {
  if (oldText === newText) return { line, column };
  const cached = cachedMaps.find((map) => map.oldText === oldText && map.newText === newText);
  const map = cached ?? { oldText, newText, lines: matchLines(oldText, newText) };
  if (!cached) cachedMaps = [map, ...cachedMaps].slice(0, CACHE_CAPACITY);
  const index = map.lines.get(line - 1);
  if (index === undefined) return undefined;
  if (column === undefined) return { line: index + 1 };
  const [oldLine = "", newLine = ""] = [splitLines(oldText)[line - 1], splitLines(newText)[index]];
  const indentChange = newLine.search(/\S|$/) - oldLine.search(/\S|$/);
  const hasSamePrefix = newLine.trimStart().startsWith(oldLine.slice(0, column).trimStart());
  return { line: index + 1, column: hasSamePrefix ? Math.max(1, column + indentChange) : undefined };
}

/** Maps line indexes of `oldText` to line indexes of `newText`. */
function matchLines(oldText: string, newText: string): Map<number, number> {
  const oldLines = splitLines(oldText).map((line) => line.trim());
  const newLines = splitLines(newText).map((line) => line.trim());
  const matches = new Map<number, number>();
  let hunk = { removed: [] as number[], added: [] as number[] };
  const hunks = [hunk];
  let [oldIndex, newIndex] = [0, 0];
  for (const { added, removed, count } of diffArrays(oldLines, newLines, { timeout: DIFF_TIMEOUT_MS }) ??
    []) {
    for (let offset = 0; offset < count; offset++) {
      if (removed) hunk.removed.push(oldIndex++);
      else if (added) hunk.added.push(newIndex++);
      else matches.set(oldIndex++, newIndex++);
    }
    if (!added && !removed) hunks.push((hunk = { removed: [], added: [] }));
  }

  const unmatched = new Set(hunks.flatMap(({ added }) => added));
  const addMatch = (index: number, target: number | undefined): void => {
    if (target !== undefined && !matches.has(index) && unmatched.delete(target)) matches.set(index, target);
  };
  // Match moved lines first, then edited lines, then fully rewritten lines.
  const addedIndexes = new Map([...unmatched].map((index) => [newLines[index], index]));
  for (const index of hunks.flatMap(({ removed }) => removed)) {
    if (/\w/.test(oldLines[index] ?? "")) addMatch(index, addedIndexes.get(oldLines[index]));
  }
  for (const { removed, added } of hunks) {
    for (const index of removed) {
      const scored = added.map((target) => ({
        target,
        score: getSimilarity(oldLines[index], newLines[target]),
      }));
      const candidates = scored.filter(({ target, score }) => score >= 0.5 && unmatched.has(target));
      addMatch(index, candidates.sort((a, b) => b.score - a.score)[0]?.target);
    }
    if (removed.length === added.length) removed.forEach((index, offset) => addMatch(index, added[offset]));
  }
  return matches;
}

/** Returns the length of the common prefix and suffix of `a` and `b`, as a fraction of the shorter one. */
function getSimilarity(a = "", b = ""): number {
  const length = Math.min(a.length, b.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < length && a[prefixLength] === b[prefixLength]) prefixLength++;
  while (prefixLength + suffixLength < length && a.at(-1 - suffixLength) === b.at(-1 - suffixLength))
    suffixLength++;
  return (prefixLength + suffixLength) / Math.max(length, 4);
}
