import type { Problem } from "../compiler/diagnostics.ts";
import type { Edit } from "../compiler/sources.ts";
import { isType, type Declaration } from "../syntax/declaration.ts";
import { findType } from "../syntax/lookup.ts";
import { getOutline } from "../syntax/outline.ts";
import type { Tokens } from "../syntax/tokens.ts";

const CAUSES: [notice: RegExp, cause: string][] = [
  [/^Class cannot be redefined to be an? enum/, "was a class and is now an enum"],
  [/^Enum class cannot be redefined/, "was an enum and is now a class"],
  [/^Const class cannot become non-const/, "no longer has a const constructor"],
  [
    /^Const class cannot remove fields/,
    "is a const class, and a field of it was removed, renamed or moved (add new ones last)",
  ],
  [/^Number of native fields changed/, "has a different number of native fields"],
];
const SUPERCLASS_CAUSE = "has a new superclass or mixin, which changes the type parameters that it inherits";

/** Converts the VM's rejection `notices` to problems with a class and a location. An unknown notice is unchanged. */
export function explainRejection(notices: string[], edits: Edit[]): Problem[] {
  return notices.flatMap((notice) => {
    const [, libraryUri, className] = /Library:'(.*)' Class: ([^\s@]+)/.exec(notice) ?? [];
    const cause = CAUSES.find(([pattern]) => pattern.test(notice))?.[1];
    if (className && cause) {
      // The notice names the library, but the class may be declared in one of its parts.
      const matches = edits.filter(({ after }) => findType(after, className));
      return createProblem(className, cause, matches.find(({ uri }) => uri === libraryUri) ?? matches[0]);
    }
    const problems = notice.includes("type parameters") ? findTypeParameterProblems(edits) : [];
    return problems.length > 0 ? problems : { message: notice };
  });
}

function createProblem(className: string, cause: string, edit: Edit | undefined): Problem {
  const message = `${className} ${cause}. The VM cannot change that while the program runs: restart, or undo the edit.`;
  return { ...(edit && { path: edit.path, ...findType(edit.after, className) }), message };
}

/** The VM counts the type parameters of a class and of its superclasses, and its notice names no class. */
function findTypeParameterProblems(edits: Edit[]): Problem[] {
  const declared: Problem[] = [];
  const inherited: Problem[] = [];
  for (const edit of edits) {
    const [before, after] = [getOutline(edit.before), getOutline(edit.after)];
    for (const type of after.declarations.filter(isType)) {
      const oldType = before.declarations.find((other) => isType(other) && other.name === type.name);
      if (!oldType) continue;
      const oldCount = countTypeParameters(before.tokens, oldType);
      const newCount = countTypeParameters(after.tokens, type);
      const cause = `changed its number of type parameters from ${oldCount} to ${newCount}`;
      if (oldCount !== newCount) declared.push(createProblem(type.name, cause, edit));
      else if (getSuperclassClauses(before.tokens, oldType) !== getSuperclassClauses(after.tokens, type))
        inherited.push(createProblem(type.name, SUPERCLASS_CAUSE, edit));
    }
  }
  return declared.length > 0 ? declared : inherited;
}

function countTypeParameters(tokens: Tokens, { nameIndex }: Declaration): number {
  if (tokens.getText(nameIndex + 1) !== "<") return 0;
  const to = tokens.getMatchingIndex(nameIndex + 1);
  let count = 0;
  for (let index = nameIndex + 1; index < to; index = tokens.findToken({ from: index + 1, to }, ",")) count++;
  return count;
}

function getSuperclassClauses(tokens: Tokens, { nameIndex, header }: Declaration): string {
  const clauses = { from: nameIndex + 1, to: header.to };
  const from = tokens.findToken(clauses, "extends", "with", "=");
  return tokens.normalizeSpan({ from, to: tokens.findToken(clauses, "implements") });
}
