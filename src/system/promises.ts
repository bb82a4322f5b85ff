/** Returns whether `promise` settles within `timeoutMs`. The timer is cleared when it does. */
export function waitForSettlement(promise: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs, false);
    const handleSettlement = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(handleSettlement, handleSettlement);
  });
}

/** Returns the result of `promise`, or rejects with `signal.reason` if `signal` aborts first. */
export async function raceAbort<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  const handleAbort = (): void => aborted.reject(signal.reason);
  if (signal.aborted) handleAbort();
  signal.addEventListener("abort", handleAbort);
  try {
    return await Promise.race([promise, aborted.promise]);
  } finally {
    signal.removeEventListener("abort", handleAbort);
  }
}
