import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { convertPathToUri } from "../../src/system/file-uris.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { parseServiceUri } from "../../src/vm/address.ts";
import { VmService } from "../../src/vm/service.ts";
import { DapClient } from "../support/dap.ts";
import { LineQueue } from "../support/event-queue.ts";
import { sdk } from "../support/program.ts";
import { Project } from "../support/project.ts";
import {
  connectAdapter,
  createDebugFixture,
  MAIN_PATH,
  WORK_PATH,
  createWorkProject,
} from "./debug-fixture.ts";

const createCounterProject = () => createWorkProject("var count = 0;\nint work() {\n  return ++count;\n}\n");

const cliPath = join(createTempDirectory("cli"), "cli.js");
buildSync({
  stdin: {
    contents: `import { serveStdio } from "./stdio"; import { runTerminalHost } from "./terminal-host";
      if (process.argv[2] === "dap") serveStdio(__filename); else runTerminalHost(process.argv.slice(3));`,
    resolveDir: "src/debug",
  },
  bundle: true,
  platform: "node",
  outfile: cliPath,
});

test("reloads and restarts respond with their reports and keep the session open", async () => {
  const project = createCounterProject();
  const { dap, launch, triggerWork, readResult } = createDebugFixture(project);
  await launch();
  expect((await dap.waitForEvent("dart.debuggerUris")).vmServiceUri).toMatch(/^ws:\/\/127\.0\.0\.1:.*\/ws$/);
  expect(await dap.sendRequest("callService", { method: "getVersion" })).toMatchObject({ type: "Version" });
  await dap.evaluateExpression("1");
  await triggerWork();
  expect(await readResult()).toBe("1");

  const text = project.readFile(WORK_PATH).replace("++count", "++count * 10");
  expect(await dap.sendRequest("compileAhead", { path: project.getPath(WORK_PATH), text })).toEqual({
    compiled: true,
  });
  project.writeFile(WORK_PATH, text);
  const report = await dap.sendRequest("hotReload", { reason: "save" });
  expect(report).toMatchObject({ outcome: "applied", reason: "save" });
  expect(await dap.waitForEvent("hotdart.reload")).toEqual(report);
  await triggerWork();
  expect(await readResult()).toBe("20");

  project.editFile(WORK_PATH, "* 10", "* unknown");
  expect(await dap.sendRequest("hotRestart")).toMatchObject({ outcome: "compileError" });
  expect(await dap.waitForEvent("output", ({ output }) => /unknown/.test(output))).toMatchObject({
    source: { path: project.getPath(WORK_PATH) },
    line: 3,
  });
  await expect(dap.sendRequest("restart")).rejects.toThrow(
    /^Not restarted.*still running\.\n.*work\.dart:3:.*unknown/,
  );
  project.editFile(WORK_PATH, "* unknown", "* 100");
  await dap.sendRequest("restart");
  await triggerWork();
  expect(await readResult()).toBe("100");

  process.kill((await dap.sendRequest("callService", { method: "getVM" })).pid, "SIGKILL");
  await dap.output.waitForLine(/ended by signal SIGKILL/);
  expect(await dap.sendRequest("hotRestart")).toMatchObject({ outcome: "restarted" });
  await triggerWork();
  expect(await readResult()).toBe("100");
  expect(dap.getEventQueue("terminated").items).toEqual([]);
  await dap.sendRequest("terminate");
  await dap.waitForEvent("terminated");
});

test.each(["launch", "configurationDone"])(
  "a client can await %s first and use 0-based lines",
  async (firstCommand) => {
    const project = new Project({ [MAIN_PATH]: "void main() {\n  print(1);\n}\n" }, { bare: true });
    const { dap, launchArguments } = createDebugFixture(project);
    await dap.sendRequest("initialize", { linesStartAt1: false });
    if (firstCommand === "launch") await dap.sendRequest("launch", launchArguments);
    await dap.sendRequest("setBreakpoints", { source: { path: project.getPath(MAIN_PATH) }, lines: [1] });
    await dap.sendRequest("configurationDone");
    if (firstCommand !== "launch") await dap.sendRequest("launch", launchArguments);
    const { threadId } = await dap.waitForEvent("stopped");
    expect((await dap.sendRequest("stackTrace", { threadId })).stackFrames[0]).toMatchObject({
      line: 1,
      column: 3,
    });
  },
);

