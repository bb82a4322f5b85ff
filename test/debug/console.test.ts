import * as fc from "fast-check";
import { expect, test } from "vitest";
import { interleaveWrites, type OutputPipe, type PipeWrite } from "../../src/debug/console/write-order.ts";
import { waitForSettlement } from "../../src/system/promises.ts";
import type { DapClient } from "../support/dap.ts";
import { Project } from "../support/project.ts";
import { createDebugFixture, MAIN_PATH, WORK_LOOP_SOURCE } from "./debug-fixture.ts";

test("text, ANSI colors, logs and links are printed before the exited event", async () => {
  const project = new Project({
    [MAIN_PATH]: `import 'dart:developer';
import 'dart:io';
void main() async {
  for (final byte in [0xe2, 0x82, 0xac, 10]) {
    stdout.add([byte]);
    await stdout.flush();
    await Future.delayed(Duration(milliseconds: 5));
  }
  print('\\x1b[31mred\\x1b[0m');
  log('y' * 300, name: 'net', error: StateError('bad'));
  throw 'the end';
}
`,
  });
  const { dap, launch } = createDebugFixture(project);
  await launch();
  expect(await dap.waitForEvent("exited")).toEqual({ exitCode: 255 });
  expect(dap.output.items).toEqual(
    expect.arrayContaining(["€", "\x1b[31mred\x1b[0m", `[net] ${"y".repeat(300)}`, "Bad state: bad"]),
  );
  expect(await dap.waitForEvent("output", ({ source }) => source)).toMatchObject({
    category: "stderr",
    source: { path: project.getPath(MAIN_PATH) },
    line: project.findLine(MAIN_PATH, "throw"),
  });
  await dap.waitForEvent("terminated");
});

test("output that names a package is printed while the package config is invalid", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    "lib/work.dart": "String work() => '\\npackage:other/other.dart 1:2';\n",
  });
  const { dap, launch, triggerWork } = createDebugFixture(project);
  await launch();
  project.writeFile(".dart_tool/package_config.json", "{");
  await triggerWork();
  expect(await dap.output.waitForLine(/other/)).toBe("package:other/other.dart 1:2");
});

test("high-volume output loses no line and does not block a reload", async () => {
  const project = new Project({
    [MAIN_PATH]: WORK_LOOP_SOURCE,
    "lib/work.dart": "int work() {\n  for (var i = 0; i < 100000; i++) print('line $i');\n  return 1;\n}\n",
  });
  const { dap, launch, triggerWork, reload, readResult } = createDebugFixture(project);
  await launch();
  await triggerWork();
  await dap.output.waitForLine(/^line/);
  project.editFile("lib/work.dart", "return 1", "return 2");
  expect(await reload()).toBe("applied");
  await readResult();
  const lines = dap.output.items.filter((line) => line.startsWith("line "));
  expect(lines).toHaveLength(100_000);
  expect(lines.every((line, index) => line === `line ${index}`)).toBe(true);
});

/** An isolate still responds briefly after its prompt. Only a request timeout shows that it is blocked. */
async function waitUntilBlocked(dap: DapClient) {
  const { isolates } = await dap.sendRequest("callService", { method: "getVM" });
  const ping = { method: "getStack", params: { isolateId: isolates[0].id } };
  while (await waitForSettlement(dap.sendRawRequest("callService", ping).catch(String), 300));
}

test("a program that blocks on stdin receives console input, and can still be restarted", async () => {
  const project = new Project({
    [MAIN_PATH]:
      "import 'dart:io';\nvoid main() {\n  for (;;) {\n    print('name?');\n    print('hello ${stdin.readLineSync()}');\n  }\n}\n",
  });
  const { dap, launch, setBreakpoints } = createDebugFixture(project);
  await launch();
  await dap.waitForEvent("output", ({ output }) => output.includes('start it with ">"'));
  await dap.evaluateExpression("> 1 + 1");
  await dap.output.waitForLine(/hello 1 \+ 1/);
  await dap.output.waitForLine(/name/);
  await waitUntilBlocked(dap);
  await dap.evaluateExpression("Zoë");
  await dap.output.waitForLine(/hello Zoë/);
  expect(await setBreakpoints(MAIN_PATH, "name?")).toHaveLength(1);
  await dap.sendRequest("restart");
  expect((await dap.waitForStop()).frame.line).toBe(4);
});

test("stdout and stderr keep their order and their categories, and stdin can be closed", async () => {
  const project = new Project({
    [MAIN_PATH]: `import 'dart:io';
void main() async {
  await for (final _ in stdin) {
    for (var i = 0; i < 40; i++) {
      i.isEven ? print('stdout $i') : stderr.writeln('stderr $i');
      await stderr.flush();
    }
  }
}
`,
  });
  const { dap, launch, triggerWork } = createDebugFixture(project);
  await launch();
  await triggerWork();
  await dap.evaluateExpression(">^D");
  await dap.waitForEvent("exited");
  const printed = dap.getEventQueue("output").items.filter(({ category }) => category !== "console");
  const expected = Array.from({ length: 40 }, (_, i) => `${i % 2 ? "stderr" : "stdout"} ${i}\n`);
  expect(printed.map(({ output }) => output).join("")).toBe(expected.join(""));
  for (const { category, output } of printed) expect(output).toMatch(new RegExp(`^(${category} \\d+|\\n)+$`));
});

test("input is rejected after stdin is closed", async () => {
  const project = new Project({ [MAIN_PATH]: "import 'dart:isolate';\nvoid main() => ReceivePort();\n" });
  const { dap, launch, triggerWork } = createDebugFixture(project);
  await launch();
  await dap.evaluateExpression(">^D");
  await expect(triggerWork()).rejects.toThrow("stdin is closed");
});

test("interleaveWrites neither loses nor duplicates text for any VM write events", async () => {
  const writes = fc.array(
    fc.record({ pipe: fc.constantFrom("stdout", "stderr"), text: fc.stringMatching(/^[ab]{0,3}$/) }),
  );
  const getPipeText = (pipeWrites: PipeWrite[], pipe: OutputPipe) =>
    pipeWrites.flatMap((write) => (write.pipe === pipe ? write.text : [])).join("");
  const property = fc.property(writes, writes, (written, reported) => {
    const pending = new Map(
      (["stdout", "stderr"] as const).map((pipe) => [pipe, getPipeText(written, pipe)]),
    );
    for (const [pipe, text] of pending)
      expect(getPipeText(interleaveWrites(pending, reported), pipe)).toBe(text);
  });
  await fc.assert(property, { seed: 1 });
});
