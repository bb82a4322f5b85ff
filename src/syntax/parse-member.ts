import type { Declaration, DeclarationKind } from "./declaration.ts";
import {
  isCompleteExpression,
  skipAnnotations,
  skipAsyncMarker,
  skipType,
  skipTypeArguments,
} from "./grammar.ts";
import type { Span, Tokens } from "./tokens.ts";

const MODIFIERS = new Set("abstract const covariant external factory final late static var".split(" "));
/** One of these in the position of a name or a type starts syntax that this parser does not know. */
const RESERVED_WORDS = new Set(
  "assert break case catch class const continue default do else enum extends false final finally for if in is new null rethrow return super switch this throw true try var while with".split(
    " ",
  ),
);

export interface ParseResult {
  declarations: Declaration[];
  /** The token index at which the next declaration starts. */
  end: number;
  isComplete: boolean;
}

type ParsedName = Pick<Declaration, "kind" | "name" | "nameIndex"> & { end: number };

/** Parses the function, constructor or variables at `from`. `owner` is the name of the enclosing type. */
export function parseMember(tokens: Tokens, { from, to }: Span, owner?: string): ParseResult {
  let index = skipAnnotations(tokens, from);
  const modifiers: string[] = [];
  while (MODIFIERS.has(tokens.getText(index)) && isNameStart(tokens, index + 1))
    modifiers.push(tokens.getText(index++));

  const constructorName = owner ? parseConstructorName(tokens, index, modifiers, owner) : undefined;
  const afterType = constructorName ? index : skipType(tokens, index);
  const firstWord = tokens.getText(index);
  const hasType = afterType > index && !getAccessorKind(tokens, index) && isNameAfterType(tokens, afterType);
  if (hasType) index = afterType;
  if (!tokens.isWord(index)) return { declarations: [], end: Math.max(index, from + 1), isComplete: false };

  const { kind, name, nameIndex, end } =
    constructorName ?? parseName(tokens, index, hasType ? undefined : owner);
  const header = { from, to: end };
  const span = { ...header };
  const declaration = { kind, name, nameIndex, modifiers, hasType, header, span, members: [] };
  const result = (kind === "variable" ? parseVariables : parseFunction)(tokens, declaration, to);
  if (kind === "constructor") return result;
  const hasConstructorSyntax =
    modifiers.includes("factory") ||
    name.includes(".") ||
    (kind !== "variable" && (modifiers.includes("const") || "initializer" in declaration));
  result.isComplete &&= !hasConstructorSyntax && !RESERVED_WORDS.has(firstWord) && !RESERVED_WORDS.has(name);
  return result;
}

/**
 * Parses a constructor that omits the name of its type: `new`, `new name`, `factory`, `factory name`, or `this`,
 * which starts the body of a primary constructor.
 */
function parseConstructorName(
  tokens: Tokens,
  index: number,
  modifiers: string[],
  owner: string,
): ParsedName | undefined {
  const word = tokens.getText(index);
  if (word === "this") return { kind: "constructor", name: owner, nameIndex: index, end: index + 1 };
  const nameIndex = word === "new" && tokens.isWord(index + 1) ? index + 1 : index;
  if (tokens.getText(nameIndex + 1) !== "(") return undefined;
  const isNamed = nameIndex > index || (modifiers.includes("factory") && word !== owner);
  if (!isNamed && word !== "new" && word !== "factory") return undefined;
  if (!isNamed && word === "factory") modifiers.push(word);
  const name = isNamed ? `${owner}.${tokens.getText(nameIndex)}` : owner;
  return { kind: "constructor", name, nameIndex, end: tokens.skipGroup(nameIndex + 1) };
}

/** Distinguishes the modifier in `late (int, int) pair` from the name in `late() {}`. */
function isNameStart(tokens: Tokens, index: number): boolean {
  return tokens.getText(index) === "("
    ? isNameAfterType(tokens, skipType(tokens, index))
    : tokens.isWord(index);
}

