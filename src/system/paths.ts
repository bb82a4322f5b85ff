import { existsSync, realpathSync } from "node:fs";
import nodePath, { dirname, join } from "node:path";

/** Returns the absolute path in Dart's form, with an uppercase drive letter. Editors use lowercase. */
export function normalizePath(path: string, platform = nodePath): string {
  return platform.resolve(path).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** Returns a key that is equal for all names that a case-insensitive file system may treat as one. */
export function foldFileName(name: string): string {
  return name.normalize("NFD").toUpperCase();
}

/** Resolves symlinks, short names and letter case, so that all paths to one file are equal. */
export function getCanonicalPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : normalizePath(path);
}

/** Yields `directory` and then each ancestor, up to the root. */
export function* listAncestorDirectories(directory: string): Generator<string> {
  for (let current = directory; ; current = dirname(current)) {
    yield current;
    if (dirname(current) === current) return;
  }
}

export function findNearestFile(directory: string, name: string): string | undefined {
  return [...listAncestorDirectories(directory)].map((current) => join(current, name)).find(existsSync);
}

export function containsPath(directory: string, path: string, platform = nodePath): boolean {
  const relative = platform.relative(directory, path);
  return relative.split(platform.sep)[0] !== ".." && !platform.isAbsolute(relative);
}
