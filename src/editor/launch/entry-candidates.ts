import { join } from "node:path";
import { parse } from "yaml";
import { getUriDirectives } from "../../syntax/directives.ts";
import { FileCache } from "../../system/file-cache.ts";
import { resolveFileUri } from "../../system/file-uris.ts";
import { normalizePath } from "../../system/paths.ts";

/** Returns the `entryPoints` that import `file` transitively. Works without a package config. */
export function findImportingEntryPoints(file: string, entryPoints: string[], packageRoot: string): string[] {
  const fileCache = new FileCache();
  const prefix = `package:${parsePackageName(fileCache.readFile(join(packageRoot, "pubspec.yaml")))}/`;
  const libDirectory = join(packageRoot, "lib/");
  const resolveImport = (uri: string, importer: string): string | undefined =>
    uri.startsWith(prefix)
      ? resolveFileUri(uri.slice(prefix.length), libDirectory)
      : resolveFileUri(uri, importer);
  const readImports = (path: string): string[] =>
    getUriDirectives(fileCache.readFile(path) ?? "").flatMap(({ uri }) => resolveImport(uri, path) ?? []);

  const imports = new Map<string, string[]>();
  const targetPath = normalizePath(file);
  return entryPoints.filter((entryPoint) => {
    const visited = new Set([normalizePath(entryPoint)]);
    for (const path of visited) {
      if (!imports.has(path)) imports.set(path, readImports(path));
      for (const imported of imports.get(path) ?? []) visited.add(imported);
      if (visited.has(targetPath)) return true;
    }
    return false;
  });
}

function parsePackageName(pubspec = ""): string {
  const { name } = Object(parse(pubspec, { logLevel: "silent" })) as { name?: unknown };
  return String(name);
}
