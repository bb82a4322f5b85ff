import { randomUUID } from "node:crypto";
import type { EventEmitter } from "node:events";
import { StaleCodeTracker } from "../analysis/stale-code-tracker.ts";
import { getVmSources } from "../reloaders/reloader.ts";
import type { Task } from "../reloaders/task.ts";
import { getErrorMessage, getErrorStack, UserError } from "../system/errors.ts";
import { appendLog } from "../system/log.ts";
import { raceAbort, waitForSettlement } from "../system/promises.ts";
import { SerialQueue } from "../system/queue.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import { reloadProgram } from "./pipeline.ts";
import type { ProgramEvents } from "./program-events.ts";
import {
  createReport,
  isFailure,
  NO_STALE_CODE,
  type ProgramRequest,
  type Report,
  type ReportedResult,
} from "./report.ts";
import { ReportReviser } from "./report-reviser.ts";
import type { RunManager } from "./run-manager.ts";
import { deriveStatus, type Status, type StatusInputs } from "./status.ts";

/** A VM that has not responded after this time is waiting for the program. */
const VM_RESPONSE_TIMEOUT_MS = 1500;
const WAITING_MESSAGE =
  "The reload is waiting for the program, which may be blocked on input or in a native call. " +
  "It applies when that returns. Restart and stop still work.";

/** Executes each launch, reload and restart, and reports its outcome. */
export class RequestExecutor {
  /** Requests must run in this queue. */
  readonly queue = new SerialQueue();
  status: Status = "starting";
  lastReport: Report | undefined;
  private readonly runs: RunManager;
  private readonly changeTracker: ChangeTracker;
  private readonly events: EventEmitter<ProgramEvents>;
  private readonly stopController = new AbortController();
  private readonly statusInputs: Omit<StatusInputs, "run" | "isAttached"> = {
    activity: "starting",
    lastResult: undefined,
    hasChanges: false,
  };
  private staleCode: StaleCodeTracker;
  private lastAppliedReport: Report | undefined;
  private readonly reviser = new ReportReviser({
    queue: this.queue,
    publishRevision: () => this.publishRevision(),
  });

  constructor(runs: RunManager, changeTracker: ChangeTracker, events: EventEmitter<ProgramEvents>) {
    this.runs = runs;
    this.changeTracker = changeTracker;
    this.events = events;
    this.staleCode = new StaleCodeTracker(runs.options.program);
    events.on("vm", (vm) =>
      vm.service.on("event", ({ kind }) => kind === "Resume" && this.reviser.handleResume(vm)),
    );
  }

  get canReloadAutomatically(): boolean {
    const isReloadUnsupported = this.runs.run && this.runs.capabilities?.reloadError;
    return (!isReloadUnsupported || this.restartsWhenNeeded) && !this.stopController.signal.aborted;
  }

  private get restartsWhenNeeded(): boolean {
    return this.runs.options.restartWhenNeeded && this.runs.capabilities?.canRestart === true;
  }

  /** Returns the last of the request's reports, which is a failure if any is. */
  async executeRequest(original: ProgramRequest): Promise<Report> {
    const { runs, lastReport } = this;
    const { superseded } = original;
    const action = original.action === "reload" && !runs.run ? "restart" : original.action;
    const { needsRestart = [], notExecutedSinceReload = [] } = lastReport ?? {};
    const request = { ...original, action, staleCode: { needsRestart, notExecutedSinceReload } };
    this.reviser.stopPolling();
    const results = await this.runTask(request);
    const { vm, listReloaders } = runs.run ?? {};
    const hasNewEntries = results.some(([each]) => each.needsRestart.length > needsRestart.length);
    if (vm && listReloaders)
      this.reviser.startPolling(
        { vm, staleCode: this.staleCode, sources: getVmSources(listReloaders()) },
        hasNewEntries,
      );
    const [report] = results.at(-1) ?? createReport(request, { outcome: "unchanged" });
    if (request.isSilent && !isFailure(report.outcome)) {
      this.updateStatus({ activity: undefined });
      return report;
    }
    for (const [each] of results) if (each.outcome === "applied") this.lastAppliedReport = each;
    // The correction of an earlier reload does not resolve a later failure.
    const isObsolete =
      superseded && lastReport && superseded.id !== lastReport.id && isFailure(lastReport.outcome);
    if (!isObsolete) this.lastReport = report;
    const restartCause = this.restartsWhenNeeded && !isObsolete ? findRestartCause(report) : undefined;
    if (restartCause !== undefined) {
      runs.printMessage(`Restarting, because a reload is not enough. ${restartCause}`.trim());
      return this.executeRequest({
        ...request,
        action: "restart",
        reason: "restartWhenNeeded",
        superseded: undefined,
        isSilent: false,
      });
    }
    if (!this.stopController.signal.aborted) this.changeTracker.watchInputs();
    const hasChanges = superseded !== undefined && this.statusInputs.hasChanges;
    this.updateStatus({ activity: undefined, lastResult: this.lastReport, hasChanges });
    if (action !== "launch" || isFailure(report.outcome))
      for (const result of results) this.events.emit("report", ...result);
    return report;
  }

