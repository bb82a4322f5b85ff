import { basename } from "node:path";
import * as vscode from "vscode";
import { describeReport, type ReportDescription } from "../../reload/describe-report.ts";
import type { Program } from "../../reload/program.ts";
import type { Report } from "../../reload/report.ts";
import { registerDefines } from "../../system/defines.ts";
import { UserError } from "../../system/errors.ts";
import { CurrentReports } from "./current-reports.ts";

/** The argument that the debug toolbar, the status bar and quick fixes pass to session commands. */
export interface SessionReference {
  sessionId?: string;
}

/** A debug session and the program that it runs. */
export class EditorSession {
  readonly currentReports = new CurrentReports();
  /** The message of the long-running operation in progress. */
  progressMessage: string | undefined;

  constructor(
    readonly debugSession: vscode.DebugSession,
    readonly program: Program,
  ) {}

  get lastReport(): Report | undefined {
    return this.currentReports.reports.at(-1);
  }

  get name(): string {
    return this.debugSession.name;
  }

  isProgramSource({ uri, fileName }: vscode.TextDocument): boolean {
    return uri.scheme === "file" && this.program.findSourcePath(fileName) !== undefined;
  }

  getUnsavedDocuments(): vscode.TextDocument[] {
    const { textDocuments } = vscode.workspace;
    return textDocuments.filter((document) => document.isDirty && this.isProgramSource(document));
  }

  describeReport(report: Report): ReportDescription {
    return describeReport(report, this.program.options.cwd, this.program.isRunning);
  }

  /** Neither `command` saves documents, so a warning lists the unsaved ones. */
  async sendRequest(command: "hotReload" | "hotRestart", force = false): Promise<Report> {
    const report = (await this.debugSession.customRequest(command, { reason: "command", force })) as Report;
    this.printUnsavedWarning();
    return report;
  }

  printUnsavedWarning(): void {
    const names = this.getUnsavedDocuments().map(({ fileName }) => basename(fileName));
    const message = `The unsaved changes in ${names.join(", ")} are not running. Save to load them.`;
    if (names.length > 0) this.program.printMessage(message);
  }
}

/** The hotdart sessions of this window. */
export class SessionRegistry {
  private readonly byId = new Map<string | undefined, EditorSession>();
  private readonly startEmitter = new vscode.EventEmitter<EditorSession>();
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  private readonly endEmitter = new vscode.EventEmitter<EditorSession>();
  private readonly subscription = vscode.debug.onDidTerminateDebugSession(({ id }) => this.delete(id));
  /** Fires before the program is launched. */
  readonly onDidStart = this.startEmitter.event;
  readonly onDidChange = this.changeEmitter.event;
  readonly onDidEnd = this.endEmitter.event;

  get all(): EditorSession[] {
    return [...this.byId.values()];
  }

  /** Returns the session of `reference`, else the active debug session, else the newest session. */
  resolveSession(reference?: SessionReference): EditorSession {
    const activeId = vscode.debug.activeDebugSession?.id;
    const session = this.byId.get(reference?.sessionId) ?? this.byId.get(activeId) ?? this.all.at(-1);
    if (!session) throw new UserError("No program is running with hotdart. Open a Dart file and press F5.");
    return session;
  }

  add(debugSession: vscode.DebugSession, program: Program): void {
    this.delete(debugSession.id);
    const session = new EditorSession(debugSession, program);
    const { vmAdditionalArgs, toolArgs, cwd } = program.options;
    // This bundle has its own copy of the log module.
    registerDefines([...vmAdditionalArgs, ...toolArgs], cwd);
    const setProgress = (message: string | undefined): void => {
      session.progressMessage = message;
      this.changeEmitter.fire();
    };
    program.on("report", (report) => {
      session.currentReports.add(report);
      this.changeEmitter.fire();
      // A launch is reported only if it fails, and the editor fires no terminate event for that session.
      if (report.action === "launch") queueMicrotask(() => this.delete(debugSession.id));
    });
    program.on("reportRevised", (report) => {
      session.currentReports.replace(report.supersedes, report);
      this.changeEmitter.fire();
    });
    program.on("progress", setProgress);
    program.on("status", () => setProgress(undefined));
    this.byId.set(debugSession.id, session);
    this.startEmitter.fire(session);
    this.changeEmitter.fire();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private delete(id: string): void {
    const session = this.byId.get(id);
    if (!session) return;
    this.byId.delete(id);
    this.endEmitter.fire(session);
    this.changeEmitter.fire();
  }
}
