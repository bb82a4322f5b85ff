import { getErrorMessage } from "../system/errors.ts";
import { selectSdk } from "./compiler-flags.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { emitEvent } from "./json/events.ts";
import { openLog } from "./log-file.ts";
import type { SessionFlags } from "./session-flags.ts";

/** Runs or attaches to a program. The process exits when the session ends. */
export async function launchCliProgram(flags: SessionFlags): Promise<void> {
  try {
    openLog(flags.log);
    // Load the core modules concurrently with `dart --version`.
    const [sdk, { startSession }] = await Promise.all([
      selectSdk(flags, flags.program),
      import("./start-session.ts"),
    ]);
    await startSession(sdk, flags);
  } catch (error) {
    if (!flags.json) throw error;
    emitEvent({ event: "error", message: getErrorMessage(error) });
    process.stdout.write("", () => process.exit(EXIT_CODES.failed));
  }
}
