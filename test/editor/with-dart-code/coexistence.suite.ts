import assert from "node:assert/strict";
import * as vscode from "vscode";
import { getDartConfigurations } from "../../../src/editor/launch/dart-configurations.ts";
import { getLanguageServerPids } from "../harness/language-servers.ts";
import {
  activateExtension,
  getFixtureWorkspace,
  LaunchedSession,
  openFile,
  executeCommand,
  editAndSave,
} from "../suite/support.ts";

describe("with Dart-Code enabled", () => {
  it("provides no CodeLenses", async () => {
    await activateExtension();
    const { uri } = await openFile("app/bin/main.dart");
    assert.deepEqual(await executeCommand("vscode.executeCodeLensProvider", uri), []);
  });

  it("runs a configuration of type dart", async () => {
    const [configuration] = getDartConfigurations(getFixtureWorkspace("app"));
    assert.equal(configuration.name, "Tool (hotdart)");
    const tool = await LaunchedSession.capture(() =>
      vscode.debug.startDebugging(getFixtureWorkspace("app"), configuration),
    );
    await tool.lines.waitForLine(/^tool arguments: \[a b\]/);
    await tool.stop();
  });

  it("reloads its own program once", async () => {
    const app = await LaunchedSession.startServer();
    await editAndSave("app/lib/first.dart", "a0", "a1");
    assert.equal((await app.reports.waitForNext()).outcome, "applied");
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
    await app.stop();
  });

  it("has started no language server", () => {
    assert.deepEqual(getLanguageServerPids(), []);
  });
});
