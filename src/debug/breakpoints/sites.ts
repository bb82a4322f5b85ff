import type { Sources } from "../../compiler/sources.ts";
import { getOutline } from "../../syntax/outline.ts";
import type { DebugContext } from "../context.ts";
import { mapPosition, splitLines, type Position } from "../sources/line-map.ts";
import { findRulesError, type BreakpointSite, type ClientBreakpoint } from "./breakpoint.ts";

/** Returns the positions of `breakpoint` in the loaded code, or an error message if it has none. */
export function findSites(context: DebugContext, breakpoint: ClientBreakpoint): BreakpointSite[] | string {
  const { target, rules } = breakpoint;
  const error = findRulesError(rules);
  if (error) return error;
  if ("uri" in target) return [target];
  if ("name" in target) {
    const sites = findFunctionSites(target.name.trim().replace(/\(\)$/, ""), context.program.sources);
    return sites.length > 0 ? sites : `The program has no function named ${target.name}.`;
  }
  if (!target.path.endsWith(".dart")) return `${target.path} is not a Dart file.`;
  const { path, uri, text = target.text } = context.uris.resolveScript(target.path);
  const position = mapPosition(target.text, text, findNextCodeLine(target.text, target));
  return position ? [{ path, uri, text, ...position }] : "The running program does not have this line.";
}

/** The VM rejects a breakpoint on a blank or comment line, so it is moved to the next statement. */
function findNextCodeLine(text: string, { line, column }: Position): Position {
  const followingLines = splitLines(text).slice(line - 1);
  const skippedCount = followingLines.findIndex((content) => !/^\s*(\/\/.*)?$/.test(content));
  return skippedCount > 0 ? { line: line + skippedCount } : { line, column };
}

/** `name` is a function name, a member name in any class, or `Class.member`. */
function findFunctionSites(name: string, sources: Sources): BreakpointSite[] {
  const identifier = name.slice(name.lastIndexOf(".") + 1);
  return [...sources].flatMap(([path, { uri, text }]) => {
    if (!text.includes(identifier)) return [];
    const { declarations, tokens } = getOutline(text);
    return declarations
      .flatMap((owner) => [
        ...(owner.name === name ? [owner] : []),
        ...owner.members.filter((member) => member.name === name || `${owner.name}.${member.name}` === name),
      ])
      .filter(({ kind, body }) => kind === "constructor" || (body && /function|etter|operator/.test(kind)))
      .map(({ nameIndex }) => ({ path, uri, text, ...tokens.getPosition(nameIndex) }));
  });
}
