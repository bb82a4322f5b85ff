import type { Directive } from "./declaration.ts";
import { skipAnnotations } from "./grammar.ts";
import type { Span, Tokens } from "./tokens.ts";

/** Parses the directive whose annotations start at `from` and whose keyword is at `index`, if any. */
export function parseDirective(tokens: Tokens, from: number, index: number): Directive | undefined {
  const kind = getDirectiveKind(tokens, index);
  if (!kind) return undefined;
  const end = tokens.findToken({ from: index, to: tokens.length }, ";");
  const asIndex = tokens.findToken({ from: index, to: end }, "as");
  return {
    kind,
    uris: parseUris(tokens, { from: index, to: end }),
    prefix: asIndex < end ? tokens.getText(asIndex + 1) : undefined,
    span: { from, to: end + 1 },
  };
}

/** Returns false if the `;` is missing, in which case `span` includes the code that follows. */
export function isCompleteDirective(tokens: Tokens, { span }: Directive): boolean {
  let index = skipAnnotations(tokens, span.from);
  while (index < span.to && tokens.getKind(index) !== "string") index++;
  while (tokens.getKind(index) === "string") index++;
  const hasValidSuffix = index >= span.to || /^(;|if|deferred|as|show|hide)$/.test(tokens.getText(index));
  return hasValidSuffix && tokens.getText(span.to - 1) === ";";
}

function getDirectiveKind(tokens: Tokens, index: number): Directive["kind"] | undefined {
  const keyword = tokens.getText(index);
  const next = tokens.getText(index + 1);
  if (keyword === "library") return next === ";" || tokens.isWord(index + 1) ? keyword : undefined;
  if (keyword === "part" && next === "of") return "partOf";
  const requiresUri = keyword === "import" || keyword === "export" || keyword === "part";
  return requiresUri && tokens.getKind(index + 1) === "string" ? keyword : undefined;
}

function parseUris(tokens: Tokens, { from, to }: Span): string[] {
  const uris: string[] = [];
  for (let index = from; index < to; index = tokens.skipGroup(index)) {
    if (tokens.getKind(index) !== "string") continue;
    const prefix = tokens.getKind(index - 1) === "string" ? uris.pop() : "";
    uris.push((prefix ?? "") + parseStringLiteral(tokens.getText(index)));
  }
  return uris;
}

function parseStringLiteral(literal: string): string {
  const content = literal.replace(/^r?('''|"""|'|")|('''|"""|'|")$/g, "");
  return literal.startsWith("r") ? content : content.replace(/\\(.)/g, "$1");
}
