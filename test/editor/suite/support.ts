import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import type { EditorSession, SessionRegistry } from "../../../src/editor/session/sessions.ts";
import type { Report } from "../../../src/reload/report.ts";
import { EventQueue, LineQueue } from "../../support/event-queue.ts";

export const getFixtureWorkspace = (name: string) =>
  vscode.workspace.workspaceFolders!.find((candidate) => candidate.name === name)!;
export const getFixturePath = (file: string) => join(dirname(vscode.workspace.workspaceFile!.fsPath), file);
export const getFixtureUri = (file: string) => vscode.Uri.file(getFixturePath(file));
export const executeCommand = <T>(command: string, ...args: unknown[]) =>
  vscode.commands.executeCommand<T>(command, ...args);
export const activateExtension = () =>
  vscode.extensions.getExtension<SessionRegistry>("hotdart.hotdart")!.activate();

export function updateSetting(name: string, value: unknown) {
  return vscode.workspace.getConfiguration().update(name, value, vscode.ConfigurationTarget.Workspace);
}

export function waitForEvent<T>(
  event: vscode.Event<T>,
  predicate: (value: T) => unknown = () => true,
): Promise<T> {
  return new Promise((resolve) => {
    const subscription = event((value) => {
      if (!predicate(value)) return;
      subscription.dispose();
      resolve(value);
    });
  });
}

export async function waitUntil(event: vscode.Event<unknown>, isDone: () => unknown) {
  if (!isDone()) await waitForEvent(event, isDone);
}

export async function openFile(file: string) {
  return (await vscode.window.showTextDocument(getFixtureUri(file), { preview: false })).document;
}

/** Replaces `pattern` in the document of `file` without saving it. */
export async function editDocument(file: string, pattern: RegExp | string, replacement: string) {
  const document = await openFile(file);
  const text = document.getText();
  assert.notEqual(text.replace(pattern, replacement), text);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(0, 0, document.lineCount, 0),
    text.replace(pattern, replacement),
  );
  await vscode.workspace.applyEdit(edit);
  return document;
}

export async function editAndSave(file: string, pattern: RegExp | string, replacement: string) {
  assert.ok(await (await editDocument(file, pattern, replacement)).save());
}

/** Writes `file` directly to disk, and reverts its document to the new content. */
export async function editExternally(file: string, pattern: RegExp | string, replacement: string) {
  const text = readFileSync(getFixturePath(file), "utf8").replace(pattern, replacement);
  writeFileSync(getFixturePath(file), text);
  await openFile(file);
  await executeCommand("workbench.action.files.revert");
}

export function getDiagnostics(file: string) {
  return vscode.languages.getDiagnostics(getFixtureUri(file)).filter(({ source }) => source === "hotdart");
}

/** A debug session that a test started, with queues of its reports and output lines. */
export class LaunchedSession {
  readonly reports = new EventQueue<Report>();
  readonly lines = new LineQueue();
  private url: string | undefined;
  readonly session: EditorSession;

  private constructor(session: EditorSession) {
    this.session = session;
    session.program.on("report", (report) => this.reports.add(report));
    session.program.on("output", (text) => this.lines.write(text));
  }

  static async capture(startSession: () => Thenable<unknown>) {
    const sessions = await activateExtension();
    let launched!: LaunchedSession;
    const started = waitForEvent(sessions.onDidStart, (session) => (launched = new LaunchedSession(session)));
    await startSession();
    await started;
    return launched;
  }

  static startConfiguration(workspaceName: string, configuration: object) {
    const fullConfiguration = { type: "hotdart", request: "launch", name: workspaceName, ...configuration };
    return LaunchedSession.capture(() =>
      vscode.debug.startDebugging(getFixtureWorkspace(workspaceName), fullConfiguration),
    );
  }

  static async startServer(configuration = {}) {
    const app = await LaunchedSession.startConfiguration("app", {
      program: "bin/main.dart",
      ...configuration,
    });
    await app.waitForServerUrl();
    return app;
  }

  async waitForServerUrl() {
    this.url = /http\S+/.exec(await this.lines.waitForLine(/^Listening/))![0];
  }

  async fetchResponse() {
    return (await fetch(this.url!)).text();
  }

  /** Runs Hot Reload and asserts that its report is next, which proves that nothing else triggered a reload. */
  async runReloadCommand() {
    await executeCommand("hotdart.hotReload", { sessionId: this.session.debugSession.id });
    const report = await this.reports.waitForNext();
    assert.equal(report.reason, "command");
    return report;
  }

  async stop() {
    const sessions = await activateExtension();
    if (sessions.all.includes(this.session)) await vscode.debug.stopDebugging(this.session.debugSession);
    await waitUntil(sessions.onDidEnd, () => !sessions.all.includes(this.session));
  }
}
