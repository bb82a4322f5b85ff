import { getDirectiveOutline } from "../syntax/outline.ts";
import { findTransitive } from "../syntax/program-index.ts";
import { isWellFormed } from "../syntax/well-formed.ts";
import { runTool } from "../system/processes.ts";
import type { CompileSpec } from "./compiler-session.ts";
import type { Problem } from "./diagnostics.ts";
import type { ReadText, SourceChanges } from "./sources.ts";

/** A change to more files than this is unlikely to be a typing error, and is not worth an extra parse. */
const MAX_FILE_COUNT = 4;
const PARSE_ERROR = /^line (\d+), column (\d+) of .*?\.dart: (.*)$/gm;

/**
 * Runs the SDK's parser on each saved file in `changes` with an unclosed bracket or an incomplete declaration.
 * The compiler would first rebuild all of its importers, and their errors would then obscure the cause.
 */
export async function findSyntaxErrors(
  spec: CompileSpec,
  changes: SourceChanges,
  readText: ReadText,
): Promise<Problem[]> {
  if (changes.size > MAX_FILE_COUNT) return [];
  const candidates = [...changes.keys()].filter((path) => !isWellFormed(changes.get(path) ?? ""));
  if (candidates.length === 0) return [];
  const programFiles = findReachableFiles(spec, readText);
  const malformed = candidates.filter((path) => programFiles.has(path));
  const experiments = spec.flags.filter((flag) => flag.startsWith("--enable-experiment="));
  const results = malformed.map(async (path): Promise<Problem[]> => {
    const args = ["--suppress-analytics", "format", "--output=none", ...experiments, path];
    const { output } = await runTool({ executable: spec.sdk.dart, args });
    // The parser reports the unmatched bracket first, but the earliest position is closer to the cause.
    return [...output.matchAll(PARSE_ERROR)]
      .map(([, line, column, message = ""]) => ({
        path,
        line: Number(line),
        column: Number(column),
        message,
      }))
      .sort((a, b) => a.line - b.line || a.column - b.column);
  });
  return (await Promise.all(results)).flat();
}

/** Returns the files that are certainly in the program. Only the compiler can resolve a conditional directive. */
function findReachableFiles({ entry, packages }: CompileSpec, readText: ReadText): Set<string> {
  const resolveDirectives = (path: string): string[] =>
    getDirectiveOutline({ text: readText(path) ?? "" })
      .directives.filter(({ kind, uris }) => kind !== "partOf" && uris.length === 1)
      .flatMap(({ uris: [uri = ""] }) => packages.resolveUri(uri, path) ?? []);
  return new Set([entry, ...findTransitive([entry], resolveDirectives)]);
}