test("a client whose pathFormat is uri sends and receives URIs", async () => {
  const project = createWorkProject("work() {\r\n  return 1;\r\n}\r\n", {}, { name: "my app é#" });
  const { dap, launch, triggerWork } = createDebugFixture(project);
  const [program, path] = [MAIN_PATH, WORK_PATH].map((file) => convertPathToUri(project.getPath(file)));
  await launch(() => dap.setBreakpoints(path!, 2), { program }, { pathFormat: "uri" });
  await triggerWork();
  expect((await dap.waitForStop()).frames.slice(0, 2)).toMatchObject([
    { line: 2, source: { path } },
    { source: { path: program } },
  ]);
});

test("without debugging, nothing stops and reloads still apply", async () => {
  const project = createCounterProject();
  project.writeFile(
    WORK_PATH,
    "import 'dart:developer';\nint work() {\n  debugger();\n  registerExtension('ext.x', (_, _) => throw 1);\n  return 1;\n}\n",
  );
  const { dap, launch, setBreakpoints, triggerWork, readResult, reload } = createDebugFixture(project);
  await launch(() => setBreakpoints(WORK_PATH, "return"), { noDebug: true });
  project.editFile(WORK_PATH, "return 1", "return 2");
  expect(await reload()).toBe("applied");
  await triggerWork();
  expect(await readResult()).toBe("2");
  expect(
    await dap.waitForEvent("dart.serviceExtensionAdded", ({ extensionRPC }) => extensionRPC === "ext.x"),
  ).toHaveProperty("isolateId");
  expect(dap.getEventQueue("stopped").items).toEqual([]);
});

test("a failed launch reports the cause", async () => {
  const project = new Project({ [MAIN_PATH]: "void main() {\n  unknown();\n}\n", "bin/empty.dart": "" });
  const launchProgram = (args: object) =>
    connectAdapter().startSession({ program: project.getPath(MAIN_PATH), ...args });
  await expect(launchProgram({})).rejects.toThrow(/main\.dart:2:3: Method not found: 'unknown'/);
  await expect(launchProgram({ program: project.getPath("bin/empty.dart") })).rejects.toThrow(
    "no main() function. Add one",
  );
  await expect(launchProgram({ sdkPath: project.root })).rejects.toThrow("not a Dart SDK. Set it");
  await expect(launchProgram({ console: "window" })).rejects.toThrow('"console" must be');
});

