/** A failure that the user can act on. Its message names the cause and, where there is one, the remedy. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}

const DESCRIPTOR_LIMIT_REMEDY = "Too many files are open. Raise the limit with `ulimit -n`.";

/** Adds the remedy if the cause is the limit on open files, which any system call can reach. */
export function getErrorMessage(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (!isDescriptorLimitError(error) || message.includes(DESCRIPTOR_LIMIT_REMEDY)) return message;
  return `${message.trim().replace(/\.$/, "")}. ${DESCRIPTOR_LIMIT_REMEDY}`;
}

/** Node's module loader, `rmSync` and the SDK's tools name this cause only in the message. */
export function isDescriptorLimitError(error: unknown): boolean {
  const pattern = /\bE[MN]FILE\b|too many open files/i;
  return error instanceof Error && pattern.test(`${getErrorCode(error) ?? ""} ${error.message}`);
}

/** Returns the `code` of a failed system call, such as `ENOENT`. */
export function getErrorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** For the log only. User-facing output contains the message without the stack trace. */
export function getErrorStack(error: unknown): string {
  return error instanceof Error ? String(error.stack) : String(error);
}
