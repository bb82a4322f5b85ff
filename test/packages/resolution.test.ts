import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runTool } from "../../src/system/processes.ts";
import { HOOK_SOURCE, NATIVE_VALUE_SOURCE } from "../cli/support/probe.ts";
import { createProgram, launchProgram, sdk } from "../support/program.ts";
import {
  createQueryProject,
  createValueSource,
  Project,
  PUBSPEC,
  QUERY_LOOP_MAIN,
} from "../support/project.ts";
import { attachProgram, createDartRunCommand, startExternalVm } from "../targets/support.ts";
import { startPubServer } from "./pub-server.ts";

const HOSTED_DEPENDENCY = "dependencies:\n  hosted: ^1.0.0\n";
const EXTRA_DEPENDENCY = "dependencies:\n  extra:\n    path: ../extra\n";
const EXTRA_FILES = {
  "../extra/pubspec.yaml": PUBSPEC.replace("app", "extra"),
  "../extra/lib/extra.dart": createValueSource("extra"),
};
const watch = { watch: true };

const createExport = (name: string) => `export 'package:${name}/${name}.dart';\n`;
const createImport = (name: string) =>
  `import 'package:${name}/${name}.dart' as other;\nString value() => other.value();\n`;
const createUnresolvedProject = (files = {}, name = "app") =>
  createQueryProject({ "pubspec.yaml": PUBSPEC, ...EXTRA_FILES, ...files }, { bare: true, name });
const removeDartTool = (project: Project) => rmSync(project.getPath(".dart_tool"), { recursive: true });
const runDart = (cwd: string, ...args: string[]) => runTool({ executable: sdk.dart, args, cwd });

describe("a launch", () => {
  test("ignores a newer pubspec, as dart run does, while the registry is down", async () => {
    const server = await startPubServer();
    const project = createUnresolvedProject({
      "pubspec.yaml": PUBSPEC + HOSTED_DEPENDENCY,
      "lib/value.dart": createExport("hosted"),
    });
    expect(await runDart(project.root, "pub", "get")).toMatchObject({ code: 0 });
    Object.assign(server, { isDown: true, requestCount: 0 });
    project.writeFile("pubspec.yaml", `${PUBSPEC}${HOSTED_DEPENDENCY}  not_imported: any\n`);
    utimesSync(project.getPath("pubspec.yaml"), 4e9, 4e9);
    expect(await runDart(project.root, "run", "bin/main.dart")).toMatchObject({ code: 0 });

    const { program, sendQuery } = createProgram(project);
    const messages: string[] = [];
    program.on("progress", (message) => messages.push(message));
    expect(await program.launch()).toMatchObject({ outcome: "restarted" });
    expect(await program.restart()).toMatchObject({ outcome: "restarted" });
    expect([await sendQuery(), server.requestCount]).toEqual(["1 hosted", 0]);
    expect(messages).not.toContain("Resolving packages");
  });

  test("continues after a failed pub get, as dart run does, unless the program imports a package", async () => {
    await startPubServer();
    const project = createUnresolvedProject({
      "pubspec.yaml": `${PUBSPEC}dependencies:\n  unpublished: any\n`,
      "bin/script.dart": "void main() {}\n",
    });
    expect(await runDart(project.root, "run", "bin/script.dart")).toMatchObject({ code: 0 });
    await launchProgram(project, { program: project.getPath("bin/script.dart") });
    expect(await createProgram(project).program.launch()).toMatchObject({
      outcome: "failed",
      problems: [{ message: expect.stringContaining('"dart pub get" failed') }],
    });
  });

  test("resolves a nested package only if the outer config lacks one of its imports", async () => {
    const project = createUnresolvedProject({
      "example/pubspec.yaml": `${PUBSPEC.replace("app", "example")}dependencies:\n  app:\n    path: ..\n  extra:\n    path: ../../extra\n`,
      "example/bin/outer.dart": QUERY_LOOP_MAIN,
      "example/bin/inner.dart": QUERY_LOOP_MAIN.replace("app/value", "extra/extra"),
    });
    expect(await runDart(project.root, "pub", "get", "--no-example")).toMatchObject({ code: 0 });
    const outer = await launchProgram(project, { program: project.getPath("example/bin/outer.dart") });
    expect([await outer.sendQuery(), existsSync(project.getPath("example/.dart_tool"))]).toEqual([
      "1 one",
      false,
    ]);
    const inner = await launchProgram(project, { program: project.getPath("example/bin/inner.dart") });
    expect(await inner.sendQuery()).toBe("1 extra");
  });

  test("runs the hooks of a workspace member and of no other, in a path with @", async () => {
    const createPubspec = (name: string) => `${PUBSPEC.replace("app", name)}resolution: workspace\n`;
    const project = createQueryProject(
      {
        "../pubspec.yaml": `${PUBSPEC.replace("app", "root")}workspace: [app, other, plain]\n`,
        "../hook/build.dart": "void main() => throw 'the hook of root ran';\n",
        "../other/pubspec.yaml": createPubspec("other"),
        "../other/hook/build.dart": "void main() => throw 'the hook of other ran';\n",
        "../plain/pubspec.yaml": createPubspec("plain"),
        "../plain/bin/main.dart": "void main() {}\n",
        "pubspec.yaml": createPubspec("app"),
        "hook/build.dart": HOOK_SOURCE,
        "lib/value.dart": NATIVE_VALUE_SOURCE,
      },
      { bare: true, name: "user@host/app" },
    );
    expect(await (await launchProgram(project)).sendQuery()).toBe("1 one 42");
    const { program } = createProgram(project, { program: project.getPath("../plain/bin/main.dart") });
    const messages: string[] = [];
    program.on("progress", (message) => messages.push(message));
    expect(await program.launch()).toMatchObject({ outcome: "restarted" });
    expect(messages).not.toContain("Running build hooks");
  });
});

