import { expect, test } from "vitest";
import { createDebugFixture, WORK_PATH, createWorkProject } from "./debug-fixture.ts";

test("a condition in a hot loop drops no pause request and reports no error on restart", async () => {
  const project = createWorkProject("int work() {\n  for (var i = 0; ; i++) {\n    i.isEven;\n  }\n}\n");
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume } = createDebugFixture(project);
  await launch(() =>
    setBreakpoints(WORK_PATH, {
      lineText: "isEven",
      condition: "() { print('evaluated'); return false; }()",
    }),
  );
  for (let iteration = 0; iteration < 3; iteration++) {
    await dap.output.waitForLine(/ready/);
    await triggerWork();
    await dap.output.waitForLine(/evaluated/);
    await dap.sendRequest("pause", { threadId: 1 });
    expect((await waitForStop()).reason).toBe("pause");
    await resume();
    await dap.sendRequest("restart");
  }
  await dap.output.waitForLine(/ready/);
  expect(dap.getEventQueue("stopped").items).toHaveLength(3);
  expect(dap.output.items.filter((line) => line.includes("failed"))).toEqual([]);
});

test("conditions, hit counts, logpoints, functions, columns and debugger()", async () => {
  const project = createWorkProject(`import 'dart:developer';
class Shape {
  int area(int side) {
    return side * side;
  }
}
int one() => 1;
int two() => 2;
int work() {
  for (var i = 0; i < 6; i++) {
    one(); // condition
    two(); // count
    one(); // log
  }
  // a comment
  Shape().area(3);
  final sum = one() + two();
  debugger();
  return sum;
}
`);
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, reload, readResult, evaluate } =
    createDebugFixture(project);
  await launch();
  const line = project.findLine(WORK_PATH, "final sum");
  const source = { path: project.getPath(WORK_PATH) };
  const column = "  final sum = one() + two".indexOf("two") + 1;
  expect((await dap.sendRequest("breakpointLocations", { source, line })).breakpoints).toContainEqual({
    line,
    column,
  });
  expect(
    await setBreakpoints(
      WORK_PATH,
      { lineText: "// condition", condition: "i == 4" },
      { lineText: "// count", hitCondition: "% 6" },
      { lineText: "// log", logMessage: "i is {i}, ${i * 2} \\{x} {unknown}", condition: "i > 4" },
      "// a comment",
      { lineText: "final sum", column },
      "class Shape",
      { lineText: "return sum", hitCondition: "often" },
    ),
  ).toMatchObject([
    ...Array(3).fill({ verified: true }),
    { verified: true, line: line - 1 },
    { verified: true, line, column },
    { verified: false, message: "This line has no executable code." },
    { verified: false, message: expect.stringContaining("not a hit count") },
  ]);
  const functions = await dap.sendRequest("setFunctionBreakpoints", {
    breakpoints: [{ name: "Shape.area" }, { name: "unknown" }],
  });
  expect(functions.breakpoints).toMatchObject([
    { verified: true },
    { verified: false, message: expect.stringMatching(/unknown/) },
  ]);

  const resumeUntilStop = async () => (await resume(), waitForStop());
  const shiftLines = () => project.editFile(WORK_PATH, "class Shape", "\nclass Shape");
  for (const applyChange of [
    () => undefined,
    () => (shiftLines(), reload()),
    () => (shiftLines(), dap.sendRequest("hotRestart")),
  ]) {
    await applyChange();
    await triggerWork();
    expect(await evaluate("i", (await waitForStop()).frame.id)).toBe("4");
    expect(await evaluate("i", (await resumeUntilStop()).frame.id)).toBe("5");
    expect((await resumeUntilStop()).text).toBe("Shape().area(3);");
    expect(await dap.output.waitForLine(/^i is/)).toBe("i is 5, 10 {x} <Undefined name 'unknown'.>");
    expect(await resumeUntilStop()).toMatchObject({
      reason: "function breakpoint",
      frame: { name: "Shape.area" },
    });
    expect((await resumeUntilStop()).frame.column).toBe(column);
    expect(await resumeUntilStop()).toMatchObject({ description: "Paused by debugger()" });
    await resume();
    expect(await readResult()).toBe("3");
  }
});

test("exception filters, with conditions", async () => {
  const project = createWorkProject(`int work() {
  try {
    throw StateError('first');
  } catch (_) {}
  try {
    int.parse('second');
  } catch (_) {}
  throw ArgumentError('third');
}
`);
  const { dap, launch, triggerWork, waitForStop, resume, evaluate } = createDebugFixture(project);
  const setFilters = (args: object) => dap.sendRequest("setExceptionBreakpoints", args);
  const getExceptionInfo = () => dap.sendRequest("exceptionInfo", { threadId: 1 });
  await launch(() => setFilters({ filters: ["Unhandled"] }));
  await triggerWork();
  const stop = await waitForStop();
  expect(stop).toMatchObject({ reason: "exception", text: "throw ArgumentError('third');" });
  expect(await getExceptionInfo()).toMatchObject({
    exceptionId: "ArgumentError",
    description: expect.stringMatching(/third/),
    breakMode: "unhandled",
  });
  expect(await evaluate("$_threadException.message", stop.frame.id)).toBe('"third"');

  await setFilters({
    filters: ["Unhandled"],
    filterOptions: [{ filterId: "All", condition: "error is FormatException" }],
  });
  await dap.sendRequest("hotRestart");
  await triggerWork();
  const { frames } = await waitForStop();
  expect((await getExceptionInfo()).exceptionId).toBe("FormatException");
  expect(frames.find(({ source }) => source?.presentationHint !== "deemphasize")?.name).toBe("work");
  await resume();
  await waitForStop();
  expect((await getExceptionInfo()).exceptionId).toBe("ArgumentError");
  await setFilters({ filters: [] });
  await resume();
  expect(await dap.waitForEvent("exited")).toEqual({ exitCode: 255 });
});
