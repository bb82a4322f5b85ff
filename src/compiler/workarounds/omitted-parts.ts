import { canHaveDirective } from "../../syntax/directives.ts";
import { getOutline } from "../../syntax/outline.ts";
import { resolveParts } from "../../syntax/program-index.ts";
import type { Packages } from "../../sdk/packages.ts";
import type { ReadText, SourceFile, Sources } from "../sources.ts";

/**
 * Returns the parts of the libraries in `sources` that it lacks. A kernel's source table omits a part that has no
 * declarations. If `readText` returns such a text, it is equivalent to the one that was compiled. Otherwise the file
 * has changed since, and gets a bare `part of` directive, so that it is compiled again.
 */
export function findOmittedParts(sources: Sources, packages: Packages, readText: ReadText): Sources {
  const parts = new Map<string, SourceFile>();
  for (const [libraryPath, library] of sources) {
    if (!canHaveDirective(library, "part")) continue;
    const isEmptyPart = (path: string, text: string): boolean => {
      const { declarations, directives, isComplete, languageVersion } = getOutline(text);
      if (!isComplete || declarations.length > 0 || directives.length !== 1) return false;
      const isOwner = (uri: string): boolean => packages.resolveUri(uri, path) === libraryPath;
      const hasOwner = directives.every(({ kind, uris }) => kind === "partOf" && uris.every(isOwner));
      return hasOwner && languageVersion === getOutline(library).languageVersion;
    };
    for (const path of resolveParts(libraryPath, library, packages)) {
      if (sources.has(path)) continue;
      const currentText = readText(path) ?? "";
      const text = isEmptyPart(path, currentText) ? currentText : createEmptyPart(library);
      parts.set(path, { uri: packages.getUri(path), text, libraryPath });
    }
  }
  return parts;
}

/** Returns the omitted parts that a version still has after `delta`. The compiler may not list them as its files. */
export function findRetainedParts(base: Sources, delta: Sources, libraries: Sources): Sources {
  const isRetained = ([path, { libraryPath }]: [string, SourceFile]): boolean =>
    libraryPath !== undefined &&
    libraries.has(libraryPath) &&
    !libraries.has(path) &&
    (delta.has(path) || !delta.has(libraryPath));
  return new Map([...base.entries().filter(isRetained), ...delta.entries().filter(isRetained)]);
}

function createEmptyPart(library: SourceFile): string {
  const { languageVersion } = getOutline(library);
  return `${languageVersion ? `// @dart=${languageVersion}\n` : ""}part of r"${library.uri}";\n`;
}
