import { TextCache } from "./text-cache.ts";

/** Formatted code starts each type on a new line, and matching this is much faster than parsing every file. */
const TYPE_HEADER =
  /^(?:(?:abstract|base|final|interface|sealed|mixin) )*(?:class|enum|mixin) (\w+)([^{;]*)/gm;
const COMMENT_OR_INNERMOST_TYPE_ARGUMENTS = /\/\/.*|<[^<>]*>/;

/** The names of the public types that a file declares, and of the mixins that it applies. */
export const typeHeaders = new TextCache(({ text }) => {
  const headers = [...text.matchAll(TYPE_HEADER)];
  return {
    publicTypes: headers.flatMap(([, name = ""]) => (name.startsWith("_") ? [] : name)),
    mixins: headers.flatMap(([, , clauses = ""]) => parseMixinNames(clauses)),
  };
});

/** The compiler also counts the interfaces of `class A = B with M`, and an `on` clause with several types. */
function parseMixinNames(clauses: string): string[] {
  const stripped = clauses.replace(COMMENT_OR_INNERMOST_TYPE_ARGUMENTS, "");
  if (stripped !== clauses) return parseMixinNames(stripped);
  const [mixinClauses = ""] = clauses.includes("=") ? [clauses] : clauses.split(/\bimplements\b/);
  return /(?<=\bwith\b)[^]*|(?<=\bon\b)[^]*,[^]*/.exec(mixinClauses)?.[0].match(/\w+/g) ?? [];
}
