export type TokenKind = "word" | "number" | "string" | "symbol";

/** A range of token indexes. `to` is exclusive. */
export interface Span {
  from: number;
  to: number;
}

/** Keywords that precede an expression, so that a following `(` is not an argument list. */
const BEFORE_EXPRESSION = new Set(
  "return yield await throw const case in else when final var is as".split(" "),
);

/** The tokens of `source`, without comments and whitespace. An out-of-range index reads as an empty token. */
export class Tokens {
  readonly texts: string[] = [];
  readonly kinds: TokenKind[] = [];
  readonly offsets: number[] = [];
  /** For a bracket, the index of the matching bracket. For any other token, its own index. */
  readonly matchingIndexes: number[] = [];
  /** Whether every bracket, string and comment is closed. */
  isBalanced = true;
  private lineStarts: number[] | undefined;
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  get length(): number {
    return this.texts.length;
  }

  getText(index: number): string {
    return this.texts[index] ?? "";
  }

  getKind(index: number): TokenKind | undefined {
    return this.kinds[index];
  }

  isWord(index: number): boolean {
    return this.kinds[index] === "word";
  }

  getOffset(index: number): number {
    return this.offsets[index] ?? this.source.length;
  }

  getMatchingIndex(index: number): number {
    return this.matchingIndexes[index] ?? index;
  }

  /** Returns the index after the token at `index`, or after the bracket group that it opens. */
  skipGroup(index: number): number {
    return Math.max(index, this.getMatchingIndex(index)) + 1;
  }

  /** Returns the index of the first of `texts` in the span, skipping bracket groups, or `to` if there is none. */
  findToken({ from, to }: Span, ...texts: string[]): number {
    let index = from;
    while (index < to && !texts.includes(this.getText(index))) index = this.skipGroup(index);
    return Math.min(index, to);
  }

  slice({ from, to }: Span): string[] {
    return this.texts.slice(from, to);
  }

  /** Returns the text of the span in a form that does not depend on formatting. */
  normalizeSpan({ from, to }: Span): string {
    return this.slice({ from, to })
      .filter((text, index) => text !== "," || !this.isOptionalComma(from + index))
      .join(" ");
  }

  getPosition(index: number): { line: number; column: number } {
    this.lineStarts ??= [
      this.source.startsWith("\uFEFF") ? 1 : 0,
      ...Array.from(this.source.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length),
    ];
    const offset = this.getOffset(index);
    const line = findUpperBound(this.lineStarts, offset);
    return { line, column: offset - (this.lineStarts[line - 1] ?? 0) + 1 };
  }

  getLine(index: number): number {
    return this.getPosition(index).line;
  }

  /** The formatter adds and removes trailing commas, but `(a,)` is a record. */
  isOptionalComma(index: number): boolean {
    const closer = this.getText(index + 1);
    if (closer !== ")") return closer === "]" || closer === "}";
    const opener = this.getMatchingIndex(index + 1);
    if (this.findToken({ from: opener + 1, to: index }, ",", ":") < index) return true;
    if (["{", "=>", "async", "sync"].includes(this.getText(index + 2))) return true;
    const callee = this.getText(opener - 1);
    // An element follows `if (…)` or `for (…)` in a collection literal.
    if (callee === ")" && /^(if|for)$/.test(this.getText(this.getMatchingIndex(opener - 1) - 1)))
      return false;
    return this.isWord(opener - 1) ? !BEFORE_EXPRESSION.has(callee) : /^[>)\]!]$/.test(callee);
  }
}

/** Returns the number of elements of `sorted` that are at most `limit`. */
function findUpperBound(sorted: number[], limit: number): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
