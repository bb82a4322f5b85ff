import type { ToolContext } from "../sdk/pub.ts";
import type { FileSnapshot } from "../system/file-cache.ts";

/** One launch, reload or restart in progress. `signal` aborts when the program is stopped. */
export interface Task extends ToolContext {
  readonly stopwatch: Stopwatch;
  /** It loads the result of a verification, and not the files on disk. */
  readonly isCorrection: boolean;
  /** It loads an edit in spite of live objects that do not fit it, unless that can crash the VM. */
  readonly isForced: boolean;
  captureSnapshot(): FileSnapshot;
  /** If a watched file has changed since the last snapshot, waits for the writes to end and returns a new one. */
  captureNewerSnapshot(): Promise<FileSnapshot | undefined>;
  /** Waits for a `response` that a blocked isolate delays. The status shows the wait, and a restart aborts it. */
  waitForVm<T>(response: Promise<T>): Promise<T>;
}

/** Sums the milliseconds that one task spends in each phase. */
export class Stopwatch {
  readonly timings: Record<string, number> = {};
  private readonly startTimeMs = performance.now();

  async timePhase<T>(phase: string, job: () => Promise<T>): Promise<T> {
    const startTimeMs = performance.now();
    try {
      return await job();
    } finally {
      this.timings[phase] = roundDuration((this.timings[phase] ?? 0) + performance.now() - startTimeMs);
    }
  }

  getElapsedMs(): number {
    return roundDuration(performance.now() - this.startTimeMs);
  }
}

function roundDuration(durationMs: number): number {
  return Math.round(durationMs * 10) / 10;
}