  /** Loads the pending result of a verification, if there is one. */
  async executeCorrection(request: ProgramRequest): Promise<void> {
    const kinds = this.runs.run?.listReloaders?.().flatMap(({ correction }) => correction ?? []) ?? [];
    const superseded = (kinds.includes("error") ? undefined : this.lastAppliedReport) ?? this.lastReport;
    const isSilent = kinds.every((kind) => kind === "unverified");
    if (kinds.length > 0 && superseded) await this.executeRequest({ ...request, superseded, isSilent });
  }

  /** Merges `update` into the inputs of the status, and emits the status if it has changed. */
  updateStatus(update: Partial<typeof this.statusInputs>): void {
    const { run, options } = this.runs;
    const inputs = Object.assign(this.statusInputs, update);
    const status = deriveStatus({ ...inputs, run, isAttached: options.request === "attach" });
    if (!this.stopController.signal.aborted) this.emitStatus(status);
  }

  /** Fails the current and all later requests, and ends the program with `stopProgram`. */
  async close(stopProgram: () => Promise<void>): Promise<void> {
    this.stopController.abort(new UserError("The program has been stopped."));
    this.reviser.stopPolling();
    await stopProgram();
    this.emitStatus("ended");
  }

  private emitStatus(status: Status): void {
    if (this.status !== status) this.events.emit("status", (this.status = status));
  }

  private async runTask(request: ProgramRequest): Promise<ReportedResult[]> {
    const { changeTracker } = this;
    const { signal } = this.stopController;
    const task: Task = {
      signal,
      stopwatch: request.stopwatch,
      isCorrection: request.superseded !== undefined,
      isForced: request.isForced ?? false,
      reportProgress: (message) => this.events.emit("progress", message),
      captureSnapshot: () => changeTracker.captureSnapshot(),
      captureNewerSnapshot: () => changeTracker.captureNewerSnapshot(),
      waitForVm: (response) => this.waitForVm(response, request.restartSignal),
    };
    let results: ReportedResult[];
    try {
      signal.throwIfAborted();
      changeTracker.recordAttempt(false);
      if (!request.isSilent)
        this.updateStatus({ activity: request.action === "launch" ? "starting" : "compiling" });
      results = await (request.action === "reload"
        ? this.reloadRun(request, task)
        : this.startRun(request, task));
    } catch (error) {
      appendLog(request.action, getErrorStack(error));
      const message = getErrorMessage(signal.aborted ? signal.reason : error);
      results = [createReport(request, { outcome: "failed", problems: [{ message }] })];
    }
    if (results.some(([{ outcome }]) => outcome === "failed")) changeTracker.recordAttempt(true);
    return results;
  }

  private async startRun(request: ProgramRequest, task: Task): Promise<ReportedResult[]> {
    const isReattach = this.runs.isReattachNeeded;
    const result = await raceAbort(this.runs.startRun(task), task.signal);
    if (result.outcome !== "restarted") return [createReport(request, result)];
    this.staleCode = new StaleCodeTracker(this.runs.options.program);
    const restarted = { ...request, staleCode: NO_STALE_CODE, snapshot: undefined };
    // After reattaching, reload and return that report.
    return isReattach ? this.reloadRun(restarted, task) : [createReport(restarted, result)];
  }

  private async reloadRun(request: ProgramRequest, task: Task): Promise<ReportedResult[]> {
    const { run: { vm, listReloaders } = {}, capabilities, options } = this.runs;
    if (vm && listReloaders && !capabilities?.reloadError)
      return reloadProgram({ vm, listReloaders, options, staleCode: this.staleCode }, request, task);
    const { outcome = "failed", message = "The program has ended." } = capabilities?.reloadError ?? {};
    return [createReport(request, { outcome, problems: [{ message }] })];
  }

  private async waitForVm<T>(response: Promise<T>, restartSignal: AbortSignal): Promise<T> {
    if (await waitForSettlement(response, VM_RESPONSE_TIMEOUT_MS)) return response;
    this.updateStatus({ activity: "waiting" });
    this.runs.printMessage(WAITING_MESSAGE);
    return raceAbort(response, restartSignal);
  }

  /** Replaces the last report if one of its lists has shrunk. */
  private publishRevision(): void {
    const { lastReport, runs } = this;
    const { needsRestart, notExecutedSinceReload } = this.staleCode.report;
    if (!lastReport || !runs.run) return;
    const hasFewerStale = needsRestart.length < lastReport.needsRestart.length;
    if (!hasFewerStale && notExecutedSinceReload.length >= lastReport.notExecutedSinceReload.length) return;
    const revised = {
      ...lastReport,
      id: randomUUID(),
      supersedes: lastReport.id,
      needsRestart,
      notExecutedSinceReload,
    };
    if (this.lastAppliedReport === lastReport) this.lastAppliedReport = revised;
    this.events.emit("reportRevised", (this.lastReport = revised));
    if (hasFewerStale && needsRestart.length === 0)
      runs.printMessage("The old code is no longer in use. No restart is needed.");
    if (this.statusInputs.lastResult) this.updateStatus({ lastResult: revised });
  }
}

/** Returns undefined if the edit of `report` needs no restart. */
function findRestartCause({ outcome, problems, needsRestart: [stale] }: Report): string | undefined {
  if (outcome === "rejected") return problems[0]?.message ?? "";
  return outcome === "applied" && stale
    ? (problems[0]?.message ?? `${stale.name}: ${stale.reason}`)
    : undefined;
}
