import { findClosures } from "./closures.ts";
import type { Declaration, Outline } from "./declaration.ts";
import { isAfterDot, isFieldLabel, skipTypeArguments } from "./grammar.ts";
import type { Tokens } from "./tokens.ts";

const BEFORE_EXPRESSION = /^(return|yield|await|throw|const|new|case|in|else|when|do)$/;

/** The name by which code refers to a declaration. Only a static member or a named constructor has an `owner`. */
export interface SymbolName {
  identifier: string;
  owner?: string;
  /** Whether it is an instance member, which can have any receiver. */
  isMember?: boolean;
}

export interface Reference {
  tokenIndex: number;
  /** The import prefix that qualifies the name. */
  prefix?: string;
  /** Whether an argument list follows. */
  isCall: boolean;
  /** Whether it is outside closures and the header, and so is evaluated when the declaration executes. */
  isDirect: boolean;
  /** Whether a local variable or a member with the same name may shadow the declaration. */
  isAmbiguous: boolean;
}

/** Returns the possible references to `name` in `declaration`. Names are matched by text, not resolved. */
export function findReferences(
  { outline, owner, declaration }: { outline: Outline; owner?: Declaration; declaration: Declaration },
  name: SymbolName,
  prefixes: string[],
): Reference[] {
  const { tokens } = outline;
  const { span, header, nameIndex } = declaration;
  const occurrences: number[] = [];
  for (let index = span.from; index < span.to; index++)
    if (tokens.getText(index) === name.identifier && index !== nameIndex) occurrences.push(index);
  if (occurrences.length === 0) return [];
  const closures = findClosures(tokens, { from: header.to, to: span.to });
  const isInOwner = name.owner !== undefined && owner?.name === name.owner;
  const hasSameName = (member: Declaration): boolean =>
    member.name === name.identifier && member.kind !== "constructor";
  const isLocal = occurrences.some((index) => isDeclarationName(tokens, index));
  const isShadowed = isLocal || (!isInOwner && (owner?.members.some(hasSameName) ?? false));

  return occurrences.flatMap((index) => {
    if (isFieldLabel(tokens, index)) return [];
    const isUnqualified = !isAfterDot(tokens, index);
    const reference = {
      tokenIndex: index,
      isCall: tokens.getText(skipTypeArguments(tokens, index + 1)) === "(",
      isDirect: index >= header.to && !closures.some(({ from, to }) => from <= index && index < to),
    };
    if (name.isMember)
      return isUnqualified && (isLocal || !owner) ? [] : { ...reference, isAmbiguous: false };
    const start = name.owner === undefined || isUnqualified ? index : index - 2;
    if (name.owner !== undefined && (isUnqualified ? !isInOwner : tokens.getText(start) !== name.owner))
      return [];
    const prefix = isAfterDot(tokens, start) ? tokens.getText(start - 2) : undefined;
    if (prefix !== undefined && !prefixes.includes(prefix)) return [];
    return { ...reference, prefix, isAmbiguous: isUnqualified && isShadowed };
  });
}

/** Whether the token at `index` is a lowercase name that follows a type, `var` or `final`. */
function isDeclarationName(tokens: Tokens, index: number): boolean {
  if (/^_*[A-Z]/.test(tokens.getText(index))) return false;
  const isNullable = tokens.getText(index - 1) === "?" && /^[=;,)]$/.test(tokens.getText(index + 1));
  const typeEnd = index - (isNullable ? 2 : 1);
  const previous = tokens.getText(typeEnd);
  if (previous === ">") return tokens.getMatchingIndex(typeEnd) < typeEnd;
  return tokens.isWord(typeEnd) && (!BEFORE_EXPRESSION.test(previous) || tokens.getText(index + 1) === "=");
}
