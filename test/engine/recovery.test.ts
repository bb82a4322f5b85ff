import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { WarmPool } from "../../src/targets/local/warm-pool.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { Vm } from "../../src/vm/vm.ts";
import { expectPrivateMode } from "../support/file-modes.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { launchProgram, sdk, testOptimization } from "../support/program.ts";
import { createQueryProject, Project, createValueSource } from "../support/project.ts";

const findChildProcesses = (pattern: RegExp) =>
  getProcessTree(process.pid).filter(({ command }) => pattern.test(command));

function setCacheDirectory(directory: string) {
  vi.stubEnv("HOTDART_CACHE", directory);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a killed compiler and a killed standby VM are replaced, with state intact", async () => {
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project);
  await sendQuery();
  for (const { pid } of findChildProcesses(/frontend_server/)) process.kill(pid, "SIGKILL");
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    files: [project.getPath("lib/value.dart")],
  });
  expect(await sendQuery()).toBe("2 two");

  const restarted = program.restart();
  for (const { pid } of findChildProcesses(/dartvm/)) process.kill(pid, "SIGKILL");
  expect(await restarted).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 two");
});

test("a restart that repeats the same compile errors starts a new compiler", async () => {
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project);
  const getCompilerPids = () => findChildProcesses(/frontend_server/).map(({ pid }) => pid);
  const initialPids = getCompilerPids();
  project.editFile("lib/value.dart", "'one'", "nope");
  expect([(await program.restart()).outcome, getCompilerPids()]).toEqual(["compileError", initialPids]);
  expect((await program.restart()).problems[0]?.message).toMatch(/nope/);
  expect(getCompilerPids()).toEqual([expect.not.toBeOneOf(initialPids)]);
  project.editFile("lib/value.dart", "nope", "'two'");
  expect([(await program.reload()).outcome, await sendQuery()]).toEqual(["applied", "1 two"]);
});

test("a VM crash and a lost connection are reported, and a restart recovers from both", async () => {
  const { program, output, sendQuery } = await launchProgram(createQueryProject());
  const { pid } = await (program.vm ?? expect.unreachable()).service.call("getVM", {});
  process.kill(pid, "SIGKILL");
  await output.waitForLine(/VM was ended by signal SIGKILL\. Restart/);
  await program.restart();
  program.vm?.service.close("The connection to the VM was lost");
  await output.waitForLine(/connection to the VM was lost.*Restart/);
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 one");
});

test("a blocked program delays a reload, which reports the wait, but not a restart or a stop", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
String value() { return 'one'; }
void main() {
  ProcessSignal.sigterm.watch().listen((_) {});
  for (;;) { print('= \${value()}'); stdin.readLineSync(); }
}`,
  });
  const { program, output, sendQuery } = await launchProgram(project);
  await output.waitForLine(/^= one/);
  const startBlockedReload = async (from: string, to: string) => {
    project.editFile("bin/main.dart", from, to);
    const waiting = output.waitForLine(/reload is waiting for the program/);
    let report = program.reload();
    // The program prints just before it blocks, and a reload in that interval completes.
    while (typeof (await Promise.race([waiting, report])) !== "string") {
      project.writeFile("bin/main.dart", `${project.readFile("bin/main.dart")}\n`);
      report = program.reload();
    }
    expect(program.status).toBe("waiting");
    return { report };
  };
  const unblocked = await startBlockedReload("one", "two");
  await sendQuery();
  expect(await unblocked.report).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("two");

  const superseded = await startBlockedReload("two", "three");
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await superseded.report).toMatchObject({ outcome: "failed" });
  await output.waitForLine(/^= three/);

  const stopped = await startBlockedReload("three", "four");
  const running = findChildProcesses(/dartvm|frontend_server/);
  await program.stop();
  expect(await stopped.report).toMatchObject({ outcome: "failed" });
  expect(await findLeakedProcesses(running)).toEqual([]);
});

test("a restart lets the program shut down, and frees its port", async () => {
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
void main() async {
  final portFile = File('port');
  final server = await ServerSocket.bind('127.0.0.1', portFile.existsSync() ? int.parse(portFile.readAsStringSync()) : 0);
  portFile.writeAsStringSync('\${server.port}');
  ProcessSignal.sigterm.watch().listen((_) { print('closing'); exit(0); });
  print('port \${server.port}');
}`,
  });
  const { program, output } = await launchProgram(project);
  const first = await output.waitForLine(/^port/);
  await program.restart();
  expect([await output.waitForNext(), await output.waitForNext()]).toEqual(["closing", first]);
});

