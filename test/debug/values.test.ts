import { expect, test } from "vitest";
import { Project } from "../support/project.ts";
import {
  indexVariables,
  createDebugFixture,
  MAIN_PATH,
  getVariableValues,
  WORK_PATH,
  WORK_LOOP_SOURCE,
} from "./debug-fixture.ts";

const VALUES_SOURCE = `import 'dart:typed_data';
enum Color { red, green }
var getterRuns = 0;
var untouched = DateTime.now();
class Point {
  static var made = 1;
  double x = 1;
  int _secret = 2;
  final String tag = 'p';
  int get counted => ++getterRuns;
  int get broken => throw 'no';
  String toString() => throw 'unprintable';
  int listValues() {
    final text = 'a"b\\n', long = 'x' * 2500, number = 255;
    final list = [1, 'two', Color.red], set = {1, 2}, map = {'k': 1, this: 2};
    final record = (1, name: 'n'), color = Color.green, closure = work, wait = Duration(seconds: 1);
    final bytes = Uint8List(5000000)..[4999999] = 7, floats = Float64List.fromList([1, 2.5]);
    final big = {for (var i = 0; i < 100000; i++) i: 'v$i'}, endless = Endless();
    return [text, long, number, list, set, map, record, color, closure, wait, bytes, floats, big, endless].length;
  }
}
class Endless {
  String toString() { for (;;) {} }
}
int work() => Point.made + getterRuns + Point().listValues();
`;

async function launchUntilStop(args = {}, text = VALUES_SOURCE) {
  const project = new Project({ [MAIN_PATH]: WORK_LOOP_SOURCE, [WORK_PATH]: text });
  const session = createDebugFixture(project);
  await session.launch(() => session.setBreakpoints(WORK_PATH, "return ["), args);
  await session.triggerWork();
  const { frame } = await session.waitForStop();
  const scope = await session.dap.getScope(frame.id);
  const locals = indexVariables(scope.variables);
  const expandLocal = (name: string, args?: object) =>
    session.dap.getVariables(locals[name]!.variablesReference, args);
  return { ...session, project, frameId: frame.id, scope, locals, expandLocal };
}

test("values are formatted as Dart, large collections are split into ranges, and getters are lazy", async () => {
  const { dap, scope, expandLocal, frameId, evaluate, resume, locals } = await launchUntilStop();
  expect(getVariableValues(scope.variables)).toEqual({
    this: 'Point(x: 1.0, _secret: 2, tag: "p")',
    text: '"a\\"b\\n"',
    long: `"${"x".repeat(128)}"… (2500 characters)`,
    number: "255",
    list: '[1, "two", Color.red]',
    set: "{1, 2}",
    map: '{"k": 1, Point(…): 2}',
    record: '(1, name: "n")',
    color: "Color.green",
    closure: "work(…) at work.dart:25",
    wait: "0:00:01.000000",
    bytes: "Uint8List(5000000) [0, 0, 0, 0, 0, 0, 0, 0, …]",
    floats: "Float64List(2) [1.0, 2.5]",
    big: "Map(100000)",
    endless: "Endless()",
  });
  expect(getVariableValues(await expandLocal("record"))).toEqual({ $1: "1", name: '"n"' });
  expect((await expandLocal("long")).at(-1)).toMatchObject({
    name: "[2000..2499]",
    value: `"${"x".repeat(500)}"`,
  });
  expect(await expandLocal("bytes", { filter: "named" })).toEqual([]);
  expect(
    getVariableValues(await expandLocal("bytes", { filter: "indexed", start: 4999999, count: 5 })),
  ).toEqual({
    "[4999999]": "7",
  });
  let rows = await expandLocal("big");
  while (rows.at(-1)!.variablesReference) {
    expect(rows.length).toBeLessThanOrEqual(100);
    rows = await dap.getVariables(rows.at(-1)!.variablesReference);
  }
  expect(rows.at(-1)).toMatchObject({ name: "99999", value: '"v99999"', evaluateName: "big[99999]" });

  const members = indexVariables(await expandLocal("this"));
  const invokeGetter = async (name: string) =>
    (await dap.getVariables(members[name]!.variablesReference))[0]!.value;
  expect(await evaluate("getterRuns", frameId)).toBe("0");
  expect([
    await invokeGetter("counted"),
    await invokeGetter("broken"),
    await invokeGetter("toString()"),
  ]).toEqual(["1", "<no>", "<unprintable>"]);
  expect(getVariableValues((await dap.getScope(frameId, "Globals")).variables)).toEqual({
    getterRuns: "1",
    untouched: "<not initialized>",
  });

  // Fetch more objects than fit in the VM's default id ring buffer.
  for (let start = 0; start < 10_000; start += 1000)
    await expandLocal("big", { filter: "indexed", start, count: 1000 });
  expect(await expandLocal("list")).toHaveLength(3);
  await resume();
  await expect(dap.getVariables(locals.list!.variablesReference)).rejects.toThrow("the isolate has resumed");
});

