import { once } from "node:events";
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { killProcess } from "../../src/system/processes.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { getWatchdog } from "../../src/system/watchdog.ts";
import { LineQueue } from "../support/event-queue.ts";
import { createTempEnv } from "../support/processes.ts";
import { sdk } from "../support/program.ts";
import { QUERY_LOOP_MAIN, createQueryProject, Project, createValueSource } from "../support/project.ts";
import {
  attachProgram,
  compileKernel,
  connectClient,
  createAttachProgram,
  createDartRunCommand,
  evaluateInRootLibrary,
  forwardPort,
  noopDebugger,
  copyStandaloneVm,
  createTestIdZone,
  createServiceInfoPath,
  startExternalVm,
} from "./support.ts";

test.each(["--dds", "--no-dds"])(
  "the first reload updates a VM that runs outdated code, with %s",
  async (ddsFlag) => {
    const project = createQueryProject(
      { "bin/main.dart": `\uFEFF${QUERY_LOOP_MAIN.replaceAll("\n", "\r\n")}` },
      { name: "my äpp" },
    );
    const remote = await startExternalVm(createDartRunCommand(project, ddsFlag));
    const banner = await remote.output.waitForLine(/VM service is listening/);
    expect(await remote.sendQuery()).toBe("1 one");
    project.writeFile("lib/value.dart", createValueSource("two"));

    const { program, output, reports } = await attachProgram(project, { vmServiceUri: banner, watch: true });
    await output.waitForLine(/other code than is on disk, in 1 file\./);
    expect(program.status).toBe("outdated");
    expect(await evaluateInRootLibrary(program.vm!, "value()")).toBe("one");
    expect(await program.reload()).toMatchObject({
      outcome: "applied",
      files: [project.getPath("lib/value.dart")],
    });
    expect(program.status).toBe("live");
    expect(await remote.sendQuery()).toBe("2 two");
    await output.waitForLine(/^= 2 two/);

    project.editFile("bin/main.dart", "= $", "= # $");
    await reports.waitForNext(({ reason, outcome }) => reason === "watch" && outcome === "applied");
    expect(await remote.sendQuery()).toBe("# 3 two");
    expect(await program.restart()).toMatchObject({
      outcome: "failed",
      problems: [{ message: expect.stringContaining("Only what started this program can restart it") }],
    });
    await program.stop();
    expect(await remote.sendQuery()).toBe("# 4 two");
  },
);

test("a service-info file may be missing, or stale from an earlier run", async () => {
  const project = createQueryProject();
  const vmServiceInfoFile = createServiceInfoPath();
  const { program, output } = createAttachProgram(project, { vmServiceInfoFile });
  const pendingAttach = program.launch();
  const first = await startExternalVm(
    createDartRunCommand(project, "--no-dds", "--pause-isolates-on-start"),
    vmServiceInfoFile,
  );
  expect(await pendingAttach).toMatchObject({ outcome: "restarted" });
  expect(await first.sendQuery()).toBe("1 one");

  await killProcess(first.child);
  await output.waitForLine(/connection to the VM was lost: the program has ended, or is unreachable/);
  const progress = new LineQueue();
  program.on("progress", (message) => progress.add(message));
  const pendingReload = program.reload();
  await progress.waitForLine(/has ended\. Waiting for the next/);
  const second = await startExternalVm(
    createDartRunCommand(project, "--no-dds"),
    vmServiceInfoFile,
    first.uri,
  );
  expect(await pendingReload).toMatchObject({ outcome: "applied" });
  expect(await second.sendQuery()).toBe("1 one");
});

