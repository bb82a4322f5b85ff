import type { Sources } from "../compiler/sources.ts";
import { getCanonicalPath, normalizePath } from "../system/paths.ts";

/** An editor may name a source file through a symlink, or in another letter case. The result maps it to its key. */
export function createSourcePathFinder(getSources: () => Sources): (path: string) => string | undefined {
  const canonicalPaths = new Map<string, string>();
  return (path) => {
    const sources = getSources();
    if (sources.has(normalizePath(path))) return normalizePath(path);
    const canonicalPath = getCanonicalPath(path);
    return sources.keys().find((candidate) => {
      if (!canonicalPaths.has(candidate)) canonicalPaths.set(candidate, getCanonicalPath(candidate));
      return canonicalPaths.get(candidate) === canonicalPath;
    });
  };
}
