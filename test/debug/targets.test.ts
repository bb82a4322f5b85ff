import { expect, test } from "vitest";
import { Project } from "../support/project.ts";
import { createFlutterProject, createFakeFlutterTool } from "../targets/flutter-app.ts";
import { createDebugFixture, MAIN_PATH } from "./debug-fixture.ts";

test("breakpoints persist across a Flutter app's reloads and restarts (fake flutter tool)", async () => {
  const project = createFlutterProject();
  const VALUE_PATH = "lib/value.dart";
  const { dap, launch, setBreakpoints, waitForStop, resume } = createDebugFixture(project);
  await launch(() => setBreakpoints(VALUE_PATH, "return"), {
    program: project.getPath("lib/main.dart"),
    customTool: createFakeFlutterTool(),
  });
  const expectStop = async (expectedValue: string) => {
    const { text, threadId } = await waitForStop();
    expect(text).toBe(`return '${expectedValue}';`);
    await resume(threadId);
    await dap.output.waitForLine(new RegExp(`^built \\d+ ${expectedValue}`));
  };
  await expectStop("one");
  for (const [request, from, to] of [
    ["hotReload", "one", "two"],
    ["hotRestart", "two", "three"],
  ] as const) {
    project.writeFile(VALUE_PATH, `// above\n${project.readFile(VALUE_PATH).replace(from, to)}`);
    await Promise.all([dap.sendRequest(request), expectStop(to)]);
  }
});

test("breakpoints persist across the restart of an attached Flutter app, which does not pause on start", async () => {
  const project = createFlutterProject();
  const VALUE_PATH = "lib/value.dart";
  const { dap, setBreakpoints, waitForStop, evaluate } = createDebugFixture(project);
  await dap.startSession({
    request: "attach",
    cwd: project.root,
    customTool: createFakeFlutterTool(),
    watch: false,
  });
  await dap.output.waitForLine(/^built 1 one/);
  // Only an evaluation calls `later`, so the restart cannot stop in it.
  project.writeFile(VALUE_PATH, `${project.readFile(VALUE_PATH)}\nint later() {\n  return 1;\n}\n`);
  await dap.sendRequest("hotReload");
  expect(await setBreakpoints(VALUE_PATH, "return 1")).toMatchObject([{ verified: true }]);
  project.writeFile(VALUE_PATH, `\n\n\n${project.readFile(VALUE_PATH)}`);
  await dap.sendRequest("hotRestart");
  const line = project.findLine(VALUE_PATH, "return 1");
  await dap.waitForEvent("breakpoint", ({ breakpoint }) => breakpoint.verified && breakpoint.line === line);
  await dap.output.waitForLine(/^built 1 one/);
  await evaluate("Timer.run(later)");
  expect((await waitForStop()).text).toBe("return 1;");
});

test("a mode without a VM service runs, accepts input, and reports why breakpoints are unverified", async () => {
  const project = new Project({
    [MAIN_PATH]: "import 'dart:io';\nvoid main() {\n  print('got ${stdin.readLineSync()}');\n}\n",
  });
  const { dap, launch, setBreakpoints } = createDebugFixture(project);
  await launch(() => setBreakpoints(MAIN_PATH, "print"), { mode: "app-jit" });
  expect(await setBreakpoints(MAIN_PATH, "print")).toMatchObject([
    { verified: false, message: expect.stringMatching(/without debugging/) },
  ]);
  expect(await dap.sendRequest("threads")).toEqual({ threads: [] });
  await dap.evaluateExpression("this");
  await dap.output.waitForLine(/got this/);
  expect(await dap.waitForEvent("exited")).toEqual({ exitCode: 0 });
});
