import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { findPackageRoot, PACKAGE_CONFIG, Packages } from "../../sdk/packages.ts";
import { mapToLocalPath, type PathMapping } from "../../sdk/path-mapping.ts";
import { parseForeignPath, resolveFileUri } from "../../system/file-uris.ts";
import { findNearestFile, listAncestorDirectories } from "../../system/paths.ts";
import type { ProgramOptions } from "../options.ts";

/** Finds the local copy of the program whose root library is `rootUri`. `entry` is undefined if there is none. */
export function locateProgram(
  rootUri: string,
  { program, cwd, localRoot, remoteRoot }: ProgramOptions,
  packageConfig?: string,
): { entry: string | undefined; packages: Packages } {
  const directory = localRoot ?? cwd;
  const loadPackages = (startPath: string, mapping?: PathMapping): Packages =>
    Packages.loadConfig(packageConfig ?? findNearestFile(startPath, PACKAGE_CONFIG), mapping);
  const explicit = remoteRoot
    ? { localRoot: directory, remoteRoot: parseForeignPath(remoteRoot) }
    : undefined;
  const remotePath = rootUri.startsWith("file:") ? resolveFileUri(rootUri) : undefined;
  let candidates = [loadPackages(program || directory).resolveUri(rootUri)];
  if (remotePath && explicit) candidates = [mapToLocalPath(explicit, remotePath)];
  else if (remotePath)
    candidates = [localRoot ? undefined : remotePath, ...joinSuffixes(directory, remotePath)];
  const entry = program || candidates.find((path) => path && existsSync(path));
  if (!entry) return { entry, packages: loadPackages(directory, explicit) };
  const mapping =
    explicit ?? (remotePath && remotePath !== entry ? inferMapping(entry, remotePath) : undefined);
  return { entry, packages: loadPackages(dirname(entry), mapping) };
}

/** Joins `directory` with each suffix of `path`, the longest first. */
function joinSuffixes(directory: string, path: string): string[] {
  const ancestors = [...listAncestorDirectories(dirname(path))].reverse();
  return ancestors.map((ancestor) => join(directory, relative(ancestor, path)));
}

/** Removes the common suffix of both paths, up to the root of the local package. */
function inferMapping(entry: string, remotePath: string): PathMapping | undefined {
  const packageRoot = findPackageRoot(entry);
  let [localRoot, remoteRoot] = [entry, remotePath];
  while (localRoot !== packageRoot && basename(localRoot) === basename(remoteRoot))
    [localRoot, remoteRoot] = [dirname(localRoot), dirname(remoteRoot)];
  return localRoot === entry ? undefined : { localRoot, remoteRoot };
}
