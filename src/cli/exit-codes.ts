/** `usage` and `compileError` match `dart run`. */
export const EXIT_CODES = { failed: 1, usage: 64, compileError: 254 } as const;
