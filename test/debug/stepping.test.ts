import { expect, test } from "vitest";
import { createPackageConfig, Project } from "../support/project.ts";
import { createDebugFixture, MAIN_PATH, WORK_PATH, WORK_LOOP_SOURCE } from "./debug-fixture.ts";

test("stepping advances by line over await and through generators, and stacks include async callers", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]: `Iterable<int> eager() sync* {
  yield 1;
  yield 2;
}
Stream<int> lazy() async* {
  yield 3;
  yield 4;
}
int identity(int n) {
  return n;
}
Future<int> work() async {
  var sum = identity(1) + identity(2);
  await Future.delayed(Duration(milliseconds: 1));
  sum += eager().length;
  sum += await lazy().length;
  return sum;
}
`,
  });
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, step, resume, readResult, reload } =
    createDebugFixture(project);
  await launch(() =>
    setBreakpoints(
      WORK_PATH,
      "var sum",
      { lineText: "return n", logMessage: "passed {n}" },
      "yield 1",
      "yield 3",
    ),
  );
  const shiftLines = () => project.editFile(WORK_PATH, "Iterable", "\nIterable");
  for (const applyChange of [
    () => undefined,
    () => (shiftLines(), reload()),
    () => dap.sendRequest("hotRestart"),
  ]) {
    await applyChange();
    await triggerWork();
    await waitForStop();
    expect(await step("next")).toMatchObject({
      reason: "step",
      text: expect.stringContaining("await Future"),
    });
    await dap.output.waitForLine(/passed 2/);
    const { text, frames } = await step("next");
    expect(text).toBe("sum += eager().length;");
    expect(frames.slice(0, 3).map(({ name }) => name)).toEqual(["work", "<asynchronous gap>", "printResult"]);
    await resume();
    expect((await waitForStop()).text).toBe("yield 1;");
    expect((await step("next")).text).toBe("yield 2;");
    await resume();
    expect((await waitForStop()).text).toBe("yield 3;");
    expect((await step("next")).text).toBe("yield 4;");
    await resume();
    expect(await readResult()).toBe("7");
  }
});

test("just my code, with options for packages and the SDK", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]:
      "import 'package:dep/dep.dart';\nint userCallback() => 1;\nint work() {\n  invoke(userCallback);\n  print('x');\n  return 1;\n}\n",
    ".pub-cache/dep/lib/dep.dart": "int invoke(int Function() f) {\n  return f();\n}\n",
    ".dart_tool/package_config.json": createPackageConfig({ dep: "../.pub-cache/dep/" }),
  });
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, step, resume, readResult } =
    createDebugFixture(project);
  await launch(() => setBreakpoints(WORK_PATH, "invoke(userCallback)"));
  await triggerWork();
  await waitForStop();
  const callbackStop = await step("stepIn");
  expect(callbackStop.frames.slice(0, 2)).toMatchObject([
    { name: "userCallback" },
    { name: "invoke", source: { presentationHint: "deemphasize" } },
  ]);
  expect((await step("stepOut")).text).toBe("print('x');");
  expect((await step("stepIn")).text).toBe("return 1;");
  await resume();
  await readResult();

  await dap.sendRequest("updateDebugOptions", {
    debugExternalPackageLibraries: true,
    debugSdkLibraries: true,
  });
  await triggerWork();
  await waitForStop();
  expect((await step("stepIn")).frame.name).toBe("invoke");
  await step("stepOut");
  expect((await step("stepIn")).text).toBe("dart:core/print.dart");

  const { sources } = await dap.sendRequest("loadedSources");
  expect(sources).toContainEqual({ name: "package:app/work.dart", path: project.getPath(WORK_PATH) });
  const virtualSource = sources.find((source: { sourceReference?: number }) => source.sourceReference);
  expect((await dap.sendRequest("source", { source: virtualSource })).content).toMatch(/Copyright/);
});

