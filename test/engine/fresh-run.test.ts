import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CACHE_STORED, captureLog } from "../support/log.ts";
import { launchProgram, sdk } from "../support/program.ts";
import { createQueryProject, Project } from "../support/project.ts";
import type { Program } from "../../src/reload/program.ts";

async function listClassNames({ vm }: Program) {
  const { classes = [] } = await vm!.service.call("getClassList", { isolateId: vm!.mainIsolate!.id });
  return classes
    .filter(({ library }) => /^(package|file):/.test(library?.uri))
    .map(({ name }) => name)
    .sort();
}

const TYPES = "mixin A {}\nmixin B {}\nclass Both extends Object with A {}\nenum Color { red, green }\n";
const VALUE = `import 'types.dart';\nString value() { return '\${Both()} \${Color.values}'; }\n`;

test.each([
  ["a class is added and removed", [`${TYPES}class Visit {}\n`, TYPES]],
  ["a class is renamed", [`${TYPES}class Visit {}\n`, `${TYPES}class Stay {}\n`]],
  ["a mixin is replaced", [TYPES.replace("with A", "with B")]],
  ["an import is added and removed", [`import 'extra.dart';\n${TYPES}`, TYPES]],
  ["a class moves to another file", [`export 'extra.dart';\n${TYPES}`, `${TYPES}class Extra {}\n`]],
])("after %s, a restart and a launch have the classes of a first launch", async (_, versions) => {
  const files = { "lib/types.dart": TYPES, "lib/value.dart": VALUE, "lib/extra.dart": "class Extra {}\n" };
  const reference = await launchProgram(createQueryProject({ ...files, "lib/types.dart": versions.at(-1)! }));
  const expected = await listClassNames(reference.program);

  const project = createQueryProject(files);
  const { program } = await launchProgram(project);
  for (const text of versions) {
    project.writeFile("lib/types.dart", text);
    expect(await program.reload()).toMatchObject({ outcome: "applied" });
    // A restart makes the standby VM load this version.
    if (text !== versions.at(-1)) await program.restart();
  }
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await listClassNames(program)).toEqual(expected);
  const breakpoint = { isolateId: program.vm!.mainIsolate!.id, scriptUri: "package:app/types.dart", line: 3 };
  await program.vm!.service.call("addBreakpointWithScriptUri", breakpoint).catch(() => undefined);
  expect(await program.vm!.service.call("getVM", {})).toMatchObject({ type: "VM" });
  await program.stop();
  expect(await listClassNames((await launchProgram(project)).program)).toEqual(expected);
});

const INITIALIZERS = `var NAME1 = #;
final NAME2 = 'v#';
int? NAME3 = -#;
var NAME4 = seed;
extension NAMEExtension on int { static var value = #; }
class NAMEClass { static var count = #; static final copy = seed; var field = #; }
enum NAMEEnum { low(#); const NAMEEnum(this.weight); final int weight; }
List<Object?> NAME() => [NAME1, NAME2, NAME3, NAME4, NAMEExtension.value, NAMEClass.count, NAMEClass.copy, NAMEClass().field, NAMEEnum.low.weight];
`;

test("a restart and a launch run each edited initializer, as dart run does", async () => {
  const createSource = (name: string) => INITIALIZERS.replaceAll("NAME", name).replaceAll("#", "1000");
  const project = new Project({
    "bin/main.dart": `import 'package:app/seed.dart';\nimport 'package:app/state.dart';\npart 'piece.dart';
${createSource("root")}void main() { print('= \${root()} \${piece()} \${state()}'); }\n`,
    "bin/piece.dart": `part of 'main.dart';\n${createSource("piece")}`,
    "lib/state.dart": `import 'seed.dart';\n${createSource("state")}`,
    "lib/seed.dart": "const seed = 1000;\n",
  });
  const { program, output } = await launchProgram(project);
  let actual = await output.waitForLine(/^= /);
  // One literal changes at a time, so that no edit hides behind another that needs a new base kernel.
  for (const file of ["lib/seed.dart", "lib/state.dart", "bin/piece.dart", "bin/main.dart"]) {
    while (project.readFile(file).includes("1000")) {
      project.editFile(file, "1000", "7");
      await program.restart();
      const previous = actual;
      actual = await output.waitForLine(/^= /);
      expect(actual, project.readFile(file)).not.toBe(previous);
    }
  }
  const runFresh = () =>
    execFileSync(sdk.dart, ["run", "bin/main.dart"], { cwd: project.root, encoding: "utf8" }).trim();
  expect(actual).toBe(runFresh());
  await program.stop();
  project.editFile("bin/main.dart", "root1 = 7", "root1 = 8");
  expect(await (await launchProgram(project)).output.waitForLine(/^= /)).toBe(runFresh());
});

test("the cache has the bytes of a cold compile, with its call-site metadata", async () => {
  const items = "class Item {}\nvoid fill(List<Item> list) { list[0] = Item(); }\n";
  const value = "import 'items.dart';\nString value() { fill([Item()]); return 'one'; }\n";
  const project = createQueryProject({ "lib/items.dart": items, "lib/value.dart": value });
  const log = captureLog();
  const readStoredKernel = async () =>
    readFileSync((await log.waitForLine(CACHE_STORED)).replace(/.*stored /, ""));
  const { program } = await launchProgram(project);
  const coldKernel = await readStoredKernel();
  expect(coldKernel.includes("vm.call-site-attributes.metadata")).toBe(true);

  for (const text of [`${value}class Added {}\n`, value]) {
    project.writeFile("lib/value.dart", text);
    await program.reload();
    expect((await readStoredKernel()).equals(coldKernel)).toBe(text === value);
  }
});