function isNameAfterType(tokens: Tokens, index: number): boolean {
  const isAsyncMarker =
    /^a?sync$/.test(tokens.getText(index)) && /^(\{|=>|\*)$/.test(tokens.getText(index + 1));
  return tokens.isWord(index) && !(isAsyncMarker && tokens.getText(index - 1) === ")");
}

function getAccessorKind(tokens: Tokens, index: number): DeclarationKind | undefined {
  const word = tokens.getText(index);
  if (word === "get" && tokens.isWord(index + 1)) return "getter";
  if (word === "set" && tokens.isWord(index + 1)) return "setter";
  const isOperator = word === "operator" && /^([-+*/%~&|^<>[]|==)/.test(tokens.getText(index + 1));
  return isOperator ? "operator" : undefined;
}

/** `end` in the result is the index after the parameters. */
function parseName(tokens: Tokens, index: number, owner: string | undefined): ParsedName {
  const accessor = getAccessorKind(tokens, index);
  const nameIndex = accessor ? index + 1 : index;
  let end = nameIndex + 1;
  if (accessor === "operator") while (/^[>=\]]$/.test(tokens.getText(end))) end++;
  else if (tokens.getText(end) === ".") end += 2;
  const name = tokens.slice({ from: nameIndex, to: end }).join("");
  const parameters = skipTypeArguments(tokens, end);
  if (tokens.getText(parameters) !== "(") return { kind: accessor ?? "variable", name, nameIndex, end };
  const kind = accessor ?? (tokens.getText(index) === owner ? "constructor" : "function");
  return { kind, name, nameIndex, end: tokens.skipGroup(parameters) };
}

function parseVariables(tokens: Tokens, first: Declaration, to: number): ParseResult {
  const declarations: Declaration[] = [];
  let isComplete = first.hasType || first.modifiers.length > 0;
  for (let variable = first; ;) {
    declarations.push(variable);
    let index = variable.span.to;
    if (tokens.getText(index) === "=") {
      variable.initializer = { from: index + 1, to: tokens.findToken({ from: index, to }, ",", ";") };
      isComplete &&= isCompleteExpression(tokens, variable.initializer);
      index = variable.span.to = variable.initializer.to;
    }
    if (tokens.getText(index) === ";") return { declarations, end: index + 1, isComplete };
    const nameIndex = index + 1;
    if (tokens.getText(index) !== "," || !tokens.isWord(nameIndex))
      return { declarations, end: index, isComplete: false };
    const span = { from: nameIndex, to: nameIndex + 1 };
    variable = { ...first, name: tokens.getText(nameIndex), nameIndex, span, initializer: undefined };
  }
}

function parseFunction(tokens: Tokens, declaration: Declaration, to: number): ParseResult {
  let index = declaration.header.to;
  if (tokens.getText(index) === ":" || tokens.getText(index) === "=") {
    declaration.initializer = { from: index + 1, to: findInitializerEnd(tokens, { from: index, to }) };
    index = declaration.initializer.to;
  }
  const from = index;
  index = skipAsyncMarker(tokens, index);
  let isComplete = true;
  if (tokens.getText(index) === "=>") {
    const expression = { from: index + 1, to: tokens.findToken({ from: index, to }, ";") };
    isComplete = isCompleteExpression(tokens, expression);
    index = expression.to;
  }
  const terminator = tokens.getText(index);
  if (terminator === "{" || terminator === ";") index = tokens.skipGroup(index);
  else isComplete = false;
  if (index > from && tokens.getText(from) !== ";") declaration.body = { from, to: index };
  declaration.span.to = index;
  return { declarations: [declaration], end: index, isComplete };
}

/** A `{…}` in an initializer list is a literal if the expression continues after it, and otherwise the body. */
function findInitializerEnd(tokens: Tokens, { from, to }: Span): number {
  for (let index = from; ; index = tokens.skipGroup(index)) {
    index = tokens.findToken({ from: index, to }, "{", ";");
    if (index >= to || tokens.getText(index) === ";") return index;
    const next = tokens.skipGroup(index);
    const continuation = tokens.isWord(next) ? /^(as|is)$/ : /^[^}@(]/;
    if (!continuation.test(tokens.getText(next))) return index;
  }
}
