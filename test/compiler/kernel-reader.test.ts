import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ProgramModel } from "../../src/analysis/compatibility/program-model.ts";
import { isSubtype } from "../../src/analysis/compatibility/subtyping.ts";
import { parseKernel } from "../../src/compiler/kernel-file.ts";
import { runTool } from "../../src/system/processes.ts";
import { createRandom, selectRandom, type NextInteger } from "../oracle/scenario.ts";
import { sdk } from "../support/program.ts";
import { Project } from "../support/project.ts";

test("every function of the SDK ends where its source does", () => {
  const { libraries = new Map() } = parseKernel(readFileSync(sdk.platformKernel));
  const model = new ProgramModel(libraries, new Map(), sdk.platformKernel);
  const members = [...model.libraries.values()].flatMap(({ declarations }) => [
    ...declarations.members.values(),
  ]);
  const misplaced = members.filter((member) => {
    const { endOffset, closures } = member.readCode();
    return (
      member.kind === "method" && endOffset > 0 && closures.some((closure) => closure.endOffset > endOffset)
    );
  });
  expect(members.length).toBeGreaterThan(10_000);
  expect(misplaced.map(({ id }) => id)).toEqual([]);
});

function generateType(nextInteger: NextInteger, depth: number): string {
  const generateInner = () => generateType(nextInteger, depth - 1);
  const leaves = ["int", "num", "Object", "A", "B", "Never"].map((name) => () => name);
  const composites = [
    () => `List<${generateInner()}>`,
    () => `Iterable<${generateInner()}>`,
    () => `${generateInner()} Function(${generateInner()})`,
    () => `int Function([${generateInner()}])`,
    () => `(${generateInner()},)`,
  ];
  return (
    selectRandom(nextInteger, depth > 0 ? [...composites, ...leaves.slice(0, 3)] : leaves)() +
    (nextInteger(4) === 0 ? "?" : "")
  );
}

test("the subtype relation equals that of the VM on generated types", async () => {
  const nextInteger = createRandom(1);
  const types = [...new Set(Array.from({ length: 120 }, (_, index) => generateType(nextInteger, index % 3)))];
  const project = new Project({
    "bin/main.dart": `class A {}\nclass B extends A {}\n${types.map((type, index) => `late ${type} v${index};`).join("\n")}
main() { for (final list in [${types.map((type) => `<${type}>[]`).join()}]) print([${types.map((type) => `list is List<${type}>`).join()}].join(',')); }`,
  });
  const kernelPath = project.getPath("main.dill");
  await runTool({
    executable: sdk.dart,
    args: ["compile", "kernel", "--no-link-platform", "-o", kernelPath, project.getPath("bin/main.dart")],
  });
  const { output } = await runTool({ executable: sdk.dart, args: [kernelPath] });
  const { libraries = new Map(), sources } = parseKernel(readFileSync(kernelPath));
  const model = new ProgramModel(libraries, sources, sdk.platformKernel);
  const [uri] = model.libraries.keys();
  const resolved = types.map((_, index) => model.getMember(`${uri}::@fields::v${index}`)!.type);
  const expected = output
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const mismatches = resolved.flatMap((type, row) =>
    resolved.flatMap((bound, column) =>
      String(isSubtype(model, type, bound)) === expected[row]?.[column]
        ? []
        : `${types[row]} <: ${types[column]}`,
    ),
  );
  expect(mismatches).toEqual([]);
});
