import { statSync } from "node:fs";
import { expect } from "vitest";

/** Expects that other users have no access to `path`. On Windows, access is inherited from its directory. */
export function expectPrivateMode(path: string) {
  if (process.platform !== "win32") expect(statSync(path).mode & 0o077, path).toBe(0);
}
