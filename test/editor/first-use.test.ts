/** @module-tag posix */
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sdk } from "../support/program.ts";
import { Project, PUBSPEC, createValueSource } from "../support/project.ts";
import { createFlutterProject, createFakeFlutterTool } from "../targets/flutter-app.ts";
import { skipAfterFailure } from "./harness/skip-after-failure.ts";
import { buildVsix } from "./harness/vsix.ts";
import { Workbench } from "./harness/workbench.ts";

const createMainSource = (name: string) => `import 'dart:io';
import 'dart:isolate';
import 'package:app/value.dart';

void main() {
  print('${name} \${value()} pid $pid');
  ReceivePort();
}
`;

/** Creates an SDK without a `version` file, whose `bin/dart` creates the file `invoked` when it runs. */
function createSpySdk() {
  const directory = new Project({}, { name: "sdk", bare: true });
  directory.writeFile(
    "bin/dart",
    `#!/bin/sh\ntouch "${directory.getPath("invoked")}"\nexec "${sdk.dart}" "$@"\n`,
  );
  chmodSync(directory.getPath("bin/dart"), 0o755);
  symlinkSync(join(sdk.root, "lib"), directory.getPath("lib"));
  return directory;
}

/** Creates a Flutter SDK that lists two devices. `flutter devices` blocks while the file `block` exists. */
function createFakeFlutterSdk() {
  const devices = ["Phone", "Tablet"].map((name) => ({
    id: name.toLowerCase(),
    name,
    targetPlatform: "ios",
    emulator: true,
  }));
  const directory = new Project({}, { name: "flutter", bare: true });
  directory.writeFile(
    "bin/flutter",
    `#!/bin/sh\n[ "$1" = devices ] || exec "${createFakeFlutterTool()}" "$@"\n[ -e "${directory.getPath("block")}" ] && exec sleep 100\necho '${JSON.stringify(devices, null, 2)}'`,
  );
  chmodSync(directory.getPath("bin/flutter"), 0o755);
  return directory;
}

