import { basename } from "node:path";
import type { Packages } from "../sdk/packages.ts";
import { resolveUriPath } from "../system/file-uris.ts";

export interface Problem {
  path?: string;
  line?: number;
  column?: number;
  message: string;
}

export interface Diagnostics {
  errors: Problem[];
  warnings: Problem[];
}

type PathResolver = (name: string) => string | undefined;

const HEADING = /^(?:(.+?)(?::(\d+):(\d+))?: )?(Error|Warning|Context|Info|Internal problem): (.*)$/;
const CARETS = /^\s*\^+\s*$/;

/** Resolves file names in the diagnostics of a compiler that runs in `cwd`. Relative paths are URI-escaped. */
export function createPathResolver(cwd: string, packages: Packages): PathResolver {
  return (name) =>
    /^[a-z][a-z-]+:/.test(name)
      ? packages.resolveUri(name)
      : packages.getLocalPath(resolveUriPath(name, cwd));
}

/** `resolvePath` converts a file name in `lines`, a URI or a relative path, to an absolute path. */
export function parseDiagnostics(lines: string[], resolvePath: PathResolver): Diagnostics {
  const diagnostics: Diagnostics = { errors: [], warnings: [] };
  let problem: Problem | undefined;
  lines.forEach((text, index) => {
    // The line above the carets quotes source code, which could match `HEADING`.
    if (CARETS.test(text) || CARETS.test(lines[index + 1] ?? "")) return;
    const [, name, line, column, severity, message] = HEADING.exec(text) ?? [];
    if (message === undefined) {
      if (problem && text.trim()) problem.message += `\n${text}`;
      return;
    }
    const previous = problem;
    problem = { path: name === undefined ? undefined : resolvePath(name), message };
    if (line !== undefined) Object.assign(problem, { line: Number(line), column: Number(column) });
    if (severity === "Context" && previous) {
      // The context can be the only description of the cause, as in "Constant evaluation error:".
      previous.message += `\n${formatContext(problem)}`;
      problem = previous;
    } else if (severity === "Warning") diagnostics.warnings.push(problem);
    else if (severity !== "Context" && severity !== "Info") diagnostics.errors.push(problem);
  });
  return diagnostics;
}

function formatContext({ path, line, column, message }: Problem): string {
  const location = [path && basename(path), line, column]
    .filter((segment) => segment !== undefined)
    .join(":");
  return `${location && `${location}: `}Context: ${message}`;
}
