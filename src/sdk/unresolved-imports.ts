import { existsSync } from "node:fs";
import { getUriDirectives } from "../syntax/directives.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import type { Packages } from "./packages.ts";
import { findPubspec, readDeclaredNames } from "./pubspec.ts";

/** An import or export of a package that the package config does not provide. */
export interface UnresolvedImport {
  path: string;
  line: number;
  packageName: string;
  /** The pubspec of the importing file. */
  pubspec: string | undefined;
  /** `pub get` can provide the package, or else reports why `pubspec` is malformed. */
  needsPubGet: boolean;
}

/** A package whose directory is missing, as after `dart pub cache clean`, is unresolved too. */
export function isPackageResolved({ all }: Packages, packageName: string): boolean {
  return all.some(({ name, root }) => name === packageName && existsSync(root));
}

export function findUnresolvedImports(
  paths: Iterable<string>,
  packages: Packages,
  snapshot: FileSnapshot,
): UnresolvedImport[] {
  return [...paths].flatMap((path) =>
    getUriDirectives(snapshot.readFile(path) ?? "").flatMap(({ uri, line }) => {
      const packageName = /^package:([^/]+)\//.exec(uri)?.[1];
      if (packageName === undefined || isPackageResolved(packages, packageName)) return [];
      const pubspec = findPubspec(path);
      const isConfigured = packages.all.some(({ name }) => name === packageName);
      const needsPubGet =
        pubspec !== undefined &&
        (isConfigured || (readDeclaredNames(pubspec, snapshot)?.includes(packageName) ?? true));
      return { path, line, packageName, pubspec, needsPubGet };
    }),
  );
}

/** Returns `entryPoint` and every file that it reaches through directives. */
export function listReachableFiles(
  entryPoint: string,
  packages: Packages,
  { readFile }: FileSnapshot,
): Set<string> {
  const paths = new Set([entryPoint]);
  for (const path of paths)
    for (const { uri } of getUriDirectives(readFile(path) ?? ""))
      paths.add(packages.resolveUri(uri, path) ?? path);
  return paths;
}
