import { join, relative } from "node:path";
import { containsPath } from "../system/paths.ts";

/** The local path of a directory, and its path on the machine that compiled the program. */
export interface PathMapping {
  localRoot: string;
  remoteRoot: string;
}

export function mapToRemotePath(mapping: PathMapping | undefined, path: string): string {
  if (!mapping || !containsPath(mapping.localRoot, path)) return path;
  return join(mapping.remoteRoot, relative(mapping.localRoot, path));
}

export function mapToLocalPath(mapping: PathMapping | undefined, path: string): string {
  if (!mapping || !containsPath(mapping.remoteRoot, path)) return path;
  const { localRoot, remoteRoot } = mapping;
  // When one root contains the other, a path inside both belongs to the inner root.
  if (containsPath(localRoot, path) && containsPath(remoteRoot, localRoot)) return path;
  return join(localRoot, relative(remoteRoot, path));
}
