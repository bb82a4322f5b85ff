import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import type { DebuggerHooks } from "../../src/reloaders/reloader.ts";
import { FlutterActions } from "../../src/reload/flutter/actions.ts";
import type { ProgramArguments } from "../../src/targets/options.ts";
import type { ProgramSetup } from "../../src/reload/program.ts";
import { listDevices } from "../../src/targets/flutter/devices.ts";
import { isFlutterProject } from "../../src/targets/flutter/project.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { createProgram, launchProgram, sdk } from "../support/program.ts";
import { Project, createValueSource } from "../support/project.ts";
import { createFlutterProject, FRAMEWORK_MAIN, createFakeFlutterTool } from "./flutter-app.ts";
import {
  connectClient,
  createDartRunCommand,
  attachProgram,
  noopDebugger,
  startExternalVm,
} from "./support.ts";

const customTool = createFakeFlutterTool();
const createApp = (project: Project, args: ProgramArguments = {}, setup?: Partial<ProgramSetup>) =>
  createProgram(project, { program: project.getPath("lib/main.dart"), customTool, ...args }, setup);
const readToolRequests = (project: Project) => project.readFile("requests.log").trim().split("\n");
const createFrameworkProject = () =>
  new Project({ "bin/main.dart": FRAMEWORK_MAIN, "lib/value.dart": createValueSource("one") });

test("an app is built, reloaded, restarted and stopped through the tool", async () => {
  const project = createFlutterProject();
  const events: string[] = [];
  const getLoadedValue = () =>
    /'(\w+)'/.exec(program.sources.get(project.getPath("lib/value.dart"))!.text)![1];
  const debuggerHooks: DebuggerHooks = {
    ...noopDebugger,
    hasBreakpoints: () => true,
    prepareIsolate: async () => void events.push(`start ${getLoadedValue()}`),
    restoreBreakpoints: async () => {
      await program.vm!.waitUntil(() => program.vm!.mainIsolate!.pause);
      events.push(`paused ${getLoadedValue()}`);
    },
  };
  const args = { deviceId: "phone", toolArgs: ["--local-engine=host_debug"], watch: true };
  const { program, output, reports } = createApp(project, args, { debugger: debuggerHooks });
  program.on("progress", (message) => events.push(message));
  expect(await program.launch()).toMatchObject({ outcome: "restarted", problems: [] });
  expect(readToolRequests(project)).toEqual([
    `run --machine --start-paused --device-id phone --local-engine=host_debug --target ${project.getPath("lib/main.dart")}`,
  ]);
  await output.waitForLine(/^built 1 one/);
  expect(output.items).toEqual(["Installed on Phone.", '[{"id":1,"json":"from the app"}]', "built 1 one"]);

  const files = [project.getPath("lib/value.dart")];
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied", files, problems: [] });
  await output.waitForLine(/^built 2 two/);
  project.writeFile("lib/value.dart", "String value() => nope;");
  expect(await reports.waitForNext()).toMatchObject({
    outcome: "compileError",
    files,
    problems: [{ path: files[0], line: 1, column: 19, message: "Undefined name 'nope'." }],
  });
  project.writeFile("lib/value.dart", "String value() => throw 'boom';");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied", files });
  await output.waitForLine(/EXCEPTION CAUGHT BY WIDGETS: boom/);
  project.writeFile("images/2.0x/logo.png", "new");
  expect(await reports.waitForNext()).toMatchObject({
    outcome: "applied",
    files: [project.getPath("images/2.0x/logo.png")],
  });

  const { vm } = program;
  project.writeFile("lib/value.dart", createValueSource("three"));
  expect(await program.restart()).toMatchObject({ outcome: "restarted", files, problems: [] });
  await output.waitForLine(/^built 1 three/);
  expect(program.vm).toBe(vm);
  expect(output.items.filter((line) => /^Re(loaded|started)/.test(line))).toEqual([]);
  expect(events).toEqual(["Building for Phone...", "start one", "paused two", "paused boom", "start three"]);

  const toolProcesses = getProcessTree(program.process!.pid!);
  await program.stop();
  expect(readToolRequests(project).at(-1)).toBe("app.stop");
  expect(await findLeakedProcesses(toolProcesses)).toEqual([]);
});

