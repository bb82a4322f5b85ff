import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { getStatusText } from "../../../src/editor/status/status-text.ts";
import { EventQueue } from "../../support/event-queue.ts";
import {
  LaunchedSession,
  waitForEvent,
  openFile,
  getFixturePath,
  executeCommand,
  editAndSave,
  updateSetting,
  editDocument,
  editExternally,
} from "./support.ts";

const [FIRST_FILE, SECOND_FILE] = ["app/lib/first.dart", "app/lib/second.dart"];
const [FIRST_VALUE, SECOND_VALUE] = [/a\d+/, /b\d+/];

describe("saving", () => {
  let app: LaunchedSession;
  const speculativeCompiles = new EventQueue<{ text: string; isCompiled: boolean }>();
  const getStatusLabel = () => getStatusText(app.session).text;

  before(async () => {
    app = await LaunchedSession.startServer({ noDebug: true });
    const { program } = app.session;
    const compileAhead = program.compileUnsavedText.bind(program);
    program.compileUnsavedText = async (path, text) => {
      const isCompiled = await compileAhead(path, text);
      speculativeCompiles.add({ text, isCompiled });
      return isCompiled;
    };
  });
  after(() => app.stop());

  it("reloads once, also without debugging, and keeps the state", async () => {
    assert.equal(await app.fetchResponse(), "1 a0 b0 box");
    await editAndSave(FIRST_FILE, FIRST_VALUE, "a1");
    assert.deepEqual((await app.reports.waitForNext()).files, [getFixturePath(FIRST_FILE)]);
    assert.equal(await app.fetchResponse(), "2 a1 b0 box");
    assert.match(getStatusLabel(), /^Live: Reloaded lib.first\.dart in \d+ ms$/);
    await executeCommand("workbench.action.files.save");
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
  });

  it("compiles unsaved text, but loads it on neither a reload nor a restart", async () => {
    await editDocument(FIRST_FILE, FIRST_VALUE, "a2");
    assert.ok((await speculativeCompiles.waitForNext(({ text }) => text.includes("a2"))).isCompiled);
    assert.equal(getStatusLabel(), "Unsaved edits are not running");
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
    await app.lines.waitForLine(/unsaved changes in first\.dart are not running/);
    await executeCommand("hotdart.hotRestart");
    assert.equal((await app.reports.waitForNext()).outcome, "restarted");
    await app.waitForServerUrl();
    assert.equal(await app.fetchResponse(), "1 a1 b0 box");
  });

  it("loads only the saved one of two edited files, and not one closed without saving", async () => {
    await editAndSave(SECOND_FILE, SECOND_VALUE, "b1");
    assert.deepEqual((await app.reports.waitForNext()).files, [getFixturePath(SECOND_FILE)]);
    assert.match(await app.fetchResponse(), /a1 b1/);
    await openFile(FIRST_FILE);
    await executeCommand("workbench.action.revertAndCloseActiveEditor");
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
    assert.match(await app.fetchResponse(), /a1 b1/);
  });

  it("does not load an edit that was compiled and then undone", async () => {
    await editDocument(FIRST_FILE, "return", "return 'undone' +");
    await speculativeCompiles.waitForNext(({ text }) => text.includes("undone"));
    await executeCommand("undo");
    await editAndSave(SECOND_FILE, SECOND_VALUE, "b2");
    await app.reports.waitForNext();
    assert.match(await app.fetchResponse(), /^\d+ a1 b2/);
  });

  it("reloads once for Save All, even when one file is slow to save", async () => {
    await editDocument(FIRST_FILE, FIRST_VALUE, "a3");
    await editDocument(SECOND_FILE, SECOND_VALUE, "b3");
    const delayListener = vscode.workspace.onWillSaveTextDocument((event) => {
      if (event.document.fileName === getFixturePath(SECOND_FILE))
        event.waitUntil(waitForEvent(vscode.workspace.onDidSaveTextDocument));
    });
    await executeCommand("workbench.action.files.saveAll");
    delayListener.dispose();
    assert.deepEqual((await app.reports.waitForNext()).files.sort(), [
      getFixturePath(FIRST_FILE),
      getFixturePath(SECOND_FILE),
    ]);
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
  });

  it("reloads once for Save and Hot Reload", async () => {
    await editDocument(FIRST_FILE, FIRST_VALUE, "a31");
    await speculativeCompiles.waitForNext(({ text }) => text.includes("a31"));
    await executeCommand("hotdart.saveAndReload");
    assert.equal((await app.reports.waitForNext()).outcome, "applied");
    assert.equal(app.session.lastReport?.outcome, "applied");
  });

  it("loads the formatted text when formatOnSave is enabled", async () => {
    await updateSetting("editor.formatOnSave", true);
    await editAndSave(FIRST_FILE, /'a\d+'/, "    'a4'   ");
    await app.reports.waitForNext();
    await updateSetting("editor.formatOnSave", undefined);
    const formatted = "String getFirst() {\n  return 'a4';\n}\n";
    assert.equal(readFileSync(getFixturePath(FIRST_FILE), "utf8"), formatted);
    assert.equal(app.session.program.sources.get(getFixturePath(FIRST_FILE))?.text, formatted);
  });

  it("starts no speculative compile when compileAhead is false", async () => {
    await updateSetting("hotdart.compileAhead", false);
    await editAndSave(FIRST_FILE, FIRST_VALUE, "a5");
    await app.reports.waitForNext();
    await updateSetting("hotdart.compileAhead", undefined);
    assert.ok(!speculativeCompiles.items.some(({ text }) => text.includes("a5")));
  });

  it("with reloadOnSave never, reloads on a command or an external write, but not on a save", async () => {
    await updateSetting("hotdart.reloadOnSave", "never");
    const outdated = waitForStatus("outdated");
    await editAndSave(FIRST_FILE, FIRST_VALUE, "a6");
    await outdated;
    assert.match(await app.fetchResponse(), /a5/);
    assert.equal((await app.runReloadCommand()).outcome, "applied");
    const outdatedAgain = waitForStatus("outdated");
    await editDocument(FIRST_FILE, FIRST_VALUE, "a60");
    await executeCommand("workbench.action.files.saveWithoutFormatting");
    await outdatedAgain;
    assert.equal((await app.runReloadCommand()).outcome, "applied");
    await editExternally(FIRST_FILE, FIRST_VALUE, "a7");
    assert.equal((await app.reports.waitForNext()).reason, "watch");
    assert.match(await app.fetchResponse(), /a7/);
  });

  it("with reloadOnSave manual, ignores an auto-save and reloads on a manual save", async () => {
    await updateSetting("hotdart.reloadOnSave", "manual");
    await updateSetting("files.autoSaveDelay", 1);
    await updateSetting("files.autoSave", "afterDelay");
    const autoSaved = Promise.all([
      waitForStatus("outdated"),
      waitForEvent(vscode.workspace.onDidSaveTextDocument),
    ]);
    await editDocument(FIRST_FILE, FIRST_VALUE, "a8");
    await autoSaved;
    assert.equal(getStatusLabel(), "Saved, not reloaded");
    assert.match(await app.fetchResponse(), /a7/);
    await executeCommand("workbench.action.files.save");
    assert.equal((await app.reports.waitForNext()).outcome, "applied");
    assert.match(await app.fetchResponse(), /a8/);
    await updateSetting("files.autoSave", undefined);
    await updateSetting("hotdart.reloadOnSave", undefined);
  });

  function waitForStatus(expected: string) {
    return new Promise<void>((resolve) =>
      app.session.program.on("status", (status) => status === expected && resolve()),
    );
  }
});