/** Covers prompts and notifications, which the extension API cannot observe. */
describe("a fresh clone", () => {
  skipAfterFailure();
  const spySdk = createSpySdk();
  const flutter = createFakeFlutterSdk();
  let editor: Workbench;
  const waitForSpySdkTitle = () =>
    editor.page.locator(".quick-input-title", { hasText: `Dart ${sdk.version} in ${spySdk.root}` }).waitFor();

  beforeAll(async () => {
    const files = {
      "pubspec.yaml": PUBSPEC,
      "extra/pubspec.yaml": PUBSPEC.replace("app", "extra"),
      "bin/one.dart": createMainSource("one"),
      "bin/two.dart": createMainSource("two"),
      "lib/value.dart": createValueSource("shared"),
      ".vscode/settings.json": JSON.stringify({ "hotdart.sdkPath": spySdk.root }),
    };
    editor = await Workbench.open({
      vsix: await buildVsix(),
      workspace: new Project(files, { bare: true }).root,
      resolvePackages: false,
      untrusted: true,
      env: { FLUTTER_ROOT: flutter.root },
      settings: { "security.workspace.trust.startupPrompt": "never" },
    });
  });
  afterAll(() => editor?.close());

  test("executes nothing until the workspace is trusted", async () => {
    await editor.openFile("lib/value.dart");
    await editor.waitForText("statusBar", "Restricted Mode");
    await expect.poll(() => editor.readHostLog(), { timeout: 45_000 }).toMatch(/ActivateExtension hotdart\./);
    await editor.saveScreenshot("untrusted");
    expect((await editor.searchPalette("Hotdart")).filter((entry) => entry.startsWith("Hotdart:"))).toEqual(
      [],
    );
    expect(existsSync(spySdk.getPath("invoked"))).toBe(false);

    await editor.runCommand("Workspaces: Manage Workspace Trust");
    await editor.clickButton("Trust");
    await editor.getRows("statusBar").filter({ hasText: "Restricted Mode" }).waitFor({ state: "hidden" });
    await editor.pressKeys("Escape");
    await editor.openFile("lib/value.dart");
    await editor.waitForText(
      "notifications",
      /language server cannot start, because this SDK has no "version" file/,
    );
    expect(existsSync(spySdk.getPath("invoked"))).toBe(true);
    await editor.saveScreenshot("trusted");
  });

  test("prompts to get packages, then shows and changes the SDK", async () => {
    // The notification toast is hidden after 10 seconds, so open the notification center.
    await editor.runCommand("Notifications: Show Notifications");
    await editor.clickButton("Get Packages");
    await editor.waitForText("statusBar", "Packages are up to date");
    expect(existsSync(join(editor.workspaceDirectory, ".dart_tool/package_config.json"))).toBe(true);
    await editor.clickButton("Choose SDK");
    await waitForSpySdkTitle();
    await editor.pickItem("Find it automatically");
    await editor.waitForText("statusBar", `Using Dart ${sdk.version}`);
    await editor.runCommand("Notifications: Clear All Notifications");
  });

  test("prompts once for the entry point, and prompts for a restart after a crash", async () => {
    await editor.openFile("lib/value.dart");
    await editor.pressKeys("F5");
    await editor.pickItem("two.dart");
    const pids: string[] = [];
    const waitForNewPid = async () => {
      const line = await editor.waitForText(
        "debugConsole",
        new RegExp(`two shared pid (?!(${pids.join("|")})$)\\d`),
      );
      pids.push(/pid (\d+)/.exec(line)![1]);
    };
    await waitForNewPid();
    process.kill(Number(pids[0]), "SIGKILL");
    await editor.waitForText("notifications", "two.dart was terminated by signal SIGKILL");
    await editor.saveScreenshot("crashed");
    await editor.clickButton("Hot Restart");
    await editor.waitForText("statusBar", "Live: Restarted");
    await waitForNewPid();
    await editor.stopProgram();
    await editor.pressKeys("F5");
    await waitForNewPid();
    expect((await editor.searchPalette("Toggle Debug Paint")).join()).not.toContain("Hotdart");
    await editor.stopProgram();
  });

  test("Choose Entry Point changes what F5 runs", async () => {
    await editor.runCommand("Hotdart: Choose Entry Point");
    await editor.pickItem("one.dart");
    await editor.pressKeys("F5");
    await editor.waitForText("debugConsole", "one shared pid");
    await editor.stopProgram();
  });

  test("saving the pubspec runs pub get", async () => {
    await editor.openFile("pubspec.yaml");
    await editor.replaceLine(1, "dependencies: { extra: { path: extra } }\nname: app");
    await editor.pressKeys("ControlOrMeta+S");
    const readPackageConfig = () =>
      readFileSync(join(editor.workspaceDirectory, ".dart_tool/package_config.json"), "utf8");
    await expect.poll(readPackageConfig, { timeout: 30_000 }).toContain('"extra"');
  });

  test("reports a missing main or SDK with a remedy, and prompts for the attach address", async () => {
    for (const name of ["one", "two"]) rmSync(join(editor.workspaceDirectory, "bin", `${name}.dart`));
    await editor.openFile("lib/value.dart");
    await editor.pressKeys("F5");
    await editor.waitForText("notifications", /There is no main\(\) function in app\. Add one/);

    await editor.runCommand("Hotdart: Attach to a Dart VM");
    await editor.page.locator(".quick-input-title", { hasText: "Attach to a Dart VM" }).waitFor();
    await editor.typeText("quickPick", "not an address\n");
    await editor.waitForText("dialog", /address/);
    await editor.saveScreenshot("bad-address");
    await editor.pressKeys("Escape");
    await editor.waitForSessionEnd();

    await editor.writeLaunchConfiguration({ name: "Invalid SDK", sdkPath: "nowhere" });
    await editor.pressKeys("F5");
    await editor.waitForText("notifications", /"nowhere", which is not a Dart SDK\. Set it to/);
    await editor.runCommand("Notifications: Clear All Notifications");
  });

  test("prompts for a Flutter device, and shows only the commands that the app supports", async () => {
    const app = createFlutterProject();
    flutter.writeFile("block", "");
    await editor.writeLaunchConfiguration({ name: "App", cwd: app.root, program: "lib/main.dart" });
    await editor.pressKeys("F5");
    const progressNotification = editor
      .getRows("notifications")
      .filter({ hasText: "Listing Flutter devices" });
    await progressNotification.waitFor();
    await editor.pressKeys("Shift+F5");
    await progressNotification.waitFor({ state: "hidden" });
    rmSync(flutter.getPath("block"));
    await editor.pressKeys("F5");
    await editor.waitForText("quickPick", "Tablet");
    // The editor refocuses this button while a launch starts, which must not close the quick pick.
    await editor.page.locator(".start-debug-action-item .codicon-debug-start").focus();
    await editor.pickItem("Tablet");
    await editor.waitForText("debugConsole", "built 1 one");
    expect(app.readFile("requests.log")).toContain("--device-id tablet");

    await editor.runCommand("Hotdart (Flutter): Toggle Debug Paint");
    await editor.waitForText("statusBar", "Debug Paint: on");
    const dumpCommands = (await editor.searchPalette("Hotdart (Flutter): Dump")).filter((entry) =>
      /Dump/.test(entry),
    );
    expect(dumpCommands).toEqual([expect.stringContaining("Dump Widget Tree")]);
    await editor.runCommand("Hotdart (Flutter): Dump Widget Tree");
    await editor.waitForText("editor", "Text(one)");
    await editor.saveScreenshot("flutter");
    await editor.stopProgram();

    await editor.runCommand("Hotdart: Choose Flutter Device");
    await editor.pickItem("Phone");
    await editor.pressKeys("F5");
    await editor.waitForText("statusBar", "Live");
    expect(app.readFile("requests.log")).toContain("--device-id phone");
    await editor.stopProgram();

    await editor.writeLaunchConfiguration({
      name: "Watch",
      cwd: app.root,
      program: "lib/main.dart",
      args: ["-d", "watch"],
    });
    await editor.pressKeys("F5");
    await editor.waitForText("statusBar", "Live");
    expect(app.readFile("requests.log")).toMatch(/--start-paused --target \S+ -d watch/);
    await editor.stopProgram();
  });

  test("uses the SDK directory that the user selects", async () => {
    await editor.runCommand("Hotdart: Choose Dart SDK");
    await editor.pickItem("Choose a directory");
    await editor.getRows("quickPick").filter({ hasText: ".." }).first().waitFor();
    await editor.page.locator(".quick-input-box input").fill(`${spySdk.root}/`);
    await expect.poll(() => editor.readLines("quickPick"), { timeout: 30_000 }).toEqual(["..", "bin", "lib"]);
    await editor.pressKeys("Enter");
    await editor.waitForText("statusBar", `Using Dart ${sdk.version}`);
    await editor.runCommand("Hotdart: Choose Dart SDK");
    await waitForSpySdkTitle();
  });
});