test("on stdio, malformed messages are ignored, and closing stdin terminates the adapter and the program", async () => {
  const dap = DapClient.spawnAdapter(process.execPath, [cliPath, "dap"]);
  onTestFinished(() => dap.close());
  dap.input.write("Content-Length: 5\r\n\r\n{oopsContent-Length: 4\r\n\r\nnull");
  await dap.output.waitForLine(/was ignored/);
  await expect(dap.sendRequest("constructor")).rejects.toThrow('no request named "constructor"');
  await expect(dap.sendRequest("hotReload")).rejects.toThrow("Send launch or attach first");
  await expect(
    dap.sendRequest("setBreakpoints", { source: {}, breakpoints: [{ line: "1" }] }),
  ).rejects.toThrow('"breakpoints.0.line" must be number');
  await dap.startSession({ program: createCounterProject().getPath(MAIN_PATH) });
  await expect(dap.sendRequest("next", { threadId: 1 })).rejects.toThrow("not paused");
  await expect(dap.sendRequest("variables", { variablesReference: 9 })).rejects.toThrow(
    "variablesReference 9 is invalid",
  );
  const { pid } = await dap.sendRequest("callService", { method: "getVM" });
  dap.input.end();
  expect(await once(dap.process!, "exit")).toEqual([0, null]);
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("the adapter exits after a disconnect, and accepts null for optional capabilities", async () => {
  const dap = DapClient.spawnAdapter(process.execPath, [cliPath, "dap"]);
  onTestFinished(() => void dap.process!.kill());
  const exited = once(dap.process!, "exit");
  const capabilities = { pathFormat: null, supportsRunInTerminalRequest: null };
  await dap.startSession({ program: createCounterProject().getPath(MAIN_PATH) }, undefined, capabilities);
  await dap.sendRequest("disconnect");
  expect(await exited).toEqual([0, null]);
}, 20_000);

test.each([{ request: "attach" }, { program: MAIN_PATH }])(
  "the error response to a failed start precedes the terminated event (%j)",
  async (args) => {
    const dap = connectAdapter();
    const cwd = new Project({ [MAIN_PATH]: "oops" }).root;
    await expect(dap.startSession({ ...args, cwd })).rejects.toThrow();
    await dap.waitForEvent("terminated");
    expect(dap.receivedMessages.at(-1)).toMatchObject({ event: "terminated" });
  },
);

test("a terminal is a real TTY, across restarts", { tags: "linux" }, async () => {
  const project = new Project({
    [MAIN_PATH]: `import 'dart:io';
void main() {
  print('tty \${stdin.hasTerminal} echo \${stdin.echoMode}');
  stdin.echoMode = false;
  print('prompt');
  exit(int.parse(stdin.readLineSync()!));
}
`,
  });
  const { dap, launch } = createDebugFixture(project, { cliPath });
  const terminalOutput = new LineQueue();
  let typeText!: (text: string) => void;
  dap.onRequest = ({ arguments: { args } }) => {
    const terminal = spawn("script", ["-qc", args.map((arg: string) => `'${arg}'`).join(" "), "/dev/null"]);
    terminal.stdout.on("data", (data) => terminalOutput.write(String(data)));
    typeText = (text) => terminal.stdin.write(text);
    onTestFinished(() => void terminal.kill());
    return {};
  };
  await launch(undefined, { console: "terminal" }, { supportsRunInTerminalRequest: true });
  expect(await terminalOutput.waitForLine(/tty/)).toBe("tty true echo true");
  await terminalOutput.waitForLine(/prompt/);
  await dap.sendRequest("restart");
  expect(await terminalOutput.waitForLine(/tty/)).toBe("tty true echo true");
  typeText("7\n");
  expect(await dap.waitForEvent("exited")).toEqual({ exitCode: 7 });
});

test.each(["--dds", "--no-dds"])(
  "an attached program keeps running with its original state after a detach (%s)",
  async (dds) => {
    const project = createCounterProject();
    const serviceInfoPath = project.getPath("service.json");
    const flags = [
      "--enable-vm-service=0/127.0.0.1",
      dds,
      "--pause-isolates-on-start",
      `--write-service-info=${serviceInfoPath}`,
    ];
    const child = spawn(sdk.dart, [...flags, project.getPath(MAIN_PATH)]);
    onTestFinished(() => void child.kill());
    const output = new LineQueue();
    createInterface(child.stdout).on("line", (line) => output.add(line));
    const { dap, setBreakpoints, waitForStop, reload, evaluate } = createDebugFixture(project);
    await dap.startSession(
      { request: "attach", vmServiceInfoFile: serviceInfoPath, cwd: project.root, watch: false },
      () => setBreakpoints(WORK_PATH, "return"),
    );
    child.stdin.write("\n");
    expect((await waitForStop()).text).toBe("return ++count;");
    project.editFile(WORK_PATH, "int work() {\n  return ++count", "\nint work() {\n  return ++count * 10");
    expect(await reload()).toBe("applied");
    expect(await evaluate("count", (await dap.getStackFrames(1))[0]!.id)).toBe("0");
    const callService = (method: string, params: object) =>
      dap.sendRequest("callService", { method, params });
    const isolateId = (await callService("getVM", {})).isolates[0].id;
    const { libraries } = await callService("getIsolate", { isolateId });
    const libraryId = libraries.find(({ uri }: { uri: string }) => uri === "package:app/work.dart").id;
    await callService("setLibraryDebuggable", { isolateId, libraryId, isDebuggable: false });
    const { vmServiceUri } = dap.getEventQueue("dart.debuggerUris").items.at(-1);
    await dap.close();
    const service = await VmService.connect(parseServiceUri(vmServiceUri));
    onTestFinished(() => service.close());
    expect(await service.call("getObject", { isolateId, objectId: libraryId })).toMatchObject({
      debuggable: true,
    });
    expect(await output.waitForLine(/^=/)).toBe("= 1");
    child.stdin.write("\n");
    expect(await output.waitForLine(/^=/)).toBe("= 20");
  },
);
