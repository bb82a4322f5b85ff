import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createTempDirectory, removeTempPath } from "./temp-directory.ts";

/**
 * Returns whether temp directories can have symlinks that are followed before a `..` is. Windows removes the `..`
 * first, and some file systems have no symlinks.
 */
export function detectPosixSymlinks(): boolean {
  const directory = createTempDirectory("probe");
  try {
    mkdirSync(join(directory, "parent", "target"), { recursive: true });
    symlinkSync(join(directory, "parent", "target"), join(directory, "link"));
    return existsSync(`${directory}/link/../target`);
  } catch {
    return false;
  } finally {
    removeTempPath(directory);
  }
}
