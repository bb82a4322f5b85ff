import type { Span, Tokens } from "./tokens.ts";

/** Keywords that can be adjacent to an operand within one expression. */
const EXPRESSION_KEYWORDS = new Set("as is const new await throw switch async sync Function".split(" "));

/** Returns the index after the annotations that start at `from`. */
export function skipAnnotations(tokens: Tokens, from: number): number {
  let index = from;
  while (tokens.getText(index) === "@" && tokens.isWord(index + 1)) {
    index = skipQualifiedName(tokens, index + 1);
    if (tokens.getText(index) === ".") index += 2;
    // After a space, `(` starts a record type.
    const isAdjacent =
      tokens.getOffset(index) === tokens.getOffset(index - 1) + tokens.getText(index - 1).length;
    if (tokens.getText(index) === "(" && isAdjacent) index = tokens.skipGroup(index);
  }
  return index;
}

/** Returns the index after the type that starts at `from`, or `from` if there is no type. */
export function skipType(tokens: Tokens, from: number): number {
  let index = from;
  if (tokens.getText(index) === "(") index = tokens.skipGroup(index);
  else if (tokens.isWord(index) && !isFunctionTypeStart(tokens, index))
    index = skipQualifiedName(tokens, index);
  if (index > from && tokens.getText(index) === "?") index++;
  while (isFunctionTypeStart(tokens, index)) {
    index = tokens.skipGroup(skipTypeArguments(tokens, index + 1));
    if (tokens.getText(index) === "?") index++;
  }
  return index;
}

export function skipTypeArguments(tokens: Tokens, index: number): number {
  return tokens.getText(index) === "<" ? tokens.skipGroup(index) : index;
}

/** Skips `async`, `async*` or `sync*`. */
export function skipAsyncMarker(tokens: Tokens, index: number): number {
  if (!/^a?sync$/.test(tokens.getText(index))) return index;
  return index + (tokens.getText(index + 1) === "*" ? 2 : 1);
}

export function isAfterDot(tokens: Tokens, index: number): boolean {
  return /^\??\.\.?$/.test(tokens.getText(index - 1));
}

/** Whether the token at `index` is the label of a named argument, a record field or a pattern field. */
export function isFieldLabel(tokens: Tokens, index: number): boolean {
  return tokens.getText(index + 1) === ":" && /^[(,]$/.test(tokens.getText(index - 1));
}

/** Returns false if the span ends in an operator, or extends into the next declaration. */
export function isCompleteExpression(tokens: Tokens, { from, to }: Span): boolean {
  let isAfterOperand = false;
  for (let index = from; index < to; index = tokens.skipGroup(index)) {
    const text = tokens.getText(index);
    if (tokens.isWord(index) && tokens.getKind(index - 1) !== "string") {
      const isKeyword = EXPRESSION_KEYWORDS.has(text);
      if (isAfterOperand && !isKeyword) return false;
      isAfterOperand = !isKeyword;
    } else isAfterOperand = tokens.getKind(index) !== "symbol" || /^[([{]$/.test(text);
  }
  const endsWithSymbol = tokens.getKind(to - 1) === "symbol";
  return to > from && (!endsWithSymbol || /^([)\]}>!?]|\+\+|--)$/.test(tokens.getText(to - 1)));
}

function skipQualifiedName(tokens: Tokens, from: number): number {
  const hasPrefix = tokens.getText(from + 1) === "." && tokens.isWord(from + 2);
  return skipTypeArguments(tokens, from + (hasPrefix ? 3 : 1));
}

function isFunctionTypeStart(tokens: Tokens, index: number): boolean {
  return tokens.getText(index) === "Function" && /^[(<]$/.test(tokens.getText(index + 1));
}
