import { basename } from "node:path";
import { describeReport } from "../../reload/describe-report.ts";
import { OutputLimiter } from "../../reload/output-limiter.ts";
import type { Program } from "../../reload/program.ts";
import type { Report } from "../../reload/report.ts";
import { spawnProcess, type Spawner } from "../../system/processes.ts";
import type { CliSession } from "../session.ts";
import { Keyboard } from "./keyboard.ts";
import { KeyBindings } from "./key-bindings.ts";
import { Screen } from "./screen.ts";
import { findStdinUse } from "./stdin-use.ts";

const SEVERITY_COLORS = { success: "green", warning: "yellow", error: "red" } as const;

/** The interactive front end. The program inherits stdin, stdout and stderr, as it would from a shell. */
export class TerminalUi {
  readonly spawn: Spawner = (command) => spawnProcess(command, { stdio: "inherit" });
  private readonly screen = new Screen();
  private keyBindings: KeyBindings | undefined;
  // Node makes a pipe non-blocking when it opens it, and a spawn reverts that, so open stdin before any spawn.
  private readonly keyboard = new Keyboard((text) => this.keyBindings?.handleInput(text));
  /** The source file that uses stdin in the current run, if any. */
  private stdinReaderPath: string | undefined;
  private lastHint = "";

  constructor(private readonly keysFlag: boolean | undefined) {}

  bindSession(session: CliSession): void {
    const { program } = session;
    const { screen, keyboard } = this;
    this.keyBindings = new KeyBindings(session, screen);
    let isQuitting = false;
    screen.startProgress(program.options.request === "attach" ? "Attaching" : "Compiling");
    program.on("status", (status) => {
      if (status === "compiling") screen.startProgress("Compiling");
      else screen.endProgress();
    });
    program.on("progress", (message) => screen.startProgress(message));
    const limiterHost = {
      getProcess: () => program.process,
      printMessage: (message: string) => program.printMessage(message),
    };
    const limiters = {
      stdout: new OutputLimiter(process.stdout, limiterHost),
      stderr: new OutputLimiter(process.stderr, limiterHost),
    };
    program.on("output", (text, category) => {
      if (category !== "console") {
        if (limiters[category].acceptOutput(text)) process[category].write(text);
      } else if (program.isRunning || !session.isInterrupted) screen.printLine(text.trimEnd());
    });
    program.on("vm", () => {
      screen.endProgress();
      if (this.stdinReaderPath !== undefined) keyboard.resetTerminal();
      this.stdinReaderPath = undefined;
      this.releaseStdin(program);
    });
    const handleReport = (report: Report): void => {
      if (isQuitting) return;
      this.printReport(report, program);
      if (!program.isRunning) return;
      const needsCapture = !keyboard.isCapturing || report.outcome === "restarted";
      if (!this.releaseStdin(program) && needsCapture) keyboard.startCapture();
      this.printHint(program);
    };
    program.on("report", handleReport);
    session.on("started", handleReport);
    session.on("idle", (code) => this.handleIdle(program, code));
    session.on("quitting", () => {
      isQuitting = true;
      screen.endProgress();
      keyboard.stopCapture();
    });
  }

  private printReport(report: Report, program: Program): void {
    const { screen } = this;
    const { severity, headline, details, note } = describeReport(
      report,
      program.options.cwd,
      program.isRunning,
    );
    const forceHint = report.canForce && this.keyboard.isCapturing ? "Press F to reload anyway." : "";
    screen.printLine(
      [
        screen.applyStyle(SEVERITY_COLORS[severity], headline),
        ...details.map(({ text }) => text),
        ...[note, forceHint].flatMap((line) => (line ? screen.applyStyle("dim", line) : [])),
      ].join("\n"),
    );
  }

  /** Stops capturing keys if stdin belongs to the program, and returns whether it does. */
  private releaseStdin(program: Program): boolean {
    // A reload can add a use of stdin but cannot remove one, because an old listener may still be active.
    if (!program.canDetach) this.stdinReaderPath ??= findStdinUse(program.inputs);
    const shouldReadKeys = this.keysFlag ?? this.stdinReaderPath === undefined;
    if (!shouldReadKeys) this.keyboard.stopCapture();
    return !shouldReadKeys;
  }

  private printHint({ options }: Program): void {
    const hint = [options.watch ? "Watching for changes." : "", this.describeControls()].join(" ").trim();
    if (hint !== this.lastHint) this.screen.printLine(this.screen.applyStyle("dim", hint));
    this.lastHint = hint;
  }

  private describeControls(): string {
    if (this.keyboard.isCapturing) return "Keys: r reload, R restart, h help, q quit.";
    const cause = this.keysFlag === false ? "" : `, as ${basename(this.stdinReaderPath ?? "")} uses stdin`;
    if (process.platform === "win32") return `Keys are off${cause}. Pass --keys to enable them.`;
    return `Keys are off${cause}.\nReload: kill -USR1 ${process.pid}. Restart: kill -USR2 ${process.pid}. Quit: Ctrl+C.`;
  }

  private handleIdle({ options }: Program, code: number | undefined): void {
    const { keyboard, screen } = this;
    if (this.stdinReaderPath !== undefined) keyboard.resetTerminal();
    // Unread data in a pipe may be input for the program's next run.
    if (this.keysFlag ?? (keyboard.isTerminal || keyboard.isCapturing)) keyboard.startCapture();
    const sentences = [
      code === undefined ? "" : `The program exited with code ${code}.`,
      options.watch ? "Waiting for a change." : "",
      keyboard.isCapturing ? "Press R to run it again, or q to quit." : "Press Ctrl+C to quit.",
    ];
    screen.printLine(sentences.filter(Boolean).join(" "));
  }
}
