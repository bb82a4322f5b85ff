import { skipAsyncMarker } from "./grammar.ts";
import type { Span, Tokens } from "./tokens.ts";

const CONTROL_KEYWORDS = new Set(["if", "for", "while", "switch", "catch"]);

/** Returns the span of each closure and local function, starting at its parameters, outermost first. */
export function findClosures(tokens: Tokens, { from, to }: Span): Span[] {
  const closures: Span[] = [];
  for (let index = from; index < to; index++) {
    if (tokens.getText(index) !== "(" || CONTROL_KEYWORDS.has(tokens.getText(index - 1))) continue;
    const body = skipAsyncMarker(tokens, tokens.skipGroup(index));
    if (body >= to) continue;
    if (tokens.getText(body) === "{") closures.push({ from: index, to: tokens.skipGroup(body) });
    else if (tokens.getText(body) === "=>")
      closures.push({ from: index, to: tokens.findToken({ from: body, to }, ",", ";", ")", "]", "}") });
  }
  return closures;
}
