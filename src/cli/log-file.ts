import { appendFileSync, openSync } from "node:fs";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { setLogSink } from "../system/log.ts";

export function openLog(path: string | undefined): void {
  if (path === undefined) return;
  try {
    const descriptor = openSync(path, "a", 0o600);
    setLogSink((line) => {
      try {
        appendFileSync(descriptor, `${new Date().toISOString()} ${line}\n`);
      } catch {
        // A full disk costs the log line, and not the operation that logs it.
      }
    });
  } catch (error) {
    throw new UserError(`--log "${path}" is not writable (${getErrorMessage(error)}). Use another path.`);
  }
}
