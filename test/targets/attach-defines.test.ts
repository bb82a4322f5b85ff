import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runPubGet } from "../../src/sdk/pub.ts";
import { setLogSink } from "../../src/system/log.ts";
import { runTool } from "../../src/system/processes.ts";
import { sdk } from "../support/program.ts";
import { createQueryProject, type Project } from "../support/project.ts";
import { attachProgram, createDartRunCommand, startExternalVm } from "./support.ts";

/** An experiment requires the language version of the SDK. */
const ENVIRONMENT = `environment:\n  sdk: ^${sdk.version}\n`;
const LONG_VALUE = `private-token-${"x".repeat(200)}é`;

function createDefineProject(declarations: string, expression: string, files = {}) {
  return createQueryProject(
    {
      "pubspec.yaml": `name: app\n${ENVIRONMENT}dependencies:\n  dep:\n    path: ../dep\n`,
      "../dep/pubspec.yaml": `name: dep\n${ENVIRONMENT}`,
      "../dep/lib/dep.dart": "const region = String.fromEnvironment('REGION', defaultValue: 'none');\n",
      "lib/value.dart": `import 'package:dep/dep.dart';\n${declarations}\nString value() => 'one \${${expression}}';\n`,
      ...files,
    },
    { bare: true },
  );
}

/** Starts a VM whose arguments have none of the `defines` that its kernel was compiled with. */
async function startKernelVm(project: Project, defines: string[], vmFlags: string[] = []) {
  await runPubGet(sdk, project.root, new AbortController().signal);
  const kernel = join(project.root, "main.dill");
  const args = ["compile", "kernel", ...defines, "-o", kernel, project.getPath("bin/main.dart")];
  expect(await runTool({ executable: sdk.dart, args })).toMatchObject({ code: 0 });
  return startExternalVm((flags) => ({
    executable: sdk.vm,
    args: [...flags, "--no-dds", ...vmFlags, kernel],
  }));
}

function captureLog() {
  const lines: string[] = [];
  setLogSink((line) => lines.push(line));
  onTestFinished(() => setLogSink(undefined));
  return lines;
}

test("a reload keeps the defines and experiments of dart run, and logs no value", async () => {
  const project = createDefineProject(
    "const key = 'D' 'B';\nclass Source<out T> {}",
    `[const String.fromEnvironment(key), const int.fromEnvironment('PORT'), const bool.fromEnvironment('FAST'),
      const bool.hasEnvironment('EMPTY'), const bool.hasEnvironment('BARE'), region, 'end']`,
  );
  const flags = ["-DDB=first", "--define=DB=staging,a=b", "-DPORT=0x10", "-DFAST=true", "-DEMPTY=", "-DBARE"];
  flags.push("-DREGION=northern", `-DUNREAD=${LONG_VALUE}`, "--enable-experiment=variance");
  const remote = await startExternalVm(createDartRunCommand(project, "--no-dds", ...flags));
  const values = "[staging,a=b, 16, true, true, false, northern";
  expect(await remote.sendQuery()).toBe(`1 one ${values}, end]`);
  const logLines = captureLog();
  const { program } = await attachProgram(project, { vmServiceUri: remote.uri });
  project.editFile("lib/value.dart", "'end'", "const String.fromEnvironment('UNREAD')");
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  expect(await remote.sendQuery()).toBe(`2 one ${values}, ${LONG_VALUE}]`);
  expect(logLines.filter((line) => line.includes("get:executableArguments"))).toHaveLength(1);
  expect(logLines.filter((line) => /staging|northern|private-token/.test(line))).toEqual([]);
});

test("a given define that differs from the program's is announced, and the others are kept", async () => {
  const project = createDefineProject("const db = String.fromEnvironment('DB');", "[db, region]");
  const remote = await startExternalVm(
    createDartRunCommand(project, "--no-dds", "-DDB=staging", "-DREGION=northern"),
  );
  const { program, output } = await attachProgram(project, {
    vmServiceUri: remote.uri,
    toolArgs: ["-DDB=production"],
  });
  await output.waitForLine(/^The given -DDB differs from the program's value/);
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await remote.sendQuery()).toBe("1 one [production, northern]");
});

test("the defines of a kernel are recovered from its constants", async () => {
  const project = createDefineProject(
    `part 'part.dart';
const _db = String.fromEnvironment("DB", defaultValue: 'local',), isEmpty = bool.hasEnvironment('EMPTY');
const unset = String.fromEnvironment('UNSET', defaultValue: 'old'), isSet = bool.hasEnvironment('UNSET');
const isProduct = !bool.fromEnvironment('dart.vm.product');
// String.fromEnvironment('COMMENT')
class Config { static const int _port = const int.fromEnvironment('PORT', defaultValue: 40 + 40); }`,
    "[_db, const String.fromEnvironment('DB'), isEmpty, unset, isSet, Config._port, isFast, region]",
    {
      "lib/part.dart":
        "part of 'value.dart';\nconst isFast = bool.fromEnvironment('FAST', defaultValue: true);\n",
    },
  );
  const defines = ["-DDB=staging", "-DEMPTY=", "-DPORT=987654", "-DFAST=false", `-DREGION=${LONG_VALUE}`];
  const remote = await startKernelVm(project, defines, ["-DDB=runtime"]);
  const logLines = captureLog();
  const { program } = await attachProgram(project, { vmServiceUri: remote.uri });
  project.editFile("lib/value.dart", "'old'", "'new'");
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  expect(await remote.sendQuery()).toBe(
    `1 one [staging, staging, true, new, false, 987654, false, ${LONG_VALUE}]`,
  );
  expect(logLines.filter((line) => /staging|987654|private-token/.test(line))).toEqual([]);
});

test("a define that a kernel does not expose rejects a reload, until it is given", async () => {
  const project = createDefineProject(
    "const key = 'MODE';\nconst mode = String.fromEnvironment(key);",
    "[const String.fromEnvironment('DB'), mode]",
  );
  const toolArgs = ["-DDB=staging", "-DMODE=quick"];
  const remote = await startKernelVm(project, toolArgs);
  const first = await attachProgram(project, { vmServiceUri: remote.uri });
  project.editFile("lib/value.dart", "one", "two");
  const { outcome, problems } = await first.program.reload();
  expect(outcome).toBe("rejected");
  expect(problems[0]?.message).toMatch(
    /define at .*value.dart:3, -DDB at .*value.dart:4.*Attach again with every -D/,
  );
  expect(await remote.sendQuery()).toBe("1 one [staging, quick]");
  await first.program.stop();

  const second = await attachProgram(project, { vmServiceUri: remote.uri, toolArgs });
  await second.output.waitForLine(/takes each name that was not given as undefined/);
  expect(await second.program.reload()).toMatchObject({ outcome: "applied" });
  expect(await remote.sendQuery()).toBe("2 two [staging, quick]");
});
