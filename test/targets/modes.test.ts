import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/targets/snapshot/artifacts.ts";
import type { Status } from "../../src/reload/report.ts";
import { runTool } from "../../src/system/processes.ts";
import { EventQueue } from "../support/event-queue.ts";
import { launchProgram, sdk } from "../support/program.ts";
import { createQueryProject, Project, createValueSource } from "../support/project.ts";

test.each(["app-jit", "aot"] as const)(
  "%s warns once that it cannot reload, and a restart rebuilds",
  async (mode) => {
    const project = createQueryProject({}, { name: "my äpp" });
    project.editFile(
      "bin/main.dart",
      "void main() {",
      "void main(List<String> args) {\n  print('${Platform.script.toFilePath()} $args ${const String.fromEnvironment('x')}');",
    );
    const { program, sendQuery, output, reports } = await launchProgram(project, {
      mode,
      watch: true,
      args: ["a b"],
      toolArgs: ["-Dx=y"],
    });
    const statuses = new EventQueue<Status>();
    program.on("status", (status) => statuses.add(status));
    expect(await output.waitForLine(/main\.dart/)).toBe(`${project.getPath("bin/main.dart")} [a b] y`);
    expect(await sendQuery()).toBe("1 one");

    project.writeFile("lib/value.dart", "String value() => nope;");
    await statuses.waitForNext((status) => status === "outdated");
    expect(reports.items).toEqual([]);
    expect(await program.reload()).toMatchObject({ outcome: "rejected" });
    expect(await program.restart()).toMatchObject({
      outcome: "compileError",
      problems: [
        { path: project.getPath("lib/value.dart"), line: 1, column: 19, message: "Undefined name 'nope'." },
      ],
    });
    expect(await sendQuery()).toBe("2 one");

    project.writeFile("lib/value.dart", createValueSource("two"));
    expect(await program.restart()).toMatchObject({ outcome: "restarted" });
    expect(await sendQuery()).toBe("1 two");
    expect(output.items.filter((line) => line.includes("cannot be reloaded or debugged"))).toHaveLength(1);
  },
);

const RECORD_ARGS_MAIN =
  "import 'dart:io';\nvoid main(List<String> args) {\n  File('args.txt').writeAsStringSync('$args');\n  print('hello');\n}\n";

test.each([
  ["kernel", "main.dill", sdk.vm],
  ["jit-snapshot", "main.jit", sdk.vm],
  ["aot-snapshot", "main.aot", sdk.aotRuntime],
  ["exe", "main.exe", undefined],
] as const)("a %s is built without running the program, and runs", async (kind, name, runtime) => {
  const project = new Project({ "bin/main.dart": RECORD_ARGS_MAIN });
  const request = { sdk, program: project.getPath("bin/main.dart"), kind };
  const { path, sizeBytes, problems } = await buildArtifact(request);
  expect({ path, sizeBytes, problems }).toEqual({
    path: project.getPath(`build/${name}`),
    sizeBytes: statSync(path).size,
    problems: [],
  });
  expect(existsSync(project.getPath("args.txt"))).toBe(false);

  project.writeFile("bin/main.dart", "void main() {\n  nope();\n}\n");
  expect((await buildArtifact(request)).problems).toEqual([
    { path: request.program, line: 2, column: 3, message: "Method not found: 'nope'." },
  ]);
  const command = { executable: runtime ?? path, args: runtime ? [path] : [], cwd: project.root };
  expect(await runTool(command)).toEqual({ code: 0, output: "hello\n" });
});

test("an output that is a directory gets the default file name", async () => {
  const project = new Project({ "bin/main.dart": RECORD_ARGS_MAIN });
  for (const directory of ["bin", "new/"]) {
    const output = `${project.root}/${directory}`;
    const { path } = await buildArtifact({
      sdk,
      program: project.getPath("bin/main.dart"),
      kind: "kernel",
      output,
    });
    expect(path).toBe(project.getPath(`${directory}/main.dill`));
  }
});

test("a training run executes only when trainingArgs is set", async () => {
  const project = new Project({ "bin/main.dart": RECORD_ARGS_MAIN });
  const request = {
    sdk,
    program: project.getPath("bin/main.dart"),
    kind: "jit-snapshot" as const,
    trainingArgs: ["warm"],
  };
  expect((await buildArtifact(request)).problems).toEqual([]);
  expect(project.readFile("args.txt")).toBe("[warm]");
  project.writeFile("bin/main.dart", "void main() => throw 'boom';");
  await expect(buildArtifact(request)).rejects.toThrow(/training run ended with exit code 255.*boom/s);
});
