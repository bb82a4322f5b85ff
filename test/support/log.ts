import { onTestFinished } from "vitest";
import { setLogSink } from "../../src/system/log.ts";
import { LineQueue } from "./event-queue.ts";

/** Records the log of this process until the test ends. */
export function captureLog() {
  const log = new LineQueue();
  setLogSink((line) => log.add(line));
  onTestFinished(() => setLogSink(undefined));
  return log;
}

export const VERIFIED_EQUAL = /^\[verifier\] version \d+ is equal/;
export const CACHE_STORED = /^\[cache\] stored/;
