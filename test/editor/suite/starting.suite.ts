import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { getWorkspaceFolder } from "../../../src/editor/documents.ts";
import { getSdkSearch } from "../../../src/editor/sdk/workspace-sdk.ts";
import {
  activateExtension,
  getFixtureWorkspace,
  LaunchedSession,
  getDiagnostics,
  waitForEvent,
  openFile,
  getFixturePath,
  executeCommand,
  editAndSave,
  waitUntil,
} from "./support.ts";

describe("launching", () => {
  it("provides Run and Debug CodeLenses only on main", async () => {
    const getLenses = async (file: string) =>
      executeCommand<vscode.CodeLens[]>("vscode.executeCodeLensProvider", (await openFile(file)).uri);
    assert.deepEqual(await getLenses("app/lib/first.dart"), []);
    const lenses = await getLenses("app/bin/tool.dart");
    assert.deepEqual(
      lenses.map(({ command, range }) => `${command!.title} ${range.start.line}`),
      ["Run 0", "Debug 0"],
    );
    const tool = await LaunchedSession.capture(() =>
      executeCommand(lenses[0].command!.command, ...lenses[0].command!.arguments!),
    );
    await tool.lines.waitForLine(/^tool arguments: \[\]/);
    assert.ok(tool.session.program.options.noDebug);
    await tool.stop();
  });

  it("finds the entry point that imports the open file, and reloads only the programs that import a saved file", async () => {
    await openFile("app/lib/second.dart");
    const app = await LaunchedSession.capture(() => executeCommand("hotdart.debug"));
    assert.equal(app.session.program.options.program, getFixturePath("app/bin/main.dart"));
    await app.waitForServerUrl();

    assert.ok(!existsSync(getFixturePath("other/.dart_tool")));
    const other = await LaunchedSession.startConfiguration("other", { program: "bin/main.dart" });
    await other.lines.waitForLine(/^main: w0/);
    await editAndSave("other/lib/message.dart", "w0", "w1");
    assert.equal((await other.reports.waitForNext()).outcome, "applied");
    assert.equal((await app.runReloadCommand()).outcome, "unchanged");
    await Promise.all([app.stop(), other.stop()]);
  });

  it("uses the first workspace folder while the active file is outside the workspace", async () => {
    await vscode.window.showTextDocument(vscode.Uri.file(join(process.env.DART_SDK!, "version")));
    assert.equal(getWorkspaceFolder(), getFixtureWorkspace("app"));
  });

  it("Get Packages runs pub get even if the pubspec is unchanged", async () => {
    rmSync(getFixturePath("app/pubspec.lock"));
    await openFile("app/pubspec.yaml");
    await executeCommand("hotdart.getPackages");
    assert.ok(existsSync(getFixturePath("app/pubspec.lock")));
  });

  it("retains the diagnostics of a failed launch until the next edit", async () => {
    await editAndSave("other/bin/secondary.dart", "print", "prnt");
    const ended = waitForEvent((await activateExtension()).onDidEnd);
    void vscode.debug.startDebugging(getFixtureWorkspace("other"), {
      type: "hotdart",
      request: "launch",
      name: "secondary",
      program: "bin/secondary.dart",
    });
    await ended;
    assert.match(getDiagnostics("other/bin/secondary.dart")[0].message, /prnt/);
    await editAndSave("other/bin/secondary.dart", "prnt", "print");
    assert.deepEqual(getDiagnostics("other/bin/secondary.dart"), []);
  });

  it("attaches to a VM, reloads it on save, and leaves it running", async () => {
    const flags = ["--enable-vm-service=0", "--no-dds", "--write-service-info=service.json"];
    const vm = spawn(join(process.env.DART_SDK!, "bin", "dart"), [...flags, "bin/main.dart"], {
      cwd: getFixturePath("app"),
    });
    try {
      let output = "";
      const url = await new Promise<string>((resolve) => {
        vm.stdout.on("data", (text) => {
          const match = /Listening on (http\S+)/.exec((output += text));
          if (match) resolve(match[1]);
        });
      });
      const attached = await LaunchedSession.startConfiguration("app", {
        request: "attach",
        vmServiceInfoFile: "service.json",
      });
      const { program } = attached.session;
      while (program.status === "starting") await new Promise((resolve) => program.once("status", resolve));
      await editAndSave("app/lib/first.dart", /a\d+/, "a30");
      await attached.reports.waitForNext(({ outcome }) => outcome === "applied");
      await attached.stop();
      assert.match(await (await fetch(url)).text(), /^1 a30/);
    } finally {
      vm.kill();
    }
  });

  it("provides build tasks with a problem matcher", async () => {
    const tasks = await vscode.tasks.fetchTasks({ type: "hotdart" });
    assert.equal(tasks.length, 16);
    const task = tasks.find(
      ({ name, scope }) => name === "kernel bin/tool.dart" && scope === getFixtureWorkspace("app"),
    )!;
    const runBuildTask = async () => {
      const processEnded = waitForEvent(vscode.tasks.onDidEndTaskProcess);
      const taskEnded = waitForEvent(vscode.tasks.onDidEndTask);
      await vscode.tasks.executeTask(task);
      await taskEnded;
      return (await processEnded).exitCode;
    };
    assert.equal(await runBuildTask(), 0);
    assert.ok(existsSync(getFixturePath("app/build/tool.dill")));

    await editAndSave("app/bin/tool.dart", "print", "prnt");
    assert.notEqual(await runBuildTask(), 0);
    await waitUntil(
      vscode.languages.onDidChangeDiagnostics,
      () => getDiagnostics("app/bin/tool.dart").length > 0,
    );
    const [{ message, range }] = getDiagnostics("app/bin/tool.dart");
    assert.match(message, /prnt/);
    assert.deepEqual([range.start.line, range.start.character], [1, 2]);
  });

  // Must run last: it sets invalid SDK paths for the workspace folder "other".
  it("prefers Dart-Code's Flutter SDK for a Flutter package only", async () => {
    const getSdkSettingName = (file: string) =>
      getSdkSearch(getFixtureWorkspace("other"), getFixturePath(file)).override?.optionName;
    for (const name of ["other/ui", "other/.vscode"]) mkdirSync(getFixturePath(name));
    writeFileSync(getFixturePath("other/ui/pubspec.yaml"), "dependencies:\n  flutter:\n    sdk: flutter\n");
    writeFileSync(getFixturePath("other/.vscode/settings.json"), "{}");
    await editAndSave(
      "other/.vscode/settings.json",
      "{}",
      '{ "dart.sdkPath": "a", "dart.flutterSdkPath": "b" }',
    );
    await waitUntil(vscode.workspace.onDidChangeConfiguration, () => getSdkSettingName("other/lib"));
    assert.deepEqual(["other/lib", "other/ui"].map(getSdkSettingName), [
      "dart.sdkPath",
      "dart.flutterSdkPath",
    ]);
  });
});