test("setVariable, setExpression, evaluate and completions work in a paused frame", async () => {
  const { dap, scope, locals, frameId, evaluate } = await launchUntilStop();
  const setVariable = async (
    { variablesReference }: { variablesReference: number },
    name: string,
    text: string,
  ) => (await dap.sendRequest("setVariable", { variablesReference, name, value: text })).value;
  await setVariable(locals.this!, "x", "3");
  expect(await setVariable(locals.this!, "_secret", "number + 1")).toBe("256");
  await setVariable(locals.list!, "[1]", "'deux'");
  await setVariable(locals.map!, '"k"', "9");
  await dap.sendRequest("setExpression", { expression: "bytes[0]", value: "4", frameId });
  await setVariable(locals.floats!, "[0]", "8");
  await setVariable(await dap.getScope(frameId, "Statics"), "made", "5");
  await setVariable(await dap.getScope(frameId, "Globals"), "getterRuns", "6");
  expect(
    await evaluate("[x, _secret, list[1], map['k'], bytes[0], floats[0], made, getterRuns]", frameId),
  ).toBe('[3.0, 256, "deux", 9, 4, 8.0, 5, 6]');
  await expect(setVariable(locals.this!, "tag", "''")).rejects.toThrow("tag is final");
  await expect(setVariable(locals.this!, "x", "'text'")).rejects.toThrow(/String.*double/);
  await expect(setVariable(scope, "number", "1")).rejects.toThrow("cannot assign to a local");
  await expect(evaluate("number = 1", frameId)).rejects.toThrow("cannot assign to a local");

  await expect(evaluate("number + 'a'", frameId)).rejects.toThrow(
    /^A value of type 'String' can't be assigned[^\n]*$/,
  );
  await expect(evaluate("broken", frameId)).rejects.toThrow(/^no$/);
  expect(await evaluate("number,h", frameId)).toBe("0xff");
  expect(
    getVariableValues(await dap.getVariables(scope.variablesReference, { format: { hex: true } })).number,
  ).toBe("0xff");
  expect((await dap.evaluateExpression("color", frameId, "hover")).result).toBe("Color.green");
  expect((await dap.evaluateExpression("long", frameId, "clipboard")).result).toHaveLength(2500);
  expect((await dap.evaluateExpression("set", frameId, "clipboard")).result).toBe("{1, 2}");

  const getCompletions = async (text: string) =>
    (await dap.sendRequest("completions", { text, column: text.length + 1, frameId })).targets.map(
      ({ label }: { label: string }) => label,
    );
  expect(await getCompletions("1 + numb")).toEqual(["number"]);
  expect(await getCompletions("coun")).toEqual(["counted"]);
  expect(await getCompletions("Uint8L")).toEqual(["Uint8List"]);
  expect(await getCompletions("text.toUp")).toEqual(["toUpperCase"]);
  expect(await getCompletions("Color.gr")).toEqual(["green"]);
  expect(await getCompletions("unknown.")).toEqual([]);
  expect(
    (await dap.sendRequest("completions", { text: "1 + numb", column: 9, frameId })).targets,
  ).toMatchObject([{ label: "number", length: "numb".length }]);
});

