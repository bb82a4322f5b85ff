import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sdk } from "../support/program.ts";
import { Project } from "../support/project.ts";
import {
  indexVariables,
  createDebugFixture,
  MAIN_PATH,
  WORK_PATH,
  WORK_LOOP_SOURCE,
} from "./debug-fixture.ts";

test("every kind of isolate is a named thread with its breakpoints from its first line", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    [WORK_PATH]: `import 'dart:io';
import 'dart:isolate';
int short() {
  return 1;
}
void spawned(SendPort port) {
  port.send(2);
}
Future<int> work() async {
  final a = await Isolate.run(short, debugName: 'runner');
  final [first, second] = [ReceivePort(), ReceivePort()];
  await Isolate.spawn(spawned, first.sendPort, debugName: 'worker');
  final b = await first.first as int;
  await Isolate.spawnUri(Platform.script.resolve('other.dart'), [], second.sendPort, debugName: 'other');
  return a + b + (await second.first as int);
}
`,
    "bin/other.dart":
      "import 'dart:isolate';\nvoid main(List<String> _, SendPort port) {\n  port.send(3);\n}\n",
  });
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, readResult, reload, evaluate } =
    createDebugFixture(project);
  await launch(() =>
    Promise.all([
      setBreakpoints(WORK_PATH, "return 1", "port.send"),
      setBreakpoints("bin/other.dart", "port.send"),
    ]),
  );
  const editWork = () =>
    project.editFile(WORK_PATH, "int short() {\n  return 1", "\nint short() {\n  return 10");
  for (const [sum, applyChange] of [
    ["6", () => undefined],
    ["15", () => (editWork(), reload())],
    ["15", () => dap.sendRequest("restart")],
  ] as const) {
    await applyChange();
    await triggerWork();
    for (const name of ["runner", "worker", "other"]) {
      const { threadId, frame } = await waitForStop();
      expect((await dap.sendRequest("threads")).threads).toEqual(
        expect.arrayContaining([
          { id: 1, name: "main" },
          { id: threadId, name },
        ]),
      );
      if (name === "worker") expect(await evaluate("port is SendPort", frame.id)).toBe("true");
      await resume(threadId);
      await dap.waitForEvent("thread", (body) => body.reason === "exited" && body.threadId === threadId);
    }
    expect(await readResult()).toBe(sum);
  }
});

test.each([true, false])("the event loop example, with traceMicrotasks %s", async (traceMicrotasks) => {
  const project = new Project(
    { [MAIN_PATH]: readFileSync("examples/bin/event_loop.dart", "utf8") },
    { bare: true },
  );
  const { dap, launch, setBreakpoints, waitForStop, resume } = createDebugFixture(project);
  await launch(() => setBreakpoints(MAIN_PATH, "print('2"), { traceMicrotasks });
  const scope = indexVariables((await dap.getScope((await waitForStop()).frame.id, "Event Loop")).variables);
  const expandNode = async (name: string) =>
    (await dap.getVariables(scope[name]!.variablesReference)).map(({ value }) => value);
  const formatLocation = (text: string) => `main.dart:${project.findLine(MAIN_PATH, text)}`;
  expect(await expandNode("Microtasks")).toEqual([
    expect.stringContaining(formatLocation("print('3")),
    expect.stringContaining(traceMicrotasks ? `scheduled in main (${formatLocation("print('4")}` : "closure"),
  ]);
  expect(await expandNode("Ports")).toContainEqual(
    expect.stringContaining(`replies, opened in main (${formatLocation("'replies'")}`),
  );
  await resume();
  await dap.waitForEvent("terminated");
  const printed = dap.getEventQueue("output").items.filter(({ category }) => category === "stdout");
  expect(printed.map(({ output }) => output).join("")).toBe(
    execFileSync(sdk.dart, ["run", project.getPath(MAIN_PATH)], { encoding: "utf8" }),
  );
});