test("detaching resumes the program, and removes only hotdart's breakpoints", async () => {
  const project = createQueryProject({
    "lib/value.dart": `${createValueSource("one")}void unused() {\n  print('never');\n}\n`,
  });
  const remote = await startExternalVm(createDartRunCommand(project, "--no-dds", "--enable-asserts"));
  const { program } = await attachProgram(project, { vmServiceUri: remote.uri }, { debugger: noopDebugger });
  const [hotdartClient, otherClient] = [program.vm!, await connectClient(remote.uri)];
  const scriptParams = { isolateId: hotdartClient.mainIsolate!.id, scriptUri: "package:app/value.dart" };
  await hotdartClient.service.callUntyped("addBreakpointWithScriptUri", { ...scriptParams, line: 2 });
  await hotdartClient.service.callUntyped("setIsolatePauseMode", {
    ...scriptParams,
    exceptionPauseMode: "All",
  });
  await otherClient.service.callUntyped("addBreakpointWithScriptUri", { ...scriptParams, line: 5 });
  await createTestIdZone(hotdartClient);
  const pendingResponse = remote.sendQuery();
  await hotdartClient.waitUntil(() => hotdartClient.mainIsolate?.pause);

  await program.stop();
  expect(await pendingResponse).toBe("1 one");
  expect(await remote.sendQuery()).toBe("2 one");
  expect(await otherClient.service.call("getIsolate", scriptParams)).toMatchObject({
    exceptionPauseMode: "None",
    breakpoints: [{ location: { line: 5 } }],
  });
});

/**
 * Runs the VM `$2` on the kernel `$3`, with an empty tmpfs mounted over the directory `$1` in its namespace.
 */
const ISOLATED_VM_SCRIPT = `exec 3<"$2" 4<"$3" 5>"$4" && mount -t tmpfs none "$1" && cd "$1" && mkdir tmp &&
  cat <&3 >vm && cat <&4 >main.dill && chmod +x vm &&
  TMPDIR="$1/tmp" exec ./vm --enable-vm-service=0 --no-dds --write-service-info=/proc/self/fd/5 main.dill`;

// Only Linux has mount namespaces.
test(
  "a VM with no compiler and no shared file system reloads over a forwarded port",
  { tags: "linux" },
  async () => {
    const buildProject = createQueryProject({
      "bin/helper.dart": "import '../lib/value.dart';\nString helper() => 'h' + value();\n",
    });
    buildProject.editFile("bin/main.dart", "import 'dart:io';", "import 'dart:io';\nimport 'helper.dart';");
    buildProject.editFile("bin/main.dart", "${value()}", "${value()} ${helper()}");
    // Makes this file's delta too large for the WebSocket, which carries the deltas of the other files.
    buildProject.editFile("bin/main.dart", "var count", `// ${"padding ".repeat(10_000)}\nvar count`);
    const kernel = await compileKernel(buildProject);
    const project = new Project({});
    cpSync(buildProject.root, project.root, { recursive: true });
    rmSync(buildProject.root, { recursive: true });

    // This directory contains every file that the test process creates: projects, the cache and kernels.
    const hiddenDirectory = getWatchdog().tempDirectory;
    const serviceInfoFile = createServiceInfoPath();
    const remote = await startExternalVm(
      () => ({
        executable: "unshare",
        args: [
          "-Urm",
          "sh",
          "-c",
          ISOLATED_VM_SCRIPT,
          "sh",
          hiddenDirectory,
          sdk.vm,
          kernel,
          serviceInfoFile,
        ],
      }),
      serviceInfoFile,
    );
    const resolveVmPath = (path: string) => join(`/proc/${remote.child.pid}/root`, path);
    expect(await remote.sendQuery()).toBe("1 one hone");
    expect(existsSync(resolveVmPath(project.root))).toBe(false);

    const tunnel = await forwardPort(remote.uri);
    const { program, output } = await attachProgram(project, { vmServiceUri: tunnel.uri });
    expect(program.status).toBe("live");
    expect(program.sources.get(project.getPath("bin/main.dart"))?.uri).toContain(buildProject.root);
    expect(await program.reload()).toMatchObject({ outcome: "applied", files: [] });

    project.writeFile("lib/value.dart", createValueSource("two"));
    project.editFile("bin/helper.dart", "'h'", "nope");
    expect(await program.reload()).toMatchObject({
      outcome: "compileError",
      problems: [{ path: project.getPath("bin/helper.dart"), line: 2 }],
    });
    project.editFile("bin/helper.dart", "nope", "'H'");
    expect((await program.reload()).files.sort()).toEqual(
      ["bin/helper.dart", "lib/value.dart"].map((file) => project.getPath(file)),
    );
    expect(await remote.sendQuery()).toBe("2 two Htwo");

    const unsavedText = project.readFile("bin/main.dart").replace("++count", "count += 10");
    expect(await program.compileUnsavedText(project.getPath("bin/main.dart"), unsavedText)).toBe(true);
    project.writeFile("bin/main.dart", unsavedText);
    expect(await program.reload()).toMatchObject({
      outcome: "applied",
      files: [project.getPath("bin/main.dart")],
    });
    expect(await remote.sendQuery()).toBe("12 two Htwo");
    expect(await evaluateInRootLibrary(program.vm!, "count")).toBe("12");
    expect(tunnel.requests.filter((method) => method === "PUT")).toHaveLength(2);

    const listVmKernels = () =>
      readdirSync(resolveVmPath(join(hiddenDirectory, "tmp")), { recursive: true }).filter((name) =>
        String(name).endsWith(".dill"),
      );
    expect(listVmKernels()).toHaveLength(1);
    await program.stop();
    expect(listVmKernels()).toEqual([]);

    // The second attach starts the compiler from its cache, and reconnects after the tunnel drops its
    // connections.
    const second = await attachProgram(project, { vmServiceUri: tunnel.uri, remoteRoot: buildProject.root });
    const exited = once(second.program, "exit");
    tunnel.dropConnections();
    await exited;
    await second.output.waitForLine(/or is unreachable/);
    project.editFile("bin/helper.dart", "'H'", "'I'");
    expect(await second.program.reload()).toMatchObject({
      outcome: "applied",
      files: [project.getPath("bin/helper.dart")],
    });
    expect(await remote.sendQuery()).toBe("22 two Itwo");
    expect(output.items.join("\n")).not.toMatch(/lost/);
  },
);

