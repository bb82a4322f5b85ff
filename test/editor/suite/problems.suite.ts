import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import * as vscode from "vscode";
import { getStatusText } from "../../../src/editor/status/status-text.ts";
import {
  LaunchedSession,
  getDiagnostics,
  openFile,
  getFixturePath,
  executeCommand,
  editAndSave,
  getFixtureUri,
} from "./support.ts";

const [HANDLER, MAIN] = ["app/lib/handler.dart", "app/bin/main.dart"];

async function findRestartFix(file: string) {
  const actions = await executeCommand<vscode.CodeAction[]>(
    "vscode.executeCodeActionProvider",
    getFixtureUri(file),
    getDiagnostics(file)[0].range,
  );
  return actions.find(({ title }) => title === "Hot Restart")?.command;
}

describe("a program launched through a symlink", () => {
  let app: LaunchedSession;
  const getStatusLabel = () => getStatusText(app.session).text;
  const waitForOutcome = async () => (await app.reports.waitForNext()).outcome;

  before(async () => {
    symlinkSync(getFixturePath("app"), getFixturePath("linked äpp"), "junction");
    app = await LaunchedSession.startServer({ program: getFixturePath("linked äpp/bin/main.dart") });
    await app.fetchResponse();
  });
  after(() => app.stop());

  it("has a diagnostic at the location of a compile error until it is fixed", async () => {
    await editAndSave(HANDLER, "++count", "++cuont");
    assert.equal(await waitForOutcome(), "compileError");
    const [{ range, severity, message }] = getDiagnostics(HANDLER);
    assert.deepEqual([range.start.line, range.start.character], [14, 17]);
    assert.equal(severity, vscode.DiagnosticSeverity.Error);
    assert.match(message, /cuont/);
    assert.match(getStatusLabel(), /^Error at handler\.dart:15: /);
    assert.equal(await findRestartFix(HANDLER), undefined);
    await editAndSave(HANDLER, "++cuont", "++count");
    await waitForOutcome();
    assert.deepEqual(getDiagnostics(HANDLER), []);
  });

  it("has a diagnostic with a restart quick fix at the class that caused a rejection", async () => {
    await editAndSave(HANDLER, "class Box", "class Box<T>");
    assert.equal(await waitForOutcome(), "rejected");
    assert.equal(getDiagnostics(HANDLER)[0].range.start.line, 5);
    assert.match(getStatusLabel(), /^Restart needed: .*Box/);
    assert.ok(await findRestartFix(HANDLER));
    await editAndSave(HANDLER, "class Box<T>", "class Box");
    await waitForOutcome();
    assert.deepEqual(getDiagnostics(HANDLER), []);
  });

  it("has a warning on stale code until the edit is reverted", async () => {
    await editAndSave(HANDLER, "count = 0", "count = 50");
    assert.equal(await waitForOutcome(), "applied");
    await editAndSave("app/lib/second.dart", /b\d+/, "b20");
    assert.equal(await waitForOutcome(), "applied");
    const [{ range, severity }] = getDiagnostics(HANDLER);
    assert.equal((await openFile(HANDLER)).getText(range), "var count = 50;");
    assert.equal(severity, vscode.DiagnosticSeverity.Warning);
    assert.equal(getStatusLabel(), "Restart needed: count");
    await editAndSave(HANDLER, "count = 50", "count = 0");
    await waitForOutcome();
    assert.deepEqual(getDiagnostics(HANDLER), []);
  });

  it("restarts from the quick fix, which clears the warning", async () => {
    await editAndSave(MAIN, "server.listen", "print('edited');\n  server.listen");
    await waitForOutcome();
    const fix = (await findRestartFix(MAIN))!;
    await executeCommand(fix.command, ...fix.arguments!);
    assert.equal(await waitForOutcome(), "restarted");
    await app.lines.waitForLine(/^edited/);
    await app.waitForServerUrl();
    assert.deepEqual(getDiagnostics(MAIN), []);
  });

  it("hot restarts from the editor's Restart button, in the same session", async () => {
    await app.fetchResponse();
    await executeCommand("workbench.action.debug.restart");
    assert.equal(await waitForOutcome(), "restarted");
    await app.waitForServerUrl();
    assert.match(await app.fetchResponse(), /^1 /);
    assert.equal(vscode.debug.activeDebugSession, app.session.debugSession);
  });

  it("serves DevTools on request, and still reloads", async () => {
    const url = await executeCommand<string>("hotdart.openDevTools");
    assert.equal((await fetch(url)).status, 200);
    await editAndSave("app/lib/second.dart", /b\d+/, "b0");
    assert.equal(await waitForOutcome(), "applied");
    assert.match(await app.fetchResponse(), /^2 .* b0/);
  });
});
