import type { Declaration, DeclarationKind } from "./declaration.ts";
import { skipAnnotations, skipType, skipTypeArguments } from "./grammar.ts";
import { parseMember, type ParseResult } from "./parse-member.ts";
import type { Span, Tokens } from "./tokens.ts";

const CLASS_MODIFIERS = new Set("abstract base final interface sealed mixin".split(" "));
const MAX_MODIFIER_COUNT = 3;
const CLAUSES = new Set("extends with implements on , =".split(" "));

type TypeKeyword = Pick<Declaration, "kind" | "nameIndex">;

/** Parses the class, mixin, enum, extension or typedef whose first keyword is at `index`, if any. */
export function parseType(tokens: Tokens, from: number, index: number): ParseResult | undefined {
  const modifiers: string[] = [];
  while (modifiers.length < MAX_MODIFIER_COUNT && isClassModifier(tokens, index))
    modifiers.push(tokens.getText(index++));
  const keyword = parseTypeKeyword(tokens, index);
  if (!keyword) return undefined;

  const { kind, nameIndex } = keyword;
  if (tokens.getText(nameIndex - 1) === "const") modifiers.push("const");
  const isNamed = kind !== "extension" || !/^(on|<)$/.test(tokens.getText(nameIndex));
  const name = isNamed ? tokens.getText(nameIndex) : "";
  const headerEnd = parseClauses(tokens, isNamed ? nameIndex + 1 : nameIndex).end;
  const isTerminated = /^[{;]$/.test(tokens.getText(headerEnd));
  const end = isTerminated ? tokens.skipGroup(headerEnd) : headerEnd;
  const body = parseMembers(tokens, { from: headerEnd + 1, to: end - 1 }, kind, name);
  const declaration: Declaration = {
    kind,
    name,
    nameIndex,
    modifiers,
    hasType: false,
    span: { from, to: end },
    header: { from, to: headerEnd },
    members: body.declarations,
  };
  const isComplete = isTerminated && body.isComplete && (!isNamed || tokens.isWord(nameIndex));
  return { declarations: [declaration], end, isComplete };
}

function isClassModifier(tokens: Tokens, index: number): boolean {
  const next = tokens.getText(index + 1);
  return CLASS_MODIFIERS.has(tokens.getText(index)) && (next === "class" || CLASS_MODIFIERS.has(next));
}

function parseTypeKeyword(tokens: Tokens, index: number): TypeKeyword | undefined {
  const keyword = tokens.getText(index);
  const skipKeyword = (from: number): number => from + (tokens.getText(from + 1) === "const" ? 2 : 1);
  if (keyword === "class" || keyword === "enum") return { kind: keyword, nameIndex: skipKeyword(index) };
  if (keyword === "mixin" && tokens.isWord(index + 1)) return { kind: keyword, nameIndex: index + 1 };
  if (keyword === "typedef") {
    const afterType = skipType(tokens, index + 1);
    return { kind: keyword, nameIndex: tokens.isWord(afterType) ? afterType : index + 1 };
  }
  if (keyword !== "extension" || tokens.getText(index + 1) === "(") return undefined;
  return tokens.getText(index + 1) === "type" && tokens.getText(index + 2) !== "on"
    ? { kind: "extensionType", nameIndex: skipKeyword(index + 1) }
    : { kind: "extension", nameIndex: index + 1 };
}

/** Returns the names without import prefixes and type arguments. */
export function getSupertypeNames(tokens: Tokens, { nameIndex }: Declaration): string[] {
  return parseClauses(tokens, nameIndex + 1).supertypes;
}

/** Parses the type parameters, the primary constructor and the supertype clauses. */
function parseClauses(tokens: Tokens, from: number): { supertypes: string[]; end: number } {
  const supertypes: string[] = [];
  let index = skipArguments(tokens, from);
  while (CLAUSES.has(tokens.getText(index))) {
    const end = skipType(tokens, index + 1);
    if (end === index + 1) break;
    supertypes.push(tokens.getText(tokens.getText(index + 2) === "." ? index + 3 : index + 1));
    index = end;
  }
  return { supertypes, end: index };
}

/** Skips `<T>.name(…)`, in which each part is optional. */
function skipArguments(tokens: Tokens, from: number): number {
  let index = skipTypeArguments(tokens, from);
  if (tokens.getText(index) === ".") index += 2;
  return tokens.getText(index) === "(" ? tokens.skipGroup(index) : index;
}

function parseMembers(tokens: Tokens, span: Span, kind: DeclarationKind, owner: string): ParseResult {
  const result: ParseResult = { declarations: [], end: span.from, isComplete: true };
  if (kind === "enum") parseEnumValues(tokens, span.to, result);
  while (result.end < span.to)
    appendResult(result, parseMember(tokens, { from: result.end, to: span.to }, owner));
  return result;
}

function parseEnumValues(tokens: Tokens, to: number, result: ParseResult): void {
  while (result.end < to && tokens.getText(result.end) !== ";") {
    const nameIndex = skipAnnotations(tokens, result.end);
    const span = { from: result.end, to: skipArguments(tokens, nameIndex + 1) };
    result.declarations.push({
      kind: "enumValue",
      name: tokens.getText(nameIndex),
      nameIndex,
      modifiers: ["static", "const"],
      hasType: true,
      span,
      header: span,
      members: [],
    });
    result.isComplete &&= tokens.isWord(nameIndex) && /^[,;}]$/.test(tokens.getText(span.to));
    result.end = tokens.getText(span.to) === "," ? span.to + 1 : span.to;
  }
  result.end++;
}

export function appendResult(result: ParseResult, next: ParseResult): void {
  for (const declaration of next.declarations) result.declarations.push(declaration);
  result.end = next.end;
  result.isComplete &&= next.isComplete;
}
