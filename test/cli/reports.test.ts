import { expect, test } from "vitest";
import { createDebugFixture } from "../debug/debug-fixture.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { createJsonClient, spawnHotdart } from "./support/command.ts";

const createWorkerProject = () =>
  new Project({
    "bin/main.dart": `import 'dart:isolate';
String value() => 'one';
void main() {
  ReceivePort().listen(print);
  Isolate.spawnUri(Uri.parse('worker.dart'), [], null);
}`,
    "bin/worker.dart":
      "import 'dart:isolate';\nint count() => 1;\nvoid main() {\n  ReceivePort().listen(print);\n  print('ready');\n}",
  });

/** Edits both programs, and returns the expected reports. */
function editPrograms(project: Project) {
  project.editFile("bin/main.dart", "one", "two");
  project.editFile("bin/worker.dart", "=> 1", "=> missing");
  return [
    { outcome: "applied", files: [project.getPath("bin/main.dart")] },
    { outcome: "compileError", program: project.getPath("bin/worker.dart") },
  ];
}

test("--json emits each report of a request, and responds with the last", async () => {
  const project = createWorkerProject();
  const cli = createJsonClient(
    spawnHotdart(["run", "--json", "--no-watch", "bin/main.dart"], { cwd: project.root }),
  );
  await cli.output.waitForLine(/ready/);
  await cli.sendRequest("reload");
  const expected = editPrograms(project);
  const { report } = await cli.sendRequest("reload");
  const reports = cli.events.items.filter(({ event }) => event === "report").slice(1);
  expect(reports).toMatchObject(expected);
  expect(report.id).toBe(reports[1]!.id);
});

test("the adapter emits each report of a request, and responds with the last", async () => {
  const project = createWorkerProject();
  const { dap, launch, reload } = createDebugFixture(project);
  await launch();
  await dap.output.waitForLine(/ready/);
  await reload();
  const expected = editPrograms(project);
  const { id } = await dap.sendRequest("hotReload");
  const reports = dap.getEventQueue("hotdart.reload").items.slice(1);
  expect(reports).toMatchObject(expected);
  expect(id).toBe(reports[1].id);
});

test("--json takes force, and emits a superseding report when a list shrinks", async () => {
  const project = createQueryProject({
    "lib/value.dart": "class A {}\nfinal a = A();\nvalue() => 'one $a';",
  });
  const cli = createJsonClient(
    spawnHotdart(["run", "--json", "--no-watch", "bin/main.dart"], { cwd: project.root }),
  );
  await cli.sendRequest("input", { text: "\n" });
  await cli.output.waitForLine(/one/);
  project.writeFile("lib/value.dart", "class A { late int size; }\nfinal a = A();\nvalue() => 'two $a';");
  expect((await cli.sendRequest("reload")).report).toMatchObject({ outcome: "rejected", canForce: true });
  const { report } = await cli.sendRequest("reload", { force: true });
  expect(report).toMatchObject({ outcome: "applied", notExecutedSinceReload: [{ name: "value", line: 3 }] });
  await cli.sendRequest("input", { text: "\n" });
  const revised = await cli.events.waitForNext((event) => "supersedes" in event);
  expect(revised).toMatchObject({ event: "report", supersedes: report.id, notExecutedSinceReload: [] });
});