test("stepping over a package keeps its breakpoints, and keeps a library that applies its mixin debuggable", async () => {
  const DEPENDENCY_PATH = ".pub-cache/dep/lib/dep.dart";
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]:
      "import 'package:dep/dep.dart';\nclass Host with Mixed {}\nint work() {\n  Host().mixed();\n  passed();\n  return later();\n}\n",
    [DEPENDENCY_PATH]:
      "mixin Mixed {\n  int mixed() => 1;\n}\nint passed() => 1;\nint later() {\n  var n = 2;\n  return n;\n}\n",
    ".dart_tool/package_config.json": createPackageConfig({ dep: "../.pub-cache/dep/" }),
  });

  const { launch, setBreakpoints, triggerWork, waitForStop, step, resume } = createDebugFixture(project);
  await launch(() =>
    Promise.all([setBreakpoints(WORK_PATH, ".mixed()"), setBreakpoints(DEPENDENCY_PATH, "var n")]),
  );
  await triggerWork();
  let { text } = await waitForStop();
  while (text !== "return later();") {
    const stop = await step("stepIn");
    expect(stop.frame.source?.path).toBe(project.getPath(WORK_PATH));
    text = stop.text;
  }
  await resume();
  expect((await waitForStop()).text).toBe("var n = 2;");
  expect((await step("next")).text).toBe("return n;");
});

test("a reload while paused keeps the pause, marks the stale frame, and allows restartFrame", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]: `int helper() {
  return 1;
}
int price(int n) {
  var total = n * 2;
  total += helper();
  return total;
}
int work() {
  return price(5);
}
`,
  });
  const {
    dap,
    launch,
    setBreakpoints,
    triggerWork,
    waitForStop,
    step,
    resume,
    readResult,
    reload,
    evaluate,
  } = createDebugFixture(project);
  await launch(() => setBreakpoints(WORK_PATH, "total += helper"));
  await triggerWork();
  await waitForStop();
  project.editFile(WORK_PATH, "  return 1;", "  // new\n  return 100;");
  expect(await reload()).toBe("applied");
  expect(await dap.getStackFrames(1)).toMatchObject({ 0: { name: "price", line: 7 } });
  expect((await step("stepIn")).frame.name).toBe("helper");
  expect((await step("next")).text).toBe("return 100;");
  await resume();
  expect(await readResult()).toBe("110");

  await triggerWork();
  await waitForStop();
  project.editFile(WORK_PATH, "n * 2", "n * 3");
  await reload();
  const { frameId, name } = await dap.waitForEvent("hotdart.frameOutdated");
  expect(name).toBe("price");
  expect((await dap.getStackFrames(1))[0]).toMatchObject({ name: "price (old code)", line: 7 });
  await dap.sendRequest("restartFrame", { frameId });
  expect(await waitForStop()).toMatchObject({ reason: "restart", frame: { name: "price", line: 5 } });
  await resume();
  expect(await evaluate("total", (await waitForStop()).frame.id)).toBe("15");

  project.editFile(WORK_PATH, "  total += helper();\n", "");
  await reload();
  const [staleFrame] = await dap.getStackFrames(1);
  const { content } = await dap.sendRequest("source", { source: staleFrame!.source });
  expect(content.split("\n")[staleFrame!.line - 1]).toBe("  total += helper();");
  await resume();
  expect(await readResult()).toBe("115");
});

test("a deep stack is paginated, and an idle program can be paused", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]:
      "int recurse(int n) {\n  if (n > 0) return recurse(n - 1);\n  return 0;\n}\nint work() => recurse(200);\n",
  });
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, step, resume, readResult, evaluate } =
    createDebugFixture(project);
  await launch(() => setBreakpoints(WORK_PATH, "return 0"));
  await triggerWork();
  await waitForStop();
  const { stackFrames } = await dap.sendRequest("stackTrace", { threadId: 1, startFrame: 199, levels: 3 });
  expect(stackFrames).toMatchObject([{ name: "recurse" }, { name: "recurse" }, { name: "work" }]);
  expect(await evaluate("n", stackFrames[1].id)).toBe("200");
  await resume();
  await readResult();
  const { reason, frame } = await step("pause");
  expect(reason).toBe("pause");
  expect(await evaluate("1 + 1", frame.id)).toBe("2");
});
