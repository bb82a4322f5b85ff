import type { Span, Tokens } from "./tokens.ts";

interface TokenRange {
  tokens: Tokens;
  span: Span;
}

/** Detects renamed local variables while two versions of a span are compared token by token. */
export class LocalRenames {
  /** Keyed by old name. `scopeEnd` is a token index in `newCode`. */
  private readonly renames = new Map<string, { name: string; scopeEnd: number }>();
  private readonly oldCode: TokenRange;
  private readonly newCode: TokenRange;

  constructor(oldCode: TokenRange, newCode: TokenRange) {
    this.oldCode = oldCode;
    this.newCode = newCode;
  }

  /** Whether the token at `index` is a rename of `oldName`. All preceding tokens must be equivalent. */
  isRename(oldName: string, index: number): boolean {
    const { tokens, span } = this.newCode;
    const name = tokens.getText(index);
    const block = findDeclaringBlock(tokens, index);
    // If either name occurs in the other version, a reference may resolve differently.
    if (
      block !== undefined &&
      !tokens.slice(span).includes(oldName) &&
      !this.oldCode.tokens.slice(this.oldCode.span).includes(name)
    ) {
      if ([...this.renames].some(([other, rename]) => other !== oldName && rename.name === name))
        return false;
      if (!this.renames.has(oldName))
        this.renames.set(oldName, { name, scopeEnd: tokens.getMatchingIndex(block) });
    }
    const rename = this.renames.get(oldName);
    return rename?.name === name && index < rename.scopeEnd && canBeVariable(tokens, index);
  }
}

/** Returns the index of the enclosing `{` if `index` is the name in `final name =` or `var name =`. */
function findDeclaringBlock(tokens: Tokens, index: number): number | undefined {
  const keyword = [index - 1, index - 2].find((i) => /^(final|var)$/.test(tokens.getText(i)));
  if (keyword === undefined || !tokens.isWord(index - 1) || tokens.getText(index + 1) !== "=")
    return undefined;
  let opener = keyword - 1;
  if (!/^[{};]$/.test(tokens.getText(opener))) return undefined;
  while (opener >= 0 && tokens.getMatchingIndex(opener) <= opener)
    opener = tokens.getMatchingIndex(opener) - 1;
  return tokens.getText(opener) === "{" && tokens.getText(index) !== "_" ? opener : undefined;
}

/** Returns false for a member, a symbol, a label or a pattern field. */
function canBeVariable(tokens: Tokens, index: number): boolean {
  const [previous, next] = [tokens.getText(index - 1), tokens.getText(index + 1)];
  if (/^(\??\.\.?|#)$/.test(previous) || (next === ":" && previous !== "?")) return false;
  if (previous === ":") return !/^[(,]$/.test(tokens.getText(index - 2));
  return next === "=" || !/^[),]$/.test(next) || !(tokens.isWord(index - 1) || /^[>?)]$/.test(previous));
}
