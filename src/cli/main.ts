import { getErrorMessage, getErrorStack, isDescriptorLimitError } from "../system/errors.ts";
import { createCommand } from "./commands.ts";
import { EXIT_CODES } from "./exit-codes.ts";

function exitWithError(error: unknown): void {
  process.stderr.write(`hotdart: ${getErrorMessage(error)}\n`, () => process.exit(EXIT_CODES.failed));
}

// Any call can exhaust the file descriptors, also in an event handler. Other exceptions are bugs.
process.on("uncaughtException", (error) =>
  exitWithError(isDescriptorLimitError(error) ? error : getErrorStack(error)),
);
createCommand(__filename).parseAsync().catch(exitWithError);
