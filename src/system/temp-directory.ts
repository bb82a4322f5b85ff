import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { getWatchdog } from "./watchdog.ts";

export { removeTempPath } from "./watchdog.ts";

/** Creates a directory that only the current user can read. It is removed when this process exits. */
export function createTempDirectory(prefix: string): string {
  const { tempDirectory } = getWatchdog();
  // A system cleanup job may have removed `tempDirectory` during a long editor session.
  mkdirSync(tempDirectory, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(tempDirectory, `${prefix}-`));
}