describe("during a run", () => {
  test("a hosted dependency is fetched once it is imported, and restored after its files are deleted", async () => {
    const server = await startPubServer();
    const project = createUnresolvedProject();
    const { program, reports, sendQuery } = await launchProgram(project, watch);
    project.writeFile("pubspec.yaml", PUBSPEC + HOSTED_DEPENDENCY);
    expect([(await program.reload()).outcome, server.requestCount]).toEqual(["unchanged", 0]);
    await reports.waitForNext();

    server.isDown = true;
    project.writeFile("lib/value.dart", createImport("hosted"));
    const { outcome, problems } = await reports.waitForNext();
    expect([outcome, await sendQuery()]).toEqual(["compileError", "1 one"]);
    expect(problems[0]?.message).toMatch(/"dart pub get" failed.*127\.0\.0\.1/s);
    server.isDown = false;
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("2 hosted");
    await reports.waitForNext();

    server.isDown = true;
    removeDartTool(project);
    expect(await reports.waitForNext()).toMatchObject({ outcome: "unchanged", problems: [] });
    project.editFile("lib/value.dart", "other.value()", "other.value() + '!'");
    expect(await reports.waitForNext()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("3 hosted!");

    server.isDown = false;
    rmSync(join(server.cacheDirectory, "hosted"), { recursive: true });
    expect((await reports.waitForNext()).problems).toEqual([]);
    expect(await sendQuery()).toBe("4 hosted!");
  });

  test("an undeclared import gets a hint, and each fix of a pubspec file retries", async () => {
    const project = createUnresolvedProject();
    const { reports, sendQuery } = await launchProgram(project, watch);
    const waitForMessages = async () => (await reports.waitForNext()).problems.map(({ message }) => message);
    project.writeFile("lib/value.dart", createImport("extra"));
    expect(await waitForMessages()).toContainEqual(
      expect.stringMatching(/"extra" is not a dependency in .*pubspec.yaml. Run "dart pub add extra"/),
    );
    project.writeFile("pubspec.yaml", `${PUBSPEC}dependencies: [\n`);
    expect((await waitForMessages())[0]).toMatch(/"dart pub get" failed.*line \d/s);
    project.writeFile("pubspec.yaml", PUBSPEC + EXTRA_DEPENDENCY.replace("../", "../missing/"));
    expect((await waitForMessages())[0]).toMatch(/"dart pub get" failed.*missing/s);
    expect(await sendQuery()).toBe("1 one");
    project.writeFile(
      "pubspec_overrides.yaml",
      EXTRA_DEPENDENCY.replace("dependencies", "dependency_overrides"),
    );
    expect(await reports.waitForNext()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("2 extra");
  });

  test("a dependency's own pubspec can name the new package", async () => {
    const project = createUnresolvedProject({
      "pubspec.yaml": PUBSPEC + EXTRA_DEPENDENCY.replaceAll("extra", "middle"),
      "lib/value.dart": createImport("middle"),
      "../middle/pubspec.yaml": PUBSPEC.replace("app", "middle"),
      "../middle/lib/middle.dart": createValueSource("middle"),
    });
    const { program, sendQuery } = await launchProgram(project);
    project.writeFile("../middle/pubspec.yaml", PUBSPEC.replace("app", "middle") + EXTRA_DEPENDENCY);
    project.writeFile("../middle/lib/middle.dart", createImport("extra"));
    expect(await program.restart()).toMatchObject({ outcome: "restarted", problems: [] });
    expect(await sendQuery()).toBe("1 extra");
  });

  test("a deleted .dart_tool is regenerated with its native assets, once the pubspec is valid", async () => {
    const project = createUnresolvedProject({
      "hook/build.dart": HOOK_SOURCE,
      "lib/value.dart": NATIVE_VALUE_SOURCE,
    });
    const { reports, sendQuery } = await launchProgram(project, watch);
    project.writeFile("pubspec.yaml", "name: [");
    removeDartTool(project);
    project.editFile("lib/value.dart", "'one'", "'two'");
    expect(await reports.waitForNext()).toMatchObject({
      outcome: "failed",
      problems: [{ message: expect.stringContaining('"dart pub get" failed') }],
    });
    expect(await sendQuery()).toBe("1 one 42");
    project.writeFile("pubspec.yaml", PUBSPEC);
    expect(await reports.waitForNext()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("2 two 42");
  });

  test("the failed hook of a new dependency is reported, and the next reload runs it again", async () => {
    const project = createUnresolvedProject({
      "../extra/hook/build.dart": "void main() => throw 'no toolchain';\n",
    });
    const { program, sendQuery } = await launchProgram(project);
    project.writeFile("pubspec.yaml", PUBSPEC + EXTRA_DEPENDENCY);
    project.writeFile("lib/value.dart", createImport("extra"));
    const failure = { outcome: "failed", problems: [{ message: expect.stringContaining("no toolchain") }] };
    expect(await program.reload()).toMatchObject(failure);
    expect(await program.reload()).toMatchObject(failure);
    rmSync(project.getPath("../extra/hook"), { recursive: true });
    expect([(await program.reload()).outcome, await sendQuery()]).toEqual(["applied", "1 extra"]);
  });

  test("a nested package gets its own config when it imports a dependency that the outer one lacks", async () => {
    const project = createUnresolvedProject({
      "example/pubspec.yaml": PUBSPEC.replace("app", "example") + EXTRA_DEPENDENCY.replace("../", "../../"),
      "example/bin/main.dart": QUERY_LOOP_MAIN,
    });
    expect(await runDart(project.root, "pub", "get", "--no-example")).toMatchObject({ code: 0 });
    const { program, sendQuery } = await launchProgram(project, {
      program: project.getPath("example/bin/main.dart"),
    });
    project.editFile("example/bin/main.dart", "app/value", "extra/extra");
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("1 extra");
    rmSync(project.getPath("example/.dart_tool"), { recursive: true });
    expect(await program.reload()).toMatchObject({ outcome: "unchanged", problems: [] });
  });

  test("an attached program gets a dependency that only pubspec_overrides.yaml names", async () => {
    const project = createUnresolvedProject();
    const remote = await startExternalVm(createDartRunCommand(project, "--no-dds"));
    const { program } = await attachProgram(project, { vmServiceUri: remote.uri });
    project.writeFile(
      "pubspec_overrides.yaml",
      EXTRA_DEPENDENCY.replace("dependencies", "dependency_overrides"),
    );
    project.writeFile("lib/value.dart", createImport("extra"));
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await remote.sendQuery()).toBe("1 extra");
  });
});
