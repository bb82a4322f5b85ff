import { expect, test } from "vitest";
import { launchProgram, sdk } from "../support/program.ts";
import { createQueryProject, createValueSource, QUERY_LOOP_MAIN } from "../support/project.ts";
import { attachProgram, compileKernel, createDartRunCommand, startExternalVm } from "./support.ts";

test.each([
  ["after the VM started", 250, false],
  ["between the compile and the start of the VM", 60, true],
])("an edit is reported although other files were touched after it, %s", async (_, fileCount, isKernel) => {
  const names = Array.from({ length: fileCount }, (_item, index) => `file_${index}.dart`);
  const imports = names.map((name) => `import 'package:app/${name}';\n`).join("");
  const project = createQueryProject({ "bin/main.dart": imports + QUERY_LOOP_MAIN });
  const writeOtherFiles = () => names.forEach((name) => project.writeFile(`lib/${name}`, "void run() {}\n"));
  const editFiles = () => {
    project.writeFile("lib/value.dart", createValueSource("two"));
    writeOtherFiles();
  };
  writeOtherFiles();
  const kernel = isKernel ? await compileKernel(project) : undefined;
  if (kernel) editFiles();
  const remote = await startExternalVm(
    kernel
      ? (flags) => ({ executable: sdk.vm, args: [...flags, "--no-dds", kernel] })
      : createDartRunCommand(project, "--no-dds"),
  );
  expect(await remote.sendQuery()).toBe("1 one");
  if (!kernel) editFiles();

  const { program, output } = await attachProgram(project, { vmServiceUri: remote.uri });
  expect(program.status).toBe("outdated");
  await output.waitForLine(/other code than is on disk, in 1 file\./);
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    files: [project.getPath("lib/value.dart")],
  });
});

test("with restartWhenNeeded, a program that cannot be restarted gets the reload's report", async () => {
  const project = createQueryProject();
  const remote = await startExternalVm(createDartRunCommand(project, "--no-dds"));
  expect(await remote.sendQuery()).toBe("1 one");
  const { program, reports } = await attachProgram(project, {
    vmServiceUri: remote.uri,
    restartWhenNeeded: true,
  });
  project.editFile("bin/main.dart", "void main() {", "void main() {\n  print('started');");
  expect(await program.reload()).toMatchObject({ outcome: "applied", needsRestart: [{ name: "main" }] });
  expect(reports.items.map(({ outcome }) => outcome)).toEqual(["applied"]);
  expect(program.status).toBe("restartNeeded");
});

test.each(["launched", "attached"])(
  "one save gives a report for the %s program, and one for its spawnUri worker's error",
  async (mode) => {
    const spawnCall = "Isolate.spawnUri(Platform.script.resolve('worker.dart'), [], null);";
    const project = createQueryProject({
      "bin/main.dart": `import 'dart:isolate';\n${QUERY_LOOP_MAIN.replace("void main() {", `$&\n  ${spawnCall}`)}`,
      "bin/worker.dart":
        "import 'dart:isolate';\nvoid main() {\n  ReceivePort().listen(print);\n  print('ready');\n}\n",
    });
    const remote =
      mode === "attached" ? await startExternalVm(createDartRunCommand(project, "--no-dds")) : undefined;
    await remote?.output.waitForLine(/^ready/);
    const fixture = await (remote
      ? attachProgram(project, { vmServiceUri: remote.uri })
      : launchProgram(project));
    const { program, reports, output } = fixture;
    const { sendQuery } = remote ?? fixture;
    if (!remote) await output.waitForLine(/^ready/);
    const workerPath = project.getPath("bin/worker.dart");
    // A round trip through each isolate follows the requests that find the worker's sources.
    const { isolates, service } = program.vm!;
    await Promise.all(isolates.keys().map((isolateId) => service.call("getScripts", { isolateId })));

    project.writeFile("lib/value.dart", createValueSource("two"));
    project.editFile("bin/worker.dart", "'ready'", "missingName");
    await program.reload();
    expect(reports.items).toMatchObject([
      { outcome: "applied", files: [project.getPath("lib/value.dart")] },
      { outcome: "compileError", program: workerPath, problems: [{ path: workerPath, line: 4 }] },
    ]);
    expect(await sendQuery()).toBe("1 two");
  },
);
