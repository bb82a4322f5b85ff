import { realpathSync } from "node:fs";
import which from "which";

/** Returns every match for `commands` on `PATH`, in order, with symlinks resolved. */
export function findExecutables(...commands: string[]): string[] {
  return commands
    .flatMap((command) => which.sync(command, { all: true, nothrow: true }) ?? [])
    .map((file) => realpathSync(file));
}

/** Compares the dot-separated components of `version` and `minimum` numerically. */
export function meetsMinimumVersion(version: string, minimum: string): boolean {
  return /^\d/.test(version) && version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}

export function getExecutableName(name: string): string {
  return process.platform === "win32" ? `${name}.exe` : name;
}
