import { explainRejection } from "../analysis/rejection.ts";
import { createPathResolver, parseDiagnostics, type Problem } from "../compiler/diagnostics.ts";
import type { Edit } from "../compiler/sources.ts";
import type { Packages } from "../sdk/packages.ts";
import type { LoadResult } from "./reloader.ts";

/** The prefix that Flutter's Linux and Xcode builds add to the compiler's messages. */
const BUILD_PREFIX = /^(ERROR|Error \(Xcode\)): /gm;

/** Another tool's error response, and the errors that it printed during the request. */
export interface ToolFailure {
  message: string;
  errorOutput?: string;
}

/** Extracts the compiler's errors from a tool's `output`, whose relative paths start at `directory`. */
export function parseCompileErrors(output: string, directory: string, packages: Packages): Problem[] {
  const lines = output.replace(BUILD_PREFIX, "").split(/\r?\n/);
  const { errors } = parseDiagnostics(lines, createPathResolver(directory, packages));
  // The lines after an error may be the tool's own.
  return errors
    .filter(({ line }) => line)
    .map((error) => ({ ...error, message: error.message.replace(/\n[^]*/, "") }));
}

export function classifyFailure(message: string, compileErrors: Problem[], edits: Edit[]): LoadResult {
  if (compileErrors.length > 0) return { outcome: "compileError", edits, problems: compileErrors };
  const notices = /^Reload rejected:?\s*([^]*)/.exec(message)?.[1];
  if (notices === undefined) return { outcome: "failed", edits, problems: [{ message }] };
  return { outcome: "rejected", edits, problems: explainRejection([notices || message], edits) };
}
