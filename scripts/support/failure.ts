/** Prints the message of a script's `error` without its stack trace, and sets the exit code to 1. */
export function reportScriptFailure(error: unknown): void {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
