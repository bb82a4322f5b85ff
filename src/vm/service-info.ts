import { setTimeout as delay } from "node:timers/promises";
import * as v from "valibot";
import { FileCache } from "../system/file-cache.ts";

/** The interval is this fraction of the time waited so far, within the limits below. */
const POLL_INTERVAL_RATIO = 0.02;
const MIN_POLL_INTERVAL_MS = 2;
const MAX_POLL_INTERVAL_MS = 100;

const ServiceInfoSchema = v.pipe(v.string(), v.parseJson(), v.object({ uri: v.string() }));

/**
 * Waits until the `--write-service-info` file at `path` is complete, and has a URI other than `staleUri`.
 * It polls, because on macOS each watcher that opens or closes makes all others lose events.
 */
export async function waitForServiceInfo(
  path: string,
  signal: AbortSignal,
  staleUri?: string,
): Promise<string> {
  const fileCache = new FileCache();
  const startTimeMs = performance.now();
  for (;;) {
    const info = v.safeParse(ServiceInfoSchema, fileCache.readFile(path));
    if (info.success && info.output.uri !== staleUri) return info.output.uri;
    signal.throwIfAborted();
    const intervalMs = (performance.now() - startTimeMs) * POLL_INTERVAL_RATIO;
    await delay(Math.min(Math.max(intervalMs, MIN_POLL_INTERVAL_MS), MAX_POLL_INTERVAL_MS));
  }
}
