import { Stopwatch } from "../reloaders/task.ts";
import { UserError } from "../system/errors.ts";
import { logRejection } from "../system/log.ts";
import type { ChangeTracker, FileChange } from "./change-tracker.ts";
import type { Report } from "./report.ts";
import type { RequestExecutor } from "./request-executor.ts";

/** `watch` follows events that name the changed files. A `save` may precede those events. */
type ReloadTrigger = "watch" | "save";
type ChangeFilter = (change: FileChange) => boolean;

/** Queues a program's launches, reloads and restarts, and merges the triggers of automatic reloads. */
export class ReloadScheduler {
  private readonly executor: RequestExecutor;
  private readonly changeTracker: ChangeTracker;
  private nextRestart = new AbortController();
  /** The triggers of the automatic reload that has not started yet. */
  private pendingTriggers: { trigger: ReloadTrigger; filter: ChangeFilter }[] = [];
  private automaticReload: Promise<Report | undefined> | undefined;

  constructor(executor: RequestExecutor, changeTracker: ChangeTracker) {
    this.executor = executor;
    this.changeTracker = changeTracker;
  }

  scheduleRequest(action: Report["action"], reason: string, isForced = false): Promise<Report> {
    if (action === "restart") {
      this.nextRestart.abort(new UserError("The program was blocked, and a restart cancelled the reload."));
      this.nextRestart = new AbortController();
    }
    const request = {
      action,
      reason,
      isForced,
      stopwatch: new Stopwatch(),
      restartSignal: this.nextRestart.signal,
    };
    const earlierReload = action === "reload" ? this.automaticReload : undefined;
    return this.executor.queue.run(async () => {
      // If the watcher has already loaded the caller's edit, that report is the response.
      const report = await earlierReload;
      if (report && !(isForced && report.canForce) && this.changeTracker.listChanges().length === 0)
        return report;
      return this.executor.executeRequest(request);
    });
  }

  /** Loads the result of a verification, unless an earlier request in the queue makes it obsolete. */
  scheduleCorrection(): void {
    const { executor } = this;
    const request = {
      reason: "verification",
      stopwatch: new Stopwatch(),
      restartSignal: this.nextRestart.signal,
    };
    const correction = executor.queue.run(() => executor.executeCorrection({ ...request, action: "reload" }));
    logRejection("verifier", correction);
  }

  /** Reloads if a file differs from the last attempt, and `filter` accepts that change. */
  scheduleAutomaticReload(trigger: ReloadTrigger, filter: ChangeFilter): void {
    const { pendingTriggers: triggers, changeTracker, executor } = this;
    if (triggers.push({ trigger, filter }) > 1) return;
    const restartSignal = this.nextRestart.signal;
    const reload = executor.queue.run(async () => {
      const stopwatch = new Stopwatch();
      if (triggers.some((pending) => pending.trigger === "save")) changeTracker.markAllDirty();
      const changes = await changeTracker.waitForChanges().finally(() => (this.pendingTriggers = []));
      if (executor.canReloadAutomatically && triggers.some((pending) => changes.some(pending.filter))) {
        const { snapshot } = changeTracker;
        return executor.executeRequest({
          action: "reload",
          reason: trigger,
          stopwatch,
          restartSignal,
          snapshot,
        });
      }
      executor.updateStatus({ hasChanges: changes.length > 0 });
      return undefined;
    });
    const previous = this.automaticReload;
    const latest = (this.automaticReload = reload.then(async (report) => report ?? previous));
    const finished = latest.finally(() => {
      if (this.automaticReload === latest) this.automaticReload = undefined;
    });
    logRejection("reload", finished);
  }
}
