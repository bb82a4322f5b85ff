import type { Directive, Outline } from "./declaration.ts";
import { skipAnnotations } from "./grammar.ts";
import { isCompleteDirective, parseDirective } from "./parse-directive.ts";
import { parseMember, type ParseResult } from "./parse-member.ts";
import { appendResult, parseType } from "./parse-type.ts";
import { TextCache, type TextFile } from "./text-cache.ts";
import { tokenize } from "./tokenize.ts";

/** An outline takes about 20 bytes per character, and one search can parse the whole program. */
const MAX_CACHED_CHARACTERS = 200_000;
const MAX_OVERFLOW_COUNT = 8;
const LANGUAGE_VERSION = /^[ \t\uFEFF]*\/\/ *@dart *= *(\d+\.\d+)/m;
const DIRECTIVE_START =
  /\b(?:import|export|part(?:\s+of)?)\s*(?:r?['"]|\/[/*])|\bpart\s+of\s+[\w$.]+\s*(?=[;/])/g;

let cachedCharacters = 0;
const finalizer = new FinalizationRegistry<number>((length) => (cachedCharacters -= length));
/** The texts parsed last while the cache was full. LRU eviction would move a whole scan into V8's old space. */
const overflowTexts: string[] = [];

const outlines: TextCache<Outline> = new TextCache(({ text }) => {
  const outline = parseOutline(text);
  if (cachedCharacters + text.length <= MAX_CACHED_CHARACTERS) {
    cachedCharacters += text.length;
    finalizer.register(outline, text.length);
  } else if (overflowTexts.push(text) > MAX_OVERFLOW_COUNT) outlines.delete(overflowTexts.shift() ?? "");
  return outline;
});

/** Returns the tokens, directives and declarations of `source`, as far as it can be parsed. */
export function getOutline(source: string | TextFile): Outline {
  return outlines.get(source);
}

/** Returns an outline with every directive of `file` except `library`. It may omit the declarations. */
export function getDirectiveOutline(file: TextFile): Outline {
  if (outlines.peekEntry(file)) return getOutline(file);
  const { text } = file;
  const last = [...text.matchAll(DIRECTIVE_START)].at(-1);
  const prefix = parseOutline(last ? text.slice(0, text.indexOf(";", last.index) + 1 || undefined) : "");
  // The prefix is incomplete if its final `;` is inside a comment or a string.
  return prefix.isComplete ? prefix : getOutline(file);
}

function parseOutline(text: string): Outline {
  const tokens = tokenize(text);
  const directives: Directive[] = [];
  const result: ParseResult = { declarations: [], end: 0, isComplete: tokens.isBalanced };
  while (result.end < tokens.length) {
    const span = { from: result.end, to: tokens.length };
    const index = skipAnnotations(tokens, span.from);
    const directive = parseDirective(tokens, span.from, index);
    if (directive) {
      directives.push(directive);
      result.end = directive.span.to;
      result.isComplete &&= isCompleteDirective(tokens, directive);
    } else appendResult(result, parseType(tokens, span.from, index) ?? parseMember(tokens, span));
  }
  const languageVersion = LANGUAGE_VERSION.exec(text.slice(0, tokens.getOffset(0)))?.[1];
  const { declarations, isComplete } = result;
  return { tokens, languageVersion, directives, declarations, isComplete };
}
