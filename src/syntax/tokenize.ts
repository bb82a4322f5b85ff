import { Tokens, type TokenKind } from "./tokens.ts";

const NUMBER = /0[xX][\da-fA-F_]+|(?:\d[\d_]*)?\.?\d[\d_]*(?:[eE][+-]?\d[\d_]*)?/y;
const INTERPOLATED_NAME = /[A-Za-z_]\w*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const COMMENT_DELIMITER = /\/\*|\*\//g;
// `>` is always a separate token, since it can close type arguments.
const OPERATOR = /=>|\+\+|--|\.\.\.\??|\??\.\.|\?\.(?!\d)|(?:\?\?|<<|&&|\|\||~\/|[-+*/%&|^=!<])=?|[^]/y;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

interface Quote {
  delimiter: string;
  isRaw: boolean;
}

/**
 * Tokenizes `source` in one pass, and tolerates any syntax error. An interpolated string becomes its
 * literal segments, with the tokens of each `${…}` or `$name` between them.
 */
export function tokenize(source: string): Tokens {
  return new Scanner(source).scanTokens();
}

class Scanner {
  private readonly tokens: Tokens;
  private offset = 0;
  /** The token indexes of unclosed brackets, and of each `<` that may open type arguments. */
  private readonly openers: number[] = [];
  /** The quote of the enclosing string, keyed by the token index of each `${`. */
  private readonly interpolations = new Map<number, Quote>();
  private readonly source: string;

  constructor(source: string) {
    this.source = source;
    this.tokens = new Tokens(source);
  }

  scanTokens(): Tokens {
    const { source } = this;
    if (source.startsWith("\uFEFF")) this.offset++;
    if (source.startsWith("#!", this.offset)) this.offset = this.matchPattern(REST_OF_LINE, this.offset);
    while (this.offset < source.length) {
      const code = source.charCodeAt(this.offset);
      if (code <= 32) this.offset++;
      else if (isWordStart(code)) this.scanWord();
      else this.scanNonWord(source.charAt(this.offset));
    }
    this.dropAngles();
    if (this.openers.length > 0) this.tokens.isBalanced = false;
    return this.tokens;
  }

  private scanWord(): void {
    const { source, offset } = this;
    let end = offset + 1;
    while (isWordStart(source.charCodeAt(end)) || isDigit(source.charCodeAt(end))) end++;
    const isRaw =
      end === offset + 1 && source[offset] === "r" && (source[end] === "'" || source[end] === '"');
    if (isRaw) this.openString(end);
    else this.emitToken("word", end);
  }

  private scanNonWord(char: string): void {
    const { source, offset } = this;
    if (char === "(" || char === "[" || char === "{") this.openBracket(char);
    else if (char === ")" || char === "]" || char === "}") this.closeBracket(char);
    else if (char === ">") this.closeAngle();
    else if (char === "'" || char === '"') this.openString(offset);
    else if (char === ",") this.emitToken("symbol", offset + 1);
    else if (char === "/" && source[offset + 1] === "/")
      this.offset = this.matchPattern(REST_OF_LINE, offset);
    else if (char === "/" && source[offset + 1] === "*") this.skipBlockComment();
    else if (isDigit(source.charCodeAt(char === "." ? offset + 1 : offset)))
      this.emitToken("number", this.matchPattern(NUMBER, offset));
    else this.scanOperator();
  }

  private scanOperator(): void {
    const index = this.emitToken("symbol", this.matchPattern(OPERATOR, this.offset));
    const text = this.tokens.getText(index);
    if (text === "<") this.openers.push(index);
    else if (text !== "." && text !== "?" && text !== "@") this.dropAngles();
  }

  private skipBlockComment(): void {
    COMMENT_DELIMITER.lastIndex = this.offset;
    let depth = 0;
    for (let match; (match = COMMENT_DELIMITER.exec(this.source));) {
      depth += match[0] === "/*" ? 1 : -1;
      if (depth === 0) break;
    }
    if (depth > 0) this.tokens.isBalanced = false;
    this.offset = depth > 0 ? this.source.length : COMMENT_DELIMITER.lastIndex;
  }

