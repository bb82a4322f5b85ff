import { expect, test } from "vitest";
import { Project } from "../support/project.ts";
import { createDebugFixture, MAIN_PATH, WORK_PATH, createWorkProject } from "./debug-fixture.ts";

const SUM_SOURCE = "int work() {\n  var a = 1;\n  var b = a + 1;\n  return b;\n}\n";

test("a breakpoint tracks its statement regardless of when the client resends it", async () => {
  const project = createWorkProject(SUM_SOURCE.replaceAll("\n", "\r\n"), {}, { name: "my äpp" });
  let unsavedText: string | undefined;
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, reload, readResult, evaluate } =
    createDebugFixture(project, {
      getUnsavedText: () => unsavedText,
    });
  const insertLine = () => project.editFile(WORK_PATH, "  var a", "  print('more');\r\n  var a");
  const expectStop = async () => {
    await triggerWork();
    const { text, frame } = await waitForStop();
    expect(text).toBe("return b;");
    expect(await evaluate("b * 2", frame.id)).toBe("4");
    await resume();
    await readResult();
  };
  await launch(() => setBreakpoints(WORK_PATH, "return b"));
  expect((await dap.waitForEvent("breakpoint")).breakpoint).toMatchObject({ verified: true, line: 4 });
  await expectStop();

  insertLine();
  expect(await reload()).toBe("applied");
  expect((await dap.waitForEvent("breakpoint")).breakpoint).toMatchObject({ verified: true, line: 5 });
  await expectStop();

  insertLine();
  expect(await setBreakpoints(WORK_PATH, "return b")).toMatchObject([{ verified: true, line: 6 }]);
  await expectStop();
  await reload();
  await expectStop();

  insertLine();
  await reload();
  await setBreakpoints(WORK_PATH, "return b");
  await expectStop();

  project.editFile(WORK_PATH, "int work", "oops oops oops\r\nint work");
  expect(await reload()).toBe("compileError");
  expect(await setBreakpoints(WORK_PATH, "return b", "oops")).toMatchObject([
    { verified: true },
    { verified: false, message: "The running program does not have this line." },
  ]);
  await expectStop();
  project.editFile(WORK_PATH, "oops oops oops", "");
  await setBreakpoints(WORK_PATH, "return b");

  unsavedText = `\n\n\n${project.readFile(WORK_PATH)}`;
  const line = project.findLine(WORK_PATH, "return b") + 3;
  expect(await dap.setBreakpoints(project.getPath(WORK_PATH), line)).toMatchObject([
    { verified: true, line },
  ]);
  project.writeFile(WORK_PATH, unsavedText);
  unsavedText = undefined;
  await dap.sendRequest("restart");
  await expectStop();

  await setBreakpoints(WORK_PATH);
  await triggerWork();
  expect(await readResult()).toBe("2");
});

test("a breakpoint in a loop that still runs stale code is still hit", async () => {
  const project = new Project({
    [MAIN_PATH]:
      "import 'dart:io';\nvoid main() async {\n  await for (final bytes in stdin) {\n    print(bytes);\n  }\n}\n",
  });
  const { launch, setBreakpoints, triggerWork, waitForStop, resume, reload } = createDebugFixture(project);
  await launch(() => setBreakpoints(MAIN_PATH, "print("));
  for (let iteration = 0; iteration < 3; iteration++) {
    await triggerWork();
    expect(await waitForStop()).toMatchObject({ text: "print(bytes);", frame: { name: "main" } });
    await resume();
    project.editFile(MAIN_PATH, "void main", "// above\nvoid main");
    expect(await reload()).toBe("applied");
  }
});

test("a new breakpoint on a line that runs stale code is unverified until it is hit", async () => {
  const project = new Project({
    [MAIN_PATH]: `import 'dart:io';
void Function() make() {
  return () {
    print('closure');
  };
}
void plain() {
  print('plain');
}
void main() async {
  var closure = make();
  print('ready');
  await for (final _ in stdin) {
    closure();
    closure = make();
    plain();
  }
}
`,
  });
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, reload } =
    createDebugFixture(project);
  await launch();
  await dap.output.waitForLine(/ready/);
  project.editFile(MAIN_PATH, "void plain", "// below the closure\nvoid plain");
  expect(await reload()).toBe("applied");
  expect(await setBreakpoints(MAIN_PATH, "print('closure")).toMatchObject([{ verified: true }]);
  await triggerWork();
  expect((await waitForStop()).text).toBe("print('closure');");
  await setBreakpoints(MAIN_PATH);
  await resume();
  await dap.output.waitForLine(/plain/);

  project.editFile(
    MAIN_PATH,
    "void Function",
    "// above the closure, and long enough to move all of it\nvoid Function",
  );
  expect(await reload()).toBe("applied");
  const responses = await setBreakpoints(MAIN_PATH, "print('closure", "print('plain", "closure();");
  expect(responses[1]).toMatchObject({ verified: true });
  // On a slow machine the response precedes the end of the heap search, and an event corrects it.
  for (const response of [responses[0]!, responses[2]!]) {
    const isCorrection = ({ breakpoint }: { breakpoint: typeof response }) => breakpoint.id === response.id;
    const unverified = response.verified
      ? (await dap.waitForEvent("breakpoint", isCorrection)).breakpoint
      : response;
    expect(unverified).toMatchObject({
      verified: false,
      message: expect.stringContaining("from before a reload"),
    });
  }
  const waitForVerification = (index: number) =>
    dap.waitForEvent(
      "breakpoint",
      ({ breakpoint }) => breakpoint.id === responses[index]!.id && breakpoint.verified,
    );
  for (const texts of [["print('plain');"], ["print('closure');", "print('plain');"]]) {
    await triggerWork();
    for (const text of texts) {
      expect((await waitForStop()).text).toBe(text);
      await resume();
    }
  }
  await waitForVerification(0);
  await dap.sendRequest("restart");
  await waitForVerification(2);
  await triggerWork();
  expect((await waitForStop()).text).toBe("closure();");
});
