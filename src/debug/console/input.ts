import { hasIdentifier } from "../../syntax/lookup.ts";
import { UserError } from "../../system/errors.ts";
import { waitForSettlement } from "../../system/promises.ts";
import type { DebugContext } from "../context.ts";

/** An isolate that is executing Dart code responds well within this timeout. */
const PING_TIMEOUT_MS = 300;

const END_OF_INPUT = ">^D";

export const INPUT_HINT = `To send a line to the program's stdin, start it with ">". "${END_OF_INPUT}" closes stdin.`;

/** Whether `stream` is piped to the adapter and user code references it. */
export function isPipeUsed({ program, uris }: DebugContext, stream: "stdin" | "stderr"): boolean {
  if (!program.process?.[stream]) return false;
  return [...program.sources.values()].some(
    ({ uri, text }) => text.includes(stream) && uris.getOrigin(uri) === "user" && hasIdentifier(text, stream),
  );
}

/** Writes `line` to stdin, or returns false if it is an expression. No Dart expression starts with `>`. */
export async function forwardInput(context: DebugContext, line: string, isPaused: boolean): Promise<boolean> {
  const { program } = context;
  if (line.trim() === END_OF_INPUT && program.process?.stdin?.end()) return true;
  if (!line.startsWith(">") && (isPaused || !(await isBlockedOnStdin(context)))) return false;
  if (program.process?.stdin?.writableEnded) throw new UserError("The program's stdin is closed.");
  if (program.writeInput(`${line.replace(/^> ?/, "")}\n`)) return true;
  throw new UserError("The program's stdin is not connected to the Debug Console.");
}

/** An isolate that is blocked in `readLineSync` responds to no request, including evaluation. */
async function isBlockedOnStdin(context: DebugContext): Promise<boolean> {
  if (!context.program.vm) return context.program.isRunning;
  const response = context.threads.main.call("lookupResolvedPackageUris", { uris: [] });
  return !(await waitForSettlement(response, PING_TIMEOUT_MS)) && isPipeUsed(context, "stdin");
}