  private openBracket(char: string): void {
    if (char !== "(") this.dropAngles();
    this.openers.push(this.emitToken("symbol", this.offset + 1));
  }

  private closeAngle(): void {
    const index = this.emitToken("symbol", this.offset + 1);
    if (this.getInnermostOpener() === "<") this.pairBrackets(index);
  }

  private closeBracket(char: string): void {
    this.dropAngles();
    const index = this.emitToken("symbol", this.offset + 1);
    const quote = char === "}" ? this.interpolations.get(this.openers.at(-1) ?? -1) : undefined;
    if (quote || this.getInnermostOpener() === OPENERS[char]) this.pairBrackets(index);
    else this.tokens.isBalanced = false;
    if (quote) this.scanSegments(quote, this.offset);
  }

  private openString(quoteOffset: number): void {
    const char = this.source.charAt(quoteOffset);
    const delimiter = this.source.startsWith(char.repeat(3), quoteOffset) ? char.repeat(3) : char;
    this.scanSegments({ delimiter, isRaw: quoteOffset > this.offset }, quoteOffset + delimiter.length);
  }

  /** Scans to the closing quote or to the next `${`. */
  private scanSegments(quote: Quote, from: number): void {
    const { source } = this;
    const { delimiter, isRaw } = quote;
    let end = from;
    for (; end < source.length; end++) {
      const char = source[end];
      if (char === delimiter[0] && source.startsWith(delimiter, end)) {
        this.emitSegment(end + delimiter.length, quote);
        return;
      }
      if ((char === "\n" || char === "\r") && delimiter.length === 1) break;
      if (isRaw) continue;
      if (char === "\\") end++;
      else if (char === "$" && source[end + 1] === "{") {
        this.emitSegment(end, quote);
        const opener = this.emitToken("symbol", end + 2);
        this.openers.push(opener);
        this.interpolations.set(opener, quote);
        return;
      } else if (char === "$" && this.matchPattern(INTERPOLATED_NAME, end + 1) > 0) {
        this.emitSegment(end + 1, quote);
        this.emitToken("word", this.matchPattern(INTERPOLATED_NAME, this.offset));
        end = this.offset - 1;
      }
    }
    this.tokens.isBalanced = false;
    this.emitSegment(Math.min(end, source.length), quote);
  }

  private emitSegment(end: number, { delimiter }: Quote): void {
    const { tokens } = this;
    const index = this.emitToken("string", end);
    // The compiler reads CRLF in a string as LF.
    if (delimiter.length > 1) tokens.texts[index] = tokens.getText(index).replaceAll("\r\n", "\n");
    // A segment between two interpolations has no quote. Add one, so that it cannot match a code token.
    if (!/['"]/.test(tokens.getText(index))) tokens.texts[index] = `'${tokens.getText(index)}`;
  }

  private emitToken(kind: TokenKind, end: number): number {
    const { tokens } = this;
    const index = tokens.texts.length;
    tokens.texts.push(this.source.slice(this.offset, end));
    tokens.kinds.push(kind);
    tokens.offsets.push(this.offset);
    tokens.matchingIndexes.push(index);
    this.offset = end;
    return index;
  }

  private getInnermostOpener(): string | undefined {
    const index = this.openers.at(-1);
    return index === undefined ? undefined : this.tokens.getText(index);
  }

  private pairBrackets(closer: number): void {
    const opener = this.openers.pop() ?? closer;
    this.tokens.matchingIndexes[opener] = closer;
    this.tokens.matchingIndexes[closer] = opener;
  }

  /** Call this at a token that cannot be part of a type: each pending `<` is then a comparison. */
  private dropAngles(): void {
    while (this.getInnermostOpener() === "<") this.openers.pop();
  }

  /** Returns the end offset of the match of the sticky `pattern` at `from`, or 0 if there is none. */
  private matchPattern(pattern: RegExp, from: number): number {
    pattern.lastIndex = from;
    pattern.test(this.source);
    return pattern.lastIndex;
  }
}

function isWordStart(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || code === 36;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}