test("a non-terminating toString blocks neither other values nor a restart", async () => {
  const { dap, expandLocal, triggerWork, waitForStop } = await launchUntilStop();
  const endless = dap.getVariables(
    indexVariables(await expandLocal("endless"))["toString()"]!.variablesReference,
  );
  expect(await expandLocal("list")).toHaveLength(3);
  expect(await endless).toMatchObject([{ value: "<toString() timed out after 5 s.>" }]);
  expect(await expandLocal("set")).toHaveLength(2);
  await dap.sendRequest("restart");
  await triggerWork();
  expect((await dap.getScope((await waitForStop()).frame.id)).variables).toContainEqual(
    expect.objectContaining({ value: "Color.green" }),
  );
});

test("views of typed data, truncated strings and uncommon kinds, and the event loop at an uncaught exception", async () => {
  const text = `import 'dart:async';
import 'dart:developer';
import 'dart:typed_data';
typedef Parser = int Function(String);
work() {
  final view = Uint8List.sublistView(Uint8List.fromList([for (var i = 0; i < 20; i++) i]), 5);
  final truncated = 'x' * 127 + '😀', nested = ['x' * 38 + '😀😀', view], zero = Float64List.fromList([-0.0]);
  final type = Parser, pattern = RegExp('x' * 200);
  inspect([1, 2]);
  scheduleMicrotask(work);
  return [view, truncated, nested, zero, type, pattern].isEmpty ? 0 : throw 1;
}
`;
  const { dap, scope, expandLocal, locals, evaluate, frameId, resume, waitForStop } = await launchUntilStop(
    { traceMicrotasks: true },
    text,
  );
  expect(getVariableValues(scope.variables)).toEqual({
    view: "Uint8List(15) [5, 6, 7, 8, 9, 10, 11, 12, …]",
    truncated: `"${"x".repeat(127)}\\ud83d"… (129 characters)`,
    nested: `["${"x".repeat(38)}😀…, Uint8List(15)]`,
    zero: "Float64List(1) [-0.0]",
    type: "(String) => int",
    pattern: `RegExp("${"x".repeat(128)}"… (200 characters))`,
  });
  expect(getVariableValues(await expandLocal("view", { start: 13, count: 5 }))).toEqual({
    "[13]": "18",
    "[14]": "19",
  });
  await dap.sendRequest("setVariable", { ...locals.view, name: "[14]", value: "7" });
  expect(await evaluate("view.last", frameId)).toBe("7");
  const inspected = await dap.waitForEvent("output", ({ output }) => output === "[inspect] [1, 2]\n");
  expect(await dap.getVariables(inspected.variablesReference)).toMatchObject([{ indexedVariables: 2 }]);

  await dap.sendRequest("setExceptionBreakpoints", { filters: ["Unhandled"] });
  await resume();
  expect(
    getVariableValues((await dap.getScope((await waitForStop()).frame.id, "Event Loop")).variables),
  ).toHaveProperty("Microtasks");
});

test("objects can be displayed with toString", async () => {
  const text =
    "class A { toString() => 'an A'; }\nclass B { var n = 1; toString() => throw 1; }\nwork() {\n  var a = A(), b = B();\n  return [a, b].length;\n}\n";
  const { scope } = await launchUntilStop({ evaluateToStringInDebugViews: true }, text);
  expect(getVariableValues(scope.variables)).toEqual({ a: "an A", b: "B(n: 1)" });
});

test("evaluation while running works after a compile error, a rejection, a reload and a restart", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]: "class Box {}\nfinal box = Box();\nint work() {\n  return box.hashCode * 0 + 1;\n}\n",
  });
  const { dap, launch, reload, evaluate } = createDebugFixture(project);
  await launch();
  expect(await evaluate("work()")).toBe("1");
  project.editFile(WORK_PATH, "+ 1", "+ unknown");
  expect([await reload(), await evaluate("work()")]).toEqual(["compileError", "1"]);
  project.editFile(WORK_PATH, "+ unknown", "+ 2");
  project.editFile(WORK_PATH, "class Box", "class Box<T>");
  expect([await reload(), await evaluate("work()")]).toEqual(["rejected", "1"]);
  project.editFile(WORK_PATH, "class Box<T>", "class Box");
  expect([await reload(), await evaluate("work()")]).toEqual(["applied", "2"]);
  project.editFile(WORK_PATH, "+ 2", "+ 3");
  await dap.sendRequest("hotRestart");
  expect(await evaluate("work()")).toBe("3");
});