test("the isolate resumes before a failed reload is reported, even with high latency", async () => {
  const project = createFlutterProject();
  const debuggerHooks: DebuggerHooks = { ...noopDebugger, hasBreakpoints: () => true };
  const { program, output } = createApp(project, {}, { debugger: debuggerHooks });
  await program.launch();
  await output.waitForLine(/^built 1 one/);
  const vm = program.vm!;
  const resumeIsolate = vm.resumeIsolate.bind(vm);
  const resumeSpy = vi
    .spyOn(vm, "resumeIsolate")
    .mockImplementation((id) => delay(200).then(() => resumeIsolate(id)));

  project.writeFile("lib/value.dart", "String value() => nope;");
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });
  expect(resumeSpy.mock.settledResults).toMatchObject([{ type: "fulfilled" }]);
});

test("a failed build is reported and retried, a rejection is reported, and detach leaves the app running", async () => {
  const project = createFlutterProject();
  expect(await createApp(project, { deviceId: "missing" }).program.launch()).toMatchObject({
    outcome: "failed",
    problems: [{ message: expect.stringMatching(/exit code 1\. No supported devices found/) }],
  });
  project.writeFile("lib/value.dart", "String value() => nope;");
  const { program, output, reports } = createApp(project, { watch: true });
  expect(await program.launch()).toMatchObject({
    outcome: "compileError",
    problems: [{ path: project.getPath("lib/value.dart") }],
  });
  project.writeFile("lib/value.dart", "enum Kind { a }\nString value() => Kind.a.name;");
  await reports.waitForNext(({ outcome }) => outcome === "restarted");
  await output.waitForLine(/^built 1 a/);
  project.writeFile("lib/value.dart", "class Kind {}\nString value() => '${Kind()}';");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "rejected" });

  expect(program.canDetach).toBe(true);
  await program.stop("detach");
  expect(readToolRequests(project).at(-1)).toBe("app.detach");
});

test("attach uses the tool, and a release build is rebuilt rather than reloaded", async () => {
  const project = createFlutterProject();
  const attached = await attachProgram(project, { customTool, deviceId: "phone" });
  await attached.output.waitForLine(/^built 1 one/);
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await attached.program.reload()).toMatchObject({ outcome: "applied" });
  await attached.program.stop();
  expect(readToolRequests(project)).toEqual([
    "attach --machine --device-id phone",
    "app.restart",
    "app.detach",
  ]);

  const { program, output } = createApp(project, { flutterMode: "release" });
  expect(await program.launch()).toMatchObject({ outcome: "restarted" });
  expect(await program.reload()).toMatchObject({ outcome: "rejected" });
  project.writeFile("lib/value.dart", createValueSource("three"));
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  await output.waitForLine(/^built 1 three/);
  expect(output.items.filter((line) => line.includes("release build cannot be reloaded"))).toHaveLength(1);
  const expectedRun = expect.stringMatching(/^run --machine --release --target/);
  expect(readToolRequests(project).slice(3)).toEqual([expectedRun, "app.stop", expectedRun]);
  expect(await createApp(project, { args: ["--release"] }).program.launch()).toMatchObject({
    outcome: "restarted",
  });
});

test("reports are accurate when the tool's responses omit details", async () => {
  const project = createFlutterProject();
  const { program, output } = await launchProgram(project, {
    program: project.getPath("lib/main.dart"),
    customTool,
  });
  const vm = program.vm!;
  await output.waitForLine(/^built 1 one/);
  project.writeFile("lib/value.dart", "String value() => throw StateError('not for the widgets to catch');");
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    problems: [{ message: expect.stringMatching(/may not have been rebuilt/) }],
  });

  await vm.service.call("pause", { isolateId: vm.mainIsolate!.id });
  await vm.waitUntil(() => vm.mainIsolate!.pause);
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  await vm.resumeIsolate(vm.mainIsolate!.id);
  await output.waitForLine(/^built \d+ two/);

  const second = await attachProgram(project, { vmServiceUri: vm.service.uri });
  project.writeFile("lib/value.dart", "String value() => nope;");
  expect(await second.program.reload()).toMatchObject({
    outcome: "failed",
    problems: [{ message: "Unable to reload sources. See the output of the tool that started the program." }],
  });
});

