import { EventEmitter } from "node:events";
import { constants } from "node:os";
import type { Program } from "../reload/program.ts";
import { isFailure, type Report } from "../reload/report.ts";
import { logRejection } from "../system/log.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { GroupSignalMonitor } from "./group-signals.ts";

const IS_WINDOWS = process.platform === "win32";
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface CliSessionEvents {
  /** The first launch succeeded. */
  started: [Report];
  /** No program is running, and the session continues. `code` is undefined if the program did not start. */
  idle: [code?: number];
  quitting: [];
}

/** Controls the command's lifetime, exit code and signal handling. */
export class CliSession extends EventEmitter<CliSessionEvents> {
  /** A termination signal was received, so the command exits when the program does. */
  isInterrupted = false;
  private isQuitting = false;
  private hasReportedPause = false;
  private lastExitCode = 0;
  private observedProcess: Program["process"];
  private readonly groupSignals = new GroupSignalMonitor(FORWARDED_SIGNALS);

  constructor(
    readonly program: Program,
    private readonly exitsWithProgram: boolean,
  ) {
    super();
  }

  async start(): Promise<void> {
    const { program } = this;
    this.addSignalHandlers();
    // Deferred so that it does not delay the launch. It still precedes the program's start.
    setImmediate(() => this.groupSignals.spawnShell());
    program.on("status", () => this.observeProcessExit());
    program.on("vm", ({ service }) => {
      service.on("event", ({ kind, pauseBreakpoints }) => {
        // `dart run` also pauses at `debugger()`, but prints no message.
        if (kind !== "PauseBreakpoint" || pauseBreakpoints?.length || this.hasReportedPause) return;
        this.hasReportedPause = true;
        program.printMessage("The program has paused at debugger(). Resume it in DevTools, or restart it.");
      });
    });
    program.on("exit", (exit) => this.handleIdle(exit?.code ?? 0, true));
    program.on("report", ({ action, outcome }) => {
      if (outcome === "restarted") this.isInterrupted = false;
      if (program.isRunning || !isFailure(outcome)) return;
      // A launch that fails with a compile error keeps the session, because an edit can fix it.
      if (action === "launch" && outcome === "failed") this.endSession(EXIT_CODES.failed);
      else this.handleIdle(outcome === "compileError" ? EXIT_CODES.compileError : EXIT_CODES.failed, false);
    });
    const report = await program.launch();
    if (!isFailure(report.outcome)) this.emit("started", report);
  }

  endSession(code = this.program.isRunning ? 0 : this.lastExitCode): void {
    if (this.isQuitting) return;
    this.isQuitting = true;
    this.emit("quitting");
    void this.program
      .stop()
      .then(() => Promise.all([process.stdout, process.stderr].map(flushStream)))
      .finally(() => process.exit(code));
  }

  detachProgram(): void {
    void this.program.stop("detach");
    this.endSession(0);
  }

  /** Ctrl+C signals both processes, and the program's exit event can arrive before this process's SIGINT. */
  private observeProcessExit(): void {
    const child = this.program.process;
    if (!child || child === this.observedProcess) return;
    this.observedProcess = child;
    const exited = child.exited.then(({ signal }) => (this.isInterrupted ||= signal === "SIGINT"));
    logRejection("exit", exited);
  }

  private handleIdle(code: number, hasRun: boolean): void {
    this.lastExitCode = code;
    if (this.exitsWithProgram || this.isInterrupted) this.endSession();
    else if (!this.isQuitting) this.emit("idle", hasRun ? code : undefined);
  }

  private addSignalHandlers(): void {
    for (const signal of FORWARDED_SIGNALS) process.on(signal, () => void this.handleSignal(signal));
    // A write error means that the reader has closed the pipe.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => this.endSession());
    if (IS_WINDOWS) return;
    process.on("SIGUSR1", () => void this.program.reload("signal"));
    process.on("SIGUSR2", () => void this.program.restart("signal"));
  }

  private async handleSignal(signal: (typeof FORWARDED_SIGNALS)[number]): Promise<void> {
    const { isRunning, canDetach, status } = this.program;
    // A detachable program is not a child process, so it cannot be signaled.
    const child = canDetach ? undefined : this.program.process;
    this.isInterrupted = true;
    if (!child) {
      const wasIdle = !isRunning && (status === "ended" || status === "error");
      this.endSession(wasIdle ? this.lastExitCode : 128 + constants.signals[signal]);
    } else if (!IS_WINDOWS && !(await this.groupSignals.consumeSignal(signal))) child.kill(signal);
  }
}

function flushStream(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}