test("a VM on the local file system loads kernels without an upload, and a different project is rejected", async () => {
  const project = createQueryProject();
  const executable = copyStandaloneVm();
  const kernel = await compileKernel(project);
  const TMPDIR = createTempDirectory("tmp");
  const remote = await startExternalVm((flags) => ({
    executable,
    args: [...flags, "--no-dds", kernel],
    env: createTempEnv(TMPDIR),
  }));
  const tunnel = await forwardPort(remote.uri);
  const { program } = await attachProgram(project, { vmServiceUri: tunnel.uri, cwd: dirname(sdk.root) });
  project.writeFile("lib/value.dart", `${createValueSource("two")}// ${"padding ".repeat(10_000)}`);
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await remote.sendQuery()).toBe("1 two");
  expect(tunnel.requests).toEqual(["GET"]);
  await program.stop();
  expect(readdirSync(TMPDIR, { recursive: true }).filter((name) => String(name).endsWith(".dill"))).toEqual(
    [],
  );

  const getAttachError = async (localProject: Project, args = {}) =>
    (await createAttachProgram(localProject, { vmServiceUri: remote.uri, ...args }).program.launch())
      .problems[0]?.message;
  expect(await getAttachError(project, { program: "lib/value.dart" })).toMatch(
    /The VM runs file:.*main\.dart, not .*value\.dart/,
  );
  rmSync(project.root, { recursive: true });
  expect(await getAttachError(new Project({}))).toMatch(/there is no copy of it in/);
  expect(await getAttachError(new Project({ "bin/main.dart": "void main() {}" }, { bare: true }))).toMatch(
    /imports package:app\/value.dart, and none of its packages/,
  );
});

test("in a large program, attaching detects every file edited since the VM started", async () => {
  const names = Array.from({ length: 180 }, (_, id) => `unit_${id}.dart`);
  const project = createQueryProject(Object.fromEntries(names.map((name) => [`lib/${name}`, "// old\n"])));
  project.writeFile(
    "lib/value.dart",
    names.map((name) => `import '${name}';\n`).join("") + createValueSource("one"),
  );
  const remote = await startExternalVm(createDartRunCommand(project, "--no-dds"));
  expect(await remote.sendQuery()).toBe("1 one");
  const editedFiles = names.filter((_, id) => id % 3 === 0).map((name) => `lib/${name}`);
  for (const file of editedFiles) project.writeFile(file, "// new\n");
  const { program } = await attachProgram(project, { vmServiceUri: remote.uri });
  expect((await program.reload()).files.sort()).toEqual(
    editedFiles.map((file) => project.getPath(file)).sort(),
  );
});
