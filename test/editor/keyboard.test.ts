/** @module-tag posix */
import { spawn } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import JSZip from "jszip";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resolveProjectPath } from "../../scripts/support/project.ts";
import { LineQueue } from "../support/event-queue.ts";
import { sdk } from "../support/program.ts";
import { skipAfterFailure } from "./harness/skip-after-failure.ts";
import { buildVsix } from "./harness/vsix.ts";
import { Workbench } from "./harness/workbench.ts";

const ECHO_SOURCE = `import 'dart:io';

void main() {
  print('terminal: \${stdin.hasTerminal}, pid $pid');
  var count = 0;
  stdin.listen((bytes) => print('line \${++count} is \${String.fromCharCodes(bytes).trim()}'));
}
`;

const CLOCK_SOURCE = `import 'dart:async';
class Clock {}
final clock = Clock();
String? cached;
String getLabel() => cached ??= 'one'.trim();
void main() {
  print('\${clock.runtimeType} is \${getLabel()}');
  Timer.periodic(Duration(milliseconds: 100), (_) => getLabel());
}
`;

/** The tests save screenshots in test-results. */
describe("the installed extension, driven by keyboard input", () => {
  skipAfterFailure();
  let vsix: string;
  let editor: Workbench;
  let url: string;
  const fetchResponse = async () => (await (await fetch(url)).text()).trim();
  const getReloadRows = () =>
    editor.page.frameLocator("iframe.webview").frameLocator("#active-frame").locator("button");
  const saveLine = async (line: number, text: string) => {
    await editor.replaceLine(line, text);
    await editor.pressKeys("ControlOrMeta+S");
  };
  const waitForNewUrl = async () => {
    const newUrlPattern = new RegExp(`Listening on (?!${url?.replaceAll(".", "\\.")})http`);
    url = /http\S+/.exec(await editor.waitForText("debugConsole", newUrlPattern))![0];
  };

  beforeAll(async () => {
    vsix = await buildVsix();
    editor = await Workbench.open({ vsix, workspace: resolveProjectPath("examples") });
  });
  afterAll(() => editor?.close());

  test("the package contains only runtime files and metadata", async () => {
    const files = Object.keys((await JSZip.loadAsync(await readFile(vsix))).files);
    const runtimePattern = /^extension\/(dist\/[\w-]+\.js|(media|syntaxes)\/.*|package\.json)$/;
    const metadataPattern = /^[^/]+$|(readme|changelog)\.md$|(license|notices)\.txt$|images\/reload\.png$/i;
    expect(files).toContain("extension/dist/extension.js");
    expect(files.filter((file) => !runtimePattern.test(file) && !metadataPattern.test(file))).toEqual([]);
  });

  test("F5 in a library runs its program, and stops at a breakpoint", async () => {
    await editor.openFile("lib/greeting.dart");
    await editor.moveCursor(4);
    await editor.pressKeys("F9", "F5");
    await waitForNewUrl();
    await editor.waitForText("statusBar", "Live");
    await editor.saveScreenshot("1-running");
    const firstResponse = fetchResponse();
    await editor.waitForText("sideBar", /count ?= ?1/);
    await editor.getRows("sideBar").filter({ hasText: "Event Loop" }).click();
    await editor.waitForText("sideBar", /Ports ?= ?[1-9]/);
    await editor.saveScreenshot("2-breakpoint");
    await editor.pressKeys("F5");
    expect(await firstResponse).toBe("Hello from Dart! This is request 1.");
  });

  test("Ctrl+S changes the response and keeps the count", async () => {
    await editor.openFile("lib/greeting.dart");
    await editor.replaceLine(4, "return 'Hello again! This is request $count.';");
    await editor.waitForText("statusBar", "Unsaved edits are not running");
    await editor.pressKeys("ControlOrMeta+S");
    await editor.waitForText("statusBar", /Live: Reloaded lib.greeting\.dart in \d+ ms/);
    await editor.waitForText("debugConsole", /Reloaded lib.greeting\.dart in \d+ ms/);
    await editor.saveScreenshot("3-reloaded");
    const secondResponse = fetchResponse();
    await editor.waitForText("sideBar", /count ?= ?2/);
    await editor.pressKeys("F5");
    expect(await secondResponse).toBe("Hello again! This is request 2.");
    expect(await editor.readLines("notifications")).toEqual([]);
  });

  test("a save while paused prompts to restart the frame", async () => {
    const thirdResponse = fetchResponse();
    await editor.waitForText("sideBar", /count ?= ?3/);
    await saveLine(4, "return 'Hello at last! This is request $count.';");
    await editor.waitForText("notifications", "greeting");
    await editor.saveScreenshot("4-rerun");
    await editor.waitForText("sideBar", "greeting (old code)");
    await editor.clickButton("Rerun with New Code");
    await editor.waitForText("sideBar", /^greeting(?! \(old)(?!\.dart)/);
    await editor.runCommand("Remove All Breakpoints");
    await editor.runCommand("Debug: Continue");
    expect(await thirdResponse).toBe("Hello at last! This is request 3.");
    await editor.waitForText("statusBar", "Live");
  });

  test("Ctrl+Shift+F5 resets the count", async () => {
    await editor.pressKeys("ControlOrMeta+Shift+F5");
    await waitForNewUrl();
    await editor.waitForText("statusBar", /Live: Restarted in \d+ ms/);
    expect(await fetchResponse()).toBe("Hello at last! This is request 1.");
    await editor.saveScreenshot("5-restarted");
  });

  test("a rejection prompts for a restart", async () => {
    await editor.openFile("lib/server.dart");
    await saveLine(4, "class Box {} final box = Box();");
    await editor.waitForText("statusBar", "Reloaded lib/server.dart");
    await editor.runCommand("Debug Console: Focus on Debug Console View");
    await editor.typeText("debugConsole", "box\n");
    await editor.waitForText("debugConsole", "Box");
    await editor.openFile("lib/server.dart");
    await saveLine(4, "class Box<T> {} final box = Box();");
    await editor.waitForText("statusBar", /Restart needed: .*Box/);
    await editor.waitForText("notifications", /Not reloaded\. .*Box/);
    await editor.saveScreenshot("6-rejected");
    await editor.clickButton("Hot Restart");
    await editor.waitForText("statusBar", "Live: Restarted");
  });

  test("the Reloads view does not parse user text as HTML, and opens a diff by keyboard", async () => {
    await editor.openFile("lib/greeting.dart");
    await saveLine(4, "return <List<int>>[];");
    await editor.waitForText("statusBar", /Error at greeting\.dart:4/);
    await editor.runCommand("Hotdart: Focus on Reloads View");
    expect(await getReloadRows().first().innerText()).toContain("'List<List<int>>'");
    expect(await getReloadRows().count()).toBe(7);
    const hasFocus = () =>
      getReloadRows()
        .first()
        .evaluate((row) => row.ownerDocument.hasFocus());
    await expect.poll(hasFocus, { timeout: 45_000 }).toBe(true);
    await editor.pressKeys("End", "ArrowUp", "Enter");
    await editor.page
      .locator(".monaco-diff-editor .view-line", { hasText: "Hello again!" })
      .first()
      .waitFor();
    await editor.page
      .locator(".monaco-diff-editor .view-line", { hasText: "Hello at last!" })
      .first()
      .waitFor();
    await editor.saveScreenshot("7-diff");
    await editor.runCommand("View: Close All Editors");
  });

  test("Ctrl+F5 excludes unsaved files, and Save and Hot Reload loads them as one diff", async () => {
    await editor.openFile("lib/greeting.dart");
    await editor.replaceLine(4, "return 'Both at once, request $count.';");
    // The last test pauses at this breakpoint.
    await editor.pressKeys("F9");
    await editor.openFile("lib/server.dart");
    await editor.replaceLine(5, "/// The second edit.");
    await editor.pressKeys("Control+F5");
    await editor.waitForText("debugConsole", /unsaved changes in \w+\.dart, \w+\.dart are not running/);
    await editor.runCommand("Hotdart: Save and Hot Reload");
    await editor.waitForText("statusBar", "Live: Reloaded");
    await getReloadRows()
      .filter({ hasText: "greeting.dart" })
      .filter({ hasText: "server.dart" })
      .first()
      .click();
    for (const hasText of ["Both at once", "The second edit"]) {
      await editor.page.locator(".multiDiffEditor .view-line", { hasText }).first().waitFor();
    }
    await editor.saveScreenshot("8-two-diffs");
    expect(await getReloadRows().count()).toBe(9);
    await editor.stopProgram();
  });

  test("a dart configuration runs in a terminal, which a hot restart reuses", async () => {
    await writeFile(join(editor.workspaceDirectory, "bin/echo.dart"), ECHO_SOURCE);
    await editor.writeLaunchConfiguration({
      type: "dart",
      name: "Echo",
      program: "bin/echo.dart",
      console: "terminal",
    });
    await editor.runCommand("Hotdart: Run a Dart Launch Configuration");
    await editor.pickItem("Echo (hotdart)");
    const [pid] = /\d+/.exec(await editor.waitForText("terminal", "terminal: true"))!;
    await editor.page.locator(".terminal-wrapper.active .xterm").click();
    await editor.typeText("terminal", "before\n");
    await editor.waitForText("terminal", "line 1 is before");
    await editor.runCommand("Hotdart: Hot Restart");
    await editor.waitForText("terminal", new RegExp(`terminal: true, pid (?!${pid})`));
    await editor.typeText("terminal", "after\n");
    await editor.waitForText("terminal", "line 1 is after");
    await editor.stopProgram();
  });

  test("code that has not run has a gutter mark, and a rejection offers Reload Anyway", async () => {
    await writeFile(join(editor.workspaceDirectory, "bin/clock.dart"), CLOCK_SOURCE);
    await editor.writeLaunchConfiguration({ name: "Clock", program: "bin/clock.dart" });
    await editor.openFile("bin/clock.dart");
    await editor.pressKeys("F5");
    await editor.waitForText("statusBar", "Live");
    await editor.runCommand("Debug Console: Focus on Debug Console View");
    await editor.waitForText("debugConsole", "Clock is one");
    await editor.openFile("bin/clock.dart");
    const mark = editor.page.locator(".glyph-margin-widgets [class*=TextEditorDecorationType]");
    await saveLine(5, "String getLabel() => cached ??= 'two'.trim();");
    await editor.waitForText("debugConsole", "Not run since the reload: getLabel.");
    await mark.waitFor();
    await saveLine(2, "class Clock { late int hour; }");
    await editor.waitForText("notifications", /Not reloaded\. Clock\.hour is new/);
    await editor.saveScreenshot("9-reload-anyway");
    await editor.clickButton("Reload Anyway");
    await editor.waitForText("statusBar", "Live: Reloaded");
    await editor.stopProgram();
    await mark.waitFor({ state: "hidden" });
  });

  test("closing the window removes the breakpoint and resumes an attached program", async () => {
    const flags = ["--enable-vm-service=0", "--no-dds", "--write-service-info=service.json"];
    using vm = spawn(sdk.dart, [...flags, "bin/main.dart"], {
      cwd: editor.workspaceDirectory,
      env: { ...process.env, PORT: "0" },
    });
    const lines = new LineQueue();
    vm.stdout.on("data", (text) => lines.write(String(text)));
    await editor.writeLaunchConfiguration({
      request: "attach",
      name: "External VM",
      vmServiceInfoFile: "service.json",
    });
    url = /http\S+/.exec(await lines.waitForLine(/^Listening/))![0];
    await editor.pressKeys("F5");
    await editor.waitForText("statusBar", "Live");
    const pausedResponse = fetchResponse();
    await editor.waitForText("sideBar", /count ?= ?1/);
    await editor.page.close({ runBeforeUnload: true });
    expect(await pausedResponse).toBe("Both at once, request 1.");
    expect(await fetchResponse()).toBe("Both at once, request 2.");
  });
});
