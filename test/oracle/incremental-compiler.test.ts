import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { IncrementalCompiler, type InitialKernel } from "../../src/compiler/incremental-compiler.ts";
import { parseKernel } from "../../src/compiler/kernel-file.ts";
import { NO_OVERRIDES } from "../../src/compiler/sources.ts";
import { Packages } from "../../src/sdk/packages.ts";
import { FileCache } from "../../src/system/file-cache.ts";
import { sdk } from "../support/program.ts";

import { takeFile } from "./cold-compiler.ts";
import { ScenarioProject } from "./scenario-project.ts";

const fileCache = new FileCache();

function createProject(files: Record<string, string>) {
  return new ScenarioProject({
    "bin/main.dart": "import 'package:app/a.dart';\nvoid main() { print(1); }",
    ...files,
  });
}

async function startCompiler(project: ScenarioProject, flags: string[] = [], initial?: InitialKernel) {
  const entry = project.getPath("bin/main.dart");
  const spec = { sdk, entry, packages: Packages.loadNearest(entry), flags };
  const compiler = new IncrementalCompiler(spec, fileCache, project.root, initial);
  onTestFinished(() => compiler.dispose());
  await compiler.firstKernel;
  return compiler;
}

async function compileAndAccept(compiler: IncrementalCompiler) {
  const version = await compiler.executePlan(
    await compiler.planCompile(fileCache.captureSnapshot(), NO_OVERRIDES),
  );
  expect(version.errors).toEqual([]);
  compiler.acceptWithoutDelta();
  return version;
}

test("a compiler that starts from a kernel tracks a part without declarations", async () => {
  const project = createProject({
    "lib/a.dart": "part 'b.dart';",
    "lib/b.dart": "part of 'a.dart'; // Empty.",
  });
  const part = project.getPath("lib/b.dart");
  const cold = await startCompiler(project);
  expect((await compileAndAccept(cold)).delta?.sources.get(part)?.text).toBe(project.readFile("lib/b.dart"));

  const path = await cold.writeFullKernel();
  const readContents = () => parseKernel(readFileSync(path), Packages.loadNearest(part));
  const warm = await startCompiler(project, [], { path, readContents });
  project.editFile("bin/main.dart", "print(1)", "print(2)");
  expect((await compileAndAccept(warm)).sources.has(part)).toBe(true);
  project.editFile("lib/b.dart", "// Empty.", "int f() => 3;");
  project.editFile("bin/main.dart", "print(2)", "print(f())");
  expect((await compileAndAccept(warm)).sources.get(part)?.text).toContain("int f()");
  // The part changed after the kernel was written.
  expect(readContents().sources.get(part)?.text).toBe('part of r"package:app/a.dart";\n');
});

test("replayRebuilds removes a difference in the order of generated members", async () => {
  const project = createProject({
    "lib/a.dart": "import 'b.dart'; class Leaf implements Heir { noSuchMethod(i) { return 1; } }",
    "lib/b.dart": `abstract class Parent { int read(); int get id; }
      class Heir implements Parent { int own = 5; noSuchMethod(i) => 7; }`,
  });
  const primary = await startCompiler(project);
  await compileAndAccept(primary);
  project.editFile("lib/a.dart", "return 1", "return 2");
  await compileAndAccept(primary);
  const verifier = await startCompiler(project);
  await compileAndAccept(verifier);
  const kernel = takeFile(await primary.writeFullKernel());
  expect(takeFile(await verifier.writeFullKernel()).equals(kernel)).toBe(false);
  await verifier.replayRebuilds(primary.rebuildHistory);
  expect(takeFile(await verifier.writeFullKernel()).equals(kernel)).toBe(true);
});

test("with an unknown language experiment, an edit of a body rebuilds the constants that call it", async () => {
  const project = createProject({
    "lib/a.dart": "import 'b.dart'; const value = compute();",
    "lib/b.dart": "int compute() => 1;",
  });
  const compiler = await startCompiler(project, ["--enable-experiment=const-functions"]);
  await compileAndAccept(compiler);
  project.editFile("lib/b.dart", "1", "2");
  expect((await compileAndAccept(compiler)).delta?.sources.has(project.getPath("lib/a.dart"))).toBe(true);
});
