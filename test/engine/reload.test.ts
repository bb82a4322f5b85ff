import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { createProgram, launchProgram } from "../support/program.ts";
import { createQueryProject, Project, createValueSource } from "../support/project.ts";

test("a reload keeps state, and a restart resets it", async () => {
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project);
  expect(await sendQuery()).toBe("1 one");
  expect(await program.reload()).toMatchObject({ outcome: "unchanged", files: [] });

  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    files: [project.getPath("lib/value.dart")],
  });
  expect(await sendQuery()).toBe("2 two");

  project.writeFile("lib/value.dart", createValueSource("three"));
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 three");

  project.writeFile("lib/value.dart", createValueSource("four"));
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("2 four");
});

test("a compile error keeps the old code running and loses no edit", async () => {
  const project = createQueryProject({
    "lib/value.dart": "import 'other.dart';\nString value() {\n  return 'one ${other()}';\n}\n",
    "lib/other.dart": "String other() {\n  return 'a';\n}\n",
  });
  const { program, sendQuery } = await launchProgram(project);
  project.editFile("lib/value.dart", "return 'one", "return nope + 'two");
  expect(await program.reload()).toMatchObject({
    outcome: "compileError",
    problems: [
      { path: project.getPath("lib/value.dart"), line: 3, column: 10, message: "Undefined name 'nope'." },
    ],
  });
  project.editFile("lib/other.dart", "'a'", "'b'");
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });
  expect(await program.restart()).toMatchObject({ outcome: "compileError" });
  expect(await sendQuery()).toBe("1 one a");

  project.editFile("lib/value.dart", "nope + ", "");
  expect((await program.reload()).files).toHaveLength(2);
  expect(await sendQuery()).toBe("2 two b");
});

test("a rejected edit is cleared by an undo, or applied by a restart", async () => {
  const source = "class Box {}\nfinal box = Box();\nString value() => '${box.runtimeType}';\n";
  const project = createQueryProject({ "lib/value.dart": source });
  const { program, sendQuery } = await launchProgram(project);
  expect(await sendQuery()).toBe("1 Box");
  project.editFile("lib/value.dart", "Box {", "Box<T> {");
  expect(await program.reload()).toMatchObject({ outcome: "rejected" });
  expect(program.status).toBe("restartNeeded");
  expect(await sendQuery()).toBe("2 Box");

  project.writeFile("lib/value.dart", source.replace("}';", "}!';"));
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("3 Box!");

  project.editFile("lib/value.dart", "Box {", "Box<T> {");
  expect(await program.reload()).toMatchObject({ outcome: "rejected" });
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 Box<dynamic>!");
});

test("files can be imported before they exist, deleted and recreated", async () => {
  const project = createQueryProject();
  const { program, reports, sendQuery } = await launchProgram(project, { watch: true });
  project.writeFile("lib/value.dart", "import 'new/extra.dart';\nString value() => extra;\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "compileError" });
  project.writeFile("lib/new/extra.dart", "const extra = 'here';\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("1 here");

  rmSync(project.getPath("lib/new"), { recursive: true });
  expect(await reports.waitForNext()).toMatchObject({ outcome: "compileError" });
  project.writeFile("lib/new/extra.dart", "const extra = 'back';\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("2 back");

  rmSync(project.getPath("lib/new"), { recursive: true });
  project.writeFile("lib/value.dart", createValueSource("alone"));
  await reports.waitForNext(({ outcome }) => outcome === "applied");
  expect(await sendQuery()).toBe("3 alone");
  expect(await program.reload()).toMatchObject({ outcome: "unchanged" });
});

test("a program without main reports a remedy, and starts once it has one", async () => {
  const project = new Project({ "bin/main.dart": "void other() {}\n" });
  const { program, output } = createProgram(project, { watch: true });
  const { outcome, problems } = await program.launch();
  expect([outcome, problems[0]?.message]).toEqual([
    "compileError",
    expect.stringMatching(/no main\(\).*Add one/),
  ]);
  project.writeFile("bin/main.dart", "void main(List<String> args) { print('started $args'); }\n");
  await output.waitForLine(/^started \[\]$/);
});

test("afterReload runs after each reload, and its failures are reported", async () => {
  const project = createQueryProject({
    "lib/value.dart":
      "var built = 'old';\nString value() => built;\nFuture<void> rebuild() async { built = 'a'; }\n",
  });
  const { program, sendQuery } = await launchProgram(project, { afterReload: "rebuild()" });
  project.editFile("lib/value.dart", "'a'", "'b'");
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  expect(await sendQuery()).toBe("1 b");

  project.editFile("lib/value.dart", "built = 'b'", "await null; throw 'no routes'");
  expect((await program.reload()).problems).toEqual([
    { message: "afterReload (rebuild()) failed: no routes" },
  ]);
  project.editFile("lib/value.dart", "rebuild", "renamed");
  expect((await program.reload()).problems[0]?.message).toMatch(/afterReload.*not found: 'rebuild'/);
  expect(await sendQuery()).toBe("2 b");
});

test("a program that Isolate.spawnUri started is reloaded too", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
import 'dart:isolate';
void main() async {
  final ports = ReceivePort();
  await Isolate.spawnUri(Uri.parse('worker.dart'), [], ports.sendPort);
  final SendPort worker = await ports.first;
  stdin.listen((_) => worker.send(0));
}`,
    "bin/worker.dart": `import 'dart:isolate';
var count = 0;
void handleQuery(_) { print('= \${++count} one'); }
void main(_, SendPort parent) { parent.send((ReceivePort()..listen(handleQuery)).sendPort); }`,
  });
  const { reports, sendQuery } = await launchProgram(project, { watch: true });
  expect(await sendQuery()).toBe("1 one");
  for (const [count, from, to] of [
    [2, "one", "two"],
    [3, "two", "three"],
  ] as const) {
    project.editFile("bin/worker.dart", from, to);
    expect(await reports.waitForNext()).toMatchObject({
      outcome: "applied",
      files: [project.getPath("bin/worker.dart")],
    });
    expect(await sendQuery()).toBe(`${count} ${to}`);
  }
});
