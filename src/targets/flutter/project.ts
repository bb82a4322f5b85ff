import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findNearestFile, containsPath } from "../../system/paths.ts";

const SDK_DEPENDENCY = /^[^#\n]*\bsdk:\s*["']?flutter\b/m;
/** Programs in these directories of a Flutter package run on the plain VM. */
const DART_DIRECTORIES = ["bin", "tool"];

/** Whether the `flutter` tool runs the file or directory at `path`. Every launch calls this, so it parses no YAML. */
export function isFlutterProject(path: string): boolean {
  const pubspec = existsSync(path) ? findNearestFile(path, "pubspec.yaml") : undefined;
  if (!pubspec || DART_DIRECTORIES.some((name) => containsPath(join(dirname(pubspec), name), path)))
    return false;
  return SDK_DEPENDENCY.test(readFileSync(pubspec, "utf8"));
}