testOptimization(
  "another client cannot hang the VM with a reload, or desynchronize the loaded version",
  async () => {
    const project = createQueryProject();
    const { program, sendQuery } = await launchProgram(project);
    await sendQuery();
    const otherClient = await Vm.connect(program.vm?.service.uri ?? "");
    const isolateId = otherClient.mainIsolate?.id ?? "";
    project.writeFile("lib/value.dart", createValueSource("theirs"));
    await expect(otherClient.service.callUntyped("reloadSources", { isolateId })).rejects.toThrow(
      /runs under hotdart/,
    );
    expect(await sendQuery()).toBe("2 one");

    const kernelFilePath = project.getPath("theirs.dill");
    execFileSync(sdk.dart, [
      "compile",
      "kernel",
      "--no-link-platform",
      "-o",
      kernelFilePath,
      project.getPath("bin/main.dart"),
    ]);
    await otherClient.service.call("reloadSources", {
      isolateId,
      rootLibUri: pathToFileURL(kernelFilePath).href,
    });
    otherClient.service.close();
    expect(await sendQuery()).toBe("3 theirs");
    project.writeFile("lib/value.dart", createValueSource("one"));
    expect(await program.reload()).toMatchObject({ outcome: "applied" });
    expect(await sendQuery()).toBe("4 one");
  },
);

test("restartWhenNeeded restarts for a rejection and for an edit to main, and for nothing else", async () => {
  const project = createQueryProject({ "lib/value.dart": "class Box {}\nString value() => '${Box()}';\n" });
  const { program, reports, sendQuery } = await launchProgram(project, { restartWhenNeeded: true });
  await sendQuery();
  for (const [file, from, to] of [
    ["lib/value.dart", "=> '", "=> '!"],
    ["lib/value.dart", "Box {", "Box<T> {"],
    ["bin/main.dart", "main() {", "main() { count = 10;"],
  ] as const) {
    project.editFile(file, from, to);
    await program.reload();
    await sendQuery();
  }
  expect(reports.items.map(({ outcome }) => outcome)).toEqual(["applied", "restarted", "restarted"]);
  expect(await sendQuery()).toBe("12 !Instance of 'Box<dynamic>'");
});

testOptimization(
  "the kernel cache is private, tracks the sources, and tolerates corruption and concurrent use",
  async () => {
    const cache = createTempDirectory("cache");
    setCacheDirectory(cache);
    // With no declaration but main, the entry point has the same public signature as the placeholder.
    const main =
      "import 'dart:io';\nimport 'package:app/value.dart';\nvoid main() { stdin.listen((_) => print('= 1 ${value()}')); }";
    const project = createQueryProject({ "bin/main.dart": main });
    const launchAndVerify = async (text: string) => {
      project.writeFile("lib/value.dart", createValueSource(text));
      const { program, sendQuery } = await launchProgram(project);
      expect(await sendQuery()).toBe(`1 ${text}`);
      project.writeFile("lib/value.dart", createValueSource(text));
      await program.stop();
    };
    await launchAndVerify("cold");
    const [entry = ""] = readdirSync(join(cache, "kernels")).map((name) => join(cache, "kernels", name));
    for (const path of [entry, join(cache, "kernels")]) expectPrivateMode(path);
    await launchAndVerify("warm");
    await Promise.all([launchAndVerify("both"), launchAndVerify("both")]);
    truncateSync(entry, 100);
    await launchAndVerify("truncated");
    writeFileSync(entry, readFileSync(entry).fill(0, 200, 220));
    await launchAndVerify("overwritten");
    setCacheDirectory(join(entry, "not a directory"));
    await launchAndVerify("unwritable");
  },
);

test("a warm pool keeps the compiler between runs, and frees it", async () => {
  const project = createQueryProject();
  const warmPool = new WarmPool();
  const first = await launchProgram(project, {}, { warmPool });
  await first.program.stop();
  const compilerPids = findChildProcesses(/frontend_server/).map(({ pid }) => pid);
  expect(compilerPids).toHaveLength(1);

  project.writeFile("lib/value.dart", createValueSource("two"));
  const second = await launchProgram(project, {}, { warmPool });
  expect(await second.sendQuery()).toBe("1 two");
  expect(findChildProcesses(/frontend_server/).map(({ pid }) => pid)).toEqual(compilerPids);
  await second.program.stop();
  await warmPool.dispose();
  expect(findChildProcesses(/dartvm|frontend_server/)).toEqual([]);
});

test("a program that has exited starts again on the next change", async () => {
  const project = new Project({
    "bin/main.dart": "import 'dart:io';\nvoid main() { print('one'); exit(3); }",
  });
  const { program, output } = await launchProgram(project, { watch: true });
  if (program.isRunning) expect(await once(program, "exit")).toEqual([{ code: 3 }]);
  project.editFile("bin/main.dart", "one", "two");
  await output.waitForLine(/^two$/);
});
