import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { patchFunctionOffsets } from "../../src/compiler/workarounds/kernel-patch.ts";
import { detectCapabilities, detectVmCapabilities } from "../../src/sdk/capabilities.ts";
import { setLogSink } from "../../src/system/log.ts";
import {
  createDebugFixture,
  createWorkProject,
  getVariableValues,
  WORK_PATH,
} from "../debug/debug-fixture.ts";
import { launchProgram, sdk } from "../support/program.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { attachProgram, compileKernel, createDartRunCommand, startExternalVm } from "../targets/support.ts";
import { createJsonClient, spawnHotdart } from "./support/command.ts";

const PRIVATE_USAGE =
  /--filesystem-root|--initialize-from-dill|createIdZone|DevFS|getClassList|_nextCallback/;

function captureLog() {
  const lines: string[] = [];
  setLogSink((line) => lines.push(line));
  onTestFinished(() => setLogSink(undefined));
  return lines;
}

test("a kernel of an unknown format version is never patched", async () => {
  const kernel = readFileSync(await compileKernel(new Project({ "bin/main.dart": "void main() {}" })));
  expect(patchFunctionOffsets(Buffer.from(kernel))).toBe(true);
  kernel.writeUInt32BE(138, 4);
  const copy = Buffer.from(kernel);
  expect(patchFunctionOffsets(copy)).toBe(false);
  expect(copy.equals(kernel)).toBe(true);
});

test("an unknown kernel format gets the fallbacks, and one log line", async () => {
  const lines = captureLog();
  detectCapabilities("3.13.0", 138);
  const capabilities = detectCapabilities("3.13.0", 138);
  detectVmCapabilities(capabilities, "4.22");
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project, {}, { sdk: { ...sdk, capabilities } });
  await sendQuery();
  project.editFile("lib/value.dart", "one", "two");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("2 two");
  expect(lines.filter((line) => line.startsWith("[sdk]"))).toEqual([
    expect.stringContaining("kernel format 138"),
  ]);
  expect(lines.join("\n")).not.toMatch(PRIVATE_USAGE);
});

test("an unknown VM service version gets the fallbacks, and one log line", () => {
  const lines = captureLog();
  for (let runCount = 0; runCount < 2; runCount++)
    expect(detectVmCapabilities(sdk.capabilities, "5.0")).toMatchObject({
      heapSearch: false,
      idZones: false,
    });
  expect(lines).toEqual([expect.stringContaining("unknown version 5.0")]);
  expect(detectCapabilities("3.14.0-1.0.dev", 130).reloadGuard).toBe(false);
});

test("--safe-mode lists an edited closure as possibly old, and uses no internals", async () => {
  const project = createQueryProject({
    "lib/value.dart": "\nFunction create() => () => 'one';\nfinal held = create();\nvalue() => held();\n",
  });
  const args = ["run", "--json", "--safe-mode", "--no-watch", "--log=log.txt", "bin/main.dart"];
  const cli = createJsonClient(spawnHotdart(args, { cwd: project.root }));
  await cli.sendRequest("input", { text: "\n" });
  await cli.output.waitForNext();
  project.editFile("lib/value.dart", "one", "two");
  expect((await cli.sendRequest("reload")).report).toMatchObject({
    outcome: "applied",
    needsRestart: [{ name: "closure in create", reason: expect.stringContaining("cannot check") }],
  });
  project.editFile("lib/value.dart", "two", "three");
  expect((await cli.sendRequest("reload")).report.needsRestart).toHaveLength(1);
  expect(project.readFile("log.txt")).not.toMatch(PRIVATE_USAGE);
});

test("safeMode reloads an attached VM from the local disk", async () => {
  const project = createQueryProject();
  const { uri, sendQuery } = await startExternalVm(createDartRunCommand(project, "--no-dds"));
  await sendQuery();
  const lines = captureLog();
  const { program } = await attachProgram(project, { vmServiceUri: uri, safeMode: true });
  project.editFile("lib/value.dart", "one", "two");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("2 two");
  expect(lines.join("\n")).not.toMatch(PRIVATE_USAGE);
});

test("safeMode in the debugger shows values and old frames, and says that microtasks are unknown", async () => {
  const project = createWorkProject(
    "enum Color { red }\nwork() {\n  final color = Color.red;\n  return 'one $color';\n}\n",
  );
  const lines = captureLog();
  const debug = createDebugFixture(project);
  await debug.launch(() => debug.setBreakpoints(WORK_PATH, "return"), { safeMode: true });
  await debug.triggerWork();
  const { frame, threadId } = await debug.waitForStop();
  expect(frame.name).toBe("work");
  expect(getVariableValues((await debug.dap.getScope(frame.id)).variables).color).toContain("red");
  const eventLoop = getVariableValues((await debug.dap.getScope(frame.id, "Event Loop")).variables);
  expect(eventLoop.Microtasks).toMatch(/^Unknown/);
  project.editFile(WORK_PATH, "one", "two");
  expect(await debug.reload()).toBe("applied");
  expect((await debug.dap.getStackFrames(threadId)).slice(0, 2).map(({ name }) => name)).toEqual([
    "work (old code)",
    "printResult",
  ]);
  expect(lines.join("\n")).not.toMatch(PRIVATE_USAGE);
});
