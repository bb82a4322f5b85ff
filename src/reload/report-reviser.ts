import { setTimeout as delay } from "node:timers/promises";
import type { StaleCodeTracker } from "../analysis/stale-code-tracker.ts";
import type { Sources } from "../compiler/sources.ts";
import { logRejection } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { SerialQueue } from "../system/queue.ts";
import type { Vm } from "../vm/vm.ts";

const FIRST_POLL_DELAY_MS = 100;
const MAX_POLL_DELAY_MS = 1000;
const POLL_DURATION_MS = 60_000;
/** A poll holds the request queue, and a blocked isolate does not respond. */
const POLL_TIMEOUT_MS = 250;
/** The times after a reload at which the heap is searched again for its old closures and calls. */
const RECHECK_TIMES_MS = [2000, 30_000];
const RESUME_DELAY_MS = 150;

export interface ReviserHost {
  queue: SerialQueue;
  /** Called in `queue` after the lists of the tracker may have shrunk. */
  publishRevision(): void;
}

export interface RevisedRun {
  vm: Vm;
  staleCode: StaleCodeTracker;
  /** The text in `vm`. */
  sources: Sources;
}

/** Removes entries from the lists of the last report as their code runs or ends. */
export class ReportReviser {
  private readonly host: ReviserHost;
  private run: RevisedRun | undefined;
  private polling = new AbortController();
  private resumeTimer: NodeJS.Timeout | undefined;

  constructor(host: ReviserHost) {
    this.host = host;
  }

  /** Replaces any earlier polling. `hasNewOldCode` tells whether the reload has left a closure or a call stale. */
  startPolling(run: RevisedRun, hasNewOldCode: boolean): void {
    this.stopPolling();
    this.run = run;
    const { signal } = (this.polling = new AbortController());
    const polls = this.pollCoverage(run, hasNewOldCode ? [...RECHECK_TIMES_MS] : [], signal);
    logRejection(
      "coverage",
      polls.catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error as Error))),
    );
  }

  stopPolling(): void {
    this.polling.abort();
    this.run = undefined;
  }

  /** A call that was paused in old code needs no restart once it has returned. */
  handleResume(vm: Vm): void {
    const { run, polling } = this;
    if (run?.vm !== vm) return;
    clearTimeout(this.resumeTimer);
    const revise = (): void => logRejection("recheck", this.reviseReport(run, true, polling.signal));
    this.resumeTimer = setTimeout(revise, RESUME_DELAY_MS).unref();
  }

  private async pollCoverage(run: RevisedRun, recheckTimesMs: number[], signal: AbortSignal): Promise<void> {
    const startTimeMs = performance.now();
    const getElapsedMs = (): number => performance.now() - startTimeMs;
    const hasWork = (): boolean =>
      run.staleCode.hasPendingCode || (run.staleCode.hasOldCode && recheckTimesMs.length > 0);
    while (hasWork() && getElapsedMs() < POLL_DURATION_MS && !run.vm.service.isClosed) {
      await delay(Math.min(FIRST_POLL_DELAY_MS + getElapsedMs() / 2, MAX_POLL_DELAY_MS), undefined, {
        signal,
        ref: false,
      });
      const isRecheck = getElapsedMs() >= (recheckTimesMs[0] ?? Infinity);
      if (isRecheck) recheckTimesMs.shift();
      await this.reviseReport(run, isRecheck, signal);
    }
  }

  private async reviseReport(
    { vm, staleCode, sources }: RevisedRun,
    isRecheck: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    const { queue } = this.host;
    const poll = await queue.run(async () => {
      if (signal.aborted) return undefined;
      const result = staleCode.findExecutedCode(vm, sources);
      if (!(await waitForSettlement(result, POLL_TIMEOUT_MS))) return { result };
      (await result)();
      if (isRecheck && staleCode.hasOldCode) await staleCode.recheckOldCode(vm);
      this.host.publishRevision();
      return undefined;
    });
    // A slow response is awaited outside the queue, so that requests do not accumulate in the VM.
    const removeExecuted = await poll?.result;
    if (!removeExecuted) return;
    await queue.run(() => {
      if (signal.aborted) return;
      removeExecuted();
      this.host.publishRevision();
    });
  }
}
