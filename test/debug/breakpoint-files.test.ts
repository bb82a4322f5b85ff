import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sdk } from "../support/program.ts";
import { createPackageConfig } from "../support/project.ts";
import { createDebugFixture, WORK_PATH, createWorkProject } from "./debug-fixture.ts";

test("breakpoints are hit in parts, dependencies, the SDK, deferred libraries and symlinked paths", async () => {
  const dependencyPath = ".pub-cache/dep/lib/dep.dart";
  const project = createWorkProject(
    `import 'package:dep/dep.dart';
import 'lazy.dart' deferred as lazy;
part 'fragment.dart';
Future<int> work() async {
  await lazy.loadLibrary();
  return fragment() + dep() + lazy.last();
}
`,
    {
      "lib/fragment.dart": "part of 'work.dart';\nint fragment() {\n  return 1;\n}\n",
      [dependencyPath]: "int dep() {\n  return 2;\n}\n",
      "lib/lazy.dart": "int last() {\n  return 3;\n}\n",
      "lib/unused.dart": "int unused() {\n  return 4;\n}\n",
      ".dart_tool/package_config.json": createPackageConfig({ dep: "../.pub-cache/dep/" }),
    },
  );
  symlinkSync(project.getPath("lib"), project.getPath("link"));
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume } = createDebugFixture(project);
  const files = ["link/fragment.dart", dependencyPath, "lib/lazy.dart"];
  await launch(() => Promise.all(files.map((file) => setBreakpoints(file, "return"))));
  await dap.output.waitForLine(/ready/);
  expect(await setBreakpoints("lib/unused.dart", "return")).toMatchObject([
    { verified: false, message: expect.stringMatching(/not loaded/) },
  ]);
  const printPath = join(sdk.root, "lib/core/print.dart");
  const printLine = project.findLine(
    join(...project.root.split("/").map(() => ".."), printPath),
    "String line =",
  );
  expect(await dap.setBreakpoints(printPath, printLine)).toMatchObject([{ verified: true }]);
  await triggerWork();
  for (const path of [...files.map((file) => project.getPath(file)), printPath]) {
    expect((await waitForStop()).frame.source?.path).toBe(path);
    await resume();
  }
  await dap.sendRequest("hotRestart");
  expect((await waitForStop()).frame.source?.path).toBe(printPath);
});

test("a file whose mixin another library applies accepts breakpoints, including after either is reloaded", async () => {
  const MIXIN_PATH = "lib/mixin.dart";
  const project = createWorkProject(
    "import 'mixin.dart';\nclass Host with Mixed {}\nint work() {\n  return Host().mixed() + plain() + 0;\n}\n",
    {
      [MIXIN_PATH]: "mixin Mixed {\n  int mixed() {\n    return 1;\n  }\n}\nint plain() {\n  return 2;\n}\n",
    },
  );
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, reload, readResult } =
    createDebugFixture(project);
  await launch();
  for (const applyChange of [
    () => undefined,
    () => (project.editFile(WORK_PATH, "+ 0", "+ 10"), reload()),
    () => (project.editFile(MIXIN_PATH, "mixin Mixed", "\nmixin Mixed"), reload()),
    () => (project.editFile(WORK_PATH, "+ 10", "+ 20"), dap.sendRequest("restart")),
  ]) {
    await setBreakpoints(MIXIN_PATH);
    await applyChange();
    expect(await setBreakpoints(MIXIN_PATH, "return 1", "return 2")).toMatchObject([
      { verified: true },
      { verified: true },
    ]);
    await triggerWork();
    for (const text of ["return 1;", "return 2;"]) {
      expect((await waitForStop()).text).toBe(text);
      await resume();
    }
    await readResult();
  }
});
