import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { launchProgram } from "../support/program.ts";
import { createQueryProject, Project, createValueSource } from "../support/project.ts";

const formatEntries = ({ needsRestart }: { needsRestart: { name: string; line: number }[] }) =>
  needsRestart.map(({ name, line }) => `${name}:${line}`);

test("main is listed on the edited line, and a main that nothing calls is not", async () => {
  const project = createQueryProject({ "lib/value.dart": `${createValueSource("one")}main() { print(1); }` });
  const { program, sendQuery } = await launchProgram(project);
  await sendQuery();
  project.editFile("lib/value.dart", "print(1)", "print(2)");
  expect(formatEntries(await program.reload())).toEqual([]);
  project.editFile("bin/main.dart", "listen(handleQuery)", "listen((line) => handleQuery(line))");
  expect(formatEntries(await program.reload())).toEqual([
    `main:${project.findLine("bin/main.dart", "listen")}`,
  ]);
});

test("a busy loop is listed, and the function that it calls is not", async () => {
  const project = new Project({
    "bin/main.dart": `\uFEFFvar last = '';
String value() => 'one';
void spin() {
  while (true) {
    if (last != value()) print('old \${last = value()}');
  }
}
main() => spin();`,
  });
  const { program, output } = await launchProgram(project);
  await output.waitForLine(/old one/);
  project.editFile("bin/main.dart", "'one'", "'two'");
  project.editFile("bin/main.dart", "old", "new");
  expect(formatEntries(await program.reload())).toEqual(["spin:5"]);
  await output.waitForLine(/old two/);
});

test("a paused call is listed until it has returned, and stays paused", async () => {
  const source =
    "import 'dart:developer';\nvar first = true;\nvalue() {\n  debugger(when: first);\n  first = false;\n  return 'one';\n}\n";
  const project = createQueryProject({ "lib/value.dart": source });
  const { program, sendQuery } = await launchProgram(project);
  const vm = program.vm!;
  const response = sendQuery();
  const paused = await vm.waitUntil(() =>
    vm.mainIsolate?.pause?.kind === "PauseBreakpoint" ? vm.mainIsolate : undefined,
  );
  project.editFile("lib/value.dart", "one", "two");
  expect(formatEntries(await program.reload())).toEqual(["value:6"]);
  expect(paused.pause?.kind).toBe("PauseBreakpoint");
  const revised = once(program, "reportRevised");
  await vm.resumeIsolate(paused.id);
  expect(await response).toBe("1 one");
  expect(await revised).toMatchObject([{ needsRestart: [] }]);
  expect([await sendQuery(), program.status]).toEqual(["2 two", "live"]);
  project.editFile("bin/main.dart", "print('=", "print( '=");
  expect(formatEntries(await program.reload())).toEqual([]);
});

test("a loop that blocks on input again is listed without waiting for it", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
void repl() {
  while (true) {
    print('= one');
    stdin.readLineSync();
  }
}
main() => repl();`,
  });
  const { program, output } = await launchProgram(project);
  await output.waitForLine(/= one/);
  project.editFile("bin/main.dart", "one", "two");
  program.on("status", (status) => status === "waiting" && program.writeInput("\n"));
  expect(formatEntries(await program.reload())).toEqual(["repl:4"]);
});

test("a body edit costs one coverage request, and one stack request if the function has executed", async () => {
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project);
  await sendQuery();
  const calls = vi.spyOn(program.vm!.service, "callUntyped");
  const recordReloadRequests = async (text: string) => {
    calls.mockClear();
    project.writeFile("lib/value.dart", text);
    await program.reload();
    return calls.mock.calls.map(([method]) => method).filter((method) => !/reload/i.test(method));
  };
  const scriptLookup = ["getIsolate", "getObject"];
  const revised = once(program, "reportRevised");
  expect(await recordReloadRequests(createValueSource("two"))).toEqual([
    ...scriptLookup,
    "getSourceReport",
    "getStack",
  ]);
  await sendQuery();
  await revised;
  expect(await recordReloadRequests(`// Note\n${createValueSource("two")}`)).toEqual(["getSourceReport"]);
});

test("a handler that is in flight during the reload is not listed", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:async';
var last = '';
handle(Timer _) async {
  final name = await Future.delayed(Duration(milliseconds: 20), () => 'one');
  if (last != name) print('= \${last = name}');
}
main() => Timer.periodic(Duration(milliseconds: 2), handle);`,
  });
  const { program, output } = await launchProgram(project);
  await output.waitForLine(/= one/);
  project.editFile("bin/main.dart", "one", "two");
  expect(formatEntries(await program.reload())).toEqual([]);
  await output.waitForLine(/= two/);
});

test("an edit whose check timed out on a blocked isolate is checked at the next reload", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
final name = ['one'];
version() => 1;
main() {
  print('= $name');
  while (version() == 1 || stdin.readLineSync() != 'go') {}
  // With main as its only caller, version would be listed whenever the first check came before the read.
  stdin.listen((_) => version());
  print('= free');
}`,
  });
  const { program, output, sendQuery } = await launchProgram(project);
  await output.waitForLine(/one/);
  project.editFile("bin/main.dart", "one", "two");
  project.editFile("bin/main.dart", "=> 1", "=> 2");
  await program.reload();
  expect(await sendQuery("go")).toBe("free");
  project.editFile("bin/main.dart", "=> 2", "=> 3");
  expect(formatEntries(await program.reload())).toEqual(["name:2"]);
});