test("a framework in a VM that hotdart compiles for is reassembled, and keeps its toggles across a restart", async () => {
  const project = createFrameworkProject();
  const { program, output } = createProgram(project);
  const actions = new FlutterActions(program);
  const changed = once(actions, "changed");
  await program.launch();
  await Promise.all([changed, output.waitForLine(/^built 1 one/)]);
  await program.vm!.waitUntil(() => actions.listActions().length === 3 || undefined);
  expect(actions.listActions().map(({ key }) => key)).toEqual(["p", "o", "w"]);

  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  await output.waitForLine(/^built 2 two/);
  expect(await actions.runAction("dumpWidgetTree")).toEqual({ title: "Widget Tree", document: "Text(two)" });
  expect(await actions.runAction("toggleDebugPaint")).toEqual({ message: "Debug Paint: on" });
  expect(await actions.runAction("switchPlatform")).toEqual({ message: "Platform: fuchsia" });
  await expect(actions.runAction("dumpLayerTree")).rejects.toThrow(
    /needs a running Flutter app that supports it/,
  );
  const devTools = await connectClient(program.vm!.service.uri);
  await devTools.service.callUntyped("ext.flutter.platformOverride", {
    isolateId: devTools.mainIsolate!.id,
    value: "iOS",
  });
  await output.waitForLine(/^platformOverride=iOS/);
  await actions.runAction("dumpWidgetTree");

  await program.restart();
  await output.waitForLine(/^debugPaint=true/);
  await output.waitForLine(/^platformOverride=iOS/);
  await program.vm!.service.callUntyped("pause", { isolateId: program.vm!.mainIsolate!.id });
  await program.vm!.waitUntil(() => program.vm!.mainIsolate!.pause);
  await expect(actions.runAction("toggleDebugPaint")).rejects.toThrow(/while the app is paused/);
  project.writeFile("lib/value.dart", "String value() => throw 'boom';");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  await program.vm!.resumeIsolate(program.vm!.mainIsolate!.id);
  await output.waitForLine(/EXCEPTION CAUGHT BY WIDGETS: boom/);
});

test("a framework that started before the attach is reassembled", async () => {
  const project = createFrameworkProject();
  const remote = await startExternalVm(createDartRunCommand(project, "--no-dds"));
  await remote.output.waitForLine(/^built 1 one/);
  const { program } = await attachProgram(project, { vmServiceUri: remote.uri });
  expect(new FlutterActions(program).listActions()).toHaveLength(3);
  project.writeFile("lib/value.dart", createValueSource("two"));
  await program.reload();
  await remote.output.waitForLine(/^built 2 two/);
});

test("screenshots, source generators and the device list use the tool", async () => {
  const project = createFlutterProject();
  const { program, output } = await launchProgram(project, {
    program: project.getPath("lib/main.dart"),
    customTool,
  });
  const actions = new FlutterActions(program);
  await program.vm!.waitUntil(() => actions.listActions().length === 5 || undefined);
  project.writeFile("flutter_01.png", "earlier");
  expect(await actions.runAction("screenshot")).toEqual({
    message: `Saved the screenshot as ${project.getPath("flutter_02.png")}`,
  });
  await output.waitForLine(/^debugAllowBanner=false/);
  await output.waitForLine(/^debugAllowBanner=true/);
  await actions.runAction("generateSources");
  expect(readToolRequests(project).slice(1)).toEqual([
    `screenshot --out ${project.getPath("flutter_02.png")}`,
    "app.restart",
  ]);
  expect(await listDevices({ sdk, cwd: project.root, customTool })).toMatchObject([
    { id: "phone", name: "Phone" },
  ]);
});

test("only an app of a package that depends on the Flutter SDK is run by the tool", () => {
  const project = createFlutterProject();
  project.writeFile("bin/server.dart", "void main() {}");
  const dartProject = new Project({ "pubspec.yaml": "name: flutter_thing\n# sdk: flutter\n" });
  const paths = [
    project.root,
    project.getPath("lib/main.dart"),
    project.getPath("bin/server.dart"),
    dartProject.root,
  ];
  expect(paths.map(isFlutterProject)).toEqual([true, true, false, false]);
});
