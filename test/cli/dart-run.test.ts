import { symlinkSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { waitForSignalDelivery } from "../support/processes.ts";
import { sdk } from "../support/program.ts";
import { Project, PUBSPEC, createValueSource } from "../support/project.ts";
import {
  waitForExit,
  spawnHotdart,
  spawnPiped,
  type PipedProcess,
  type PipedOptions,
} from "./support/command.ts";
import { SIGNAL_MAIN } from "./support/fixtures.ts";
import { HOOK_SOURCE, NATIVE_VALUE_SOURCE, createProbeFiles } from "./support/probe.ts";

interface ComparisonCase extends PipedOptions {
  project: Project;
  /** The entry point argument. */
  entryPoint?: string;
  flags?: string[];
  args?: string[];
  /** The file that declares `value()`. */
  editedFile?: string;
}

function createSpawners({
  project,
  entryPoint = "bin/main.dart",
  flags = [],
  args = [],
  ...overrides
}: ComparisonCase) {
  const options = { cwd: project.root, ...overrides };
  return {
    spawnDartRun: () => spawnPiped(sdk.dart, ["run", ...flags, entryPoint, ...args], options),
    spawnHotdartRun: (...extraFlags: string[]) =>
      spawnHotdart(["run", ...extraFlags, ...flags, entryPoint, ...args], options),
  };
}

/** Returns the probe's current output. The SDK's progress text may precede it on the first line. */
async function queryProbe({ child, stdout }: PipedProcess) {
  child.stdin.write("línea\n");
  return JSON.parse((await stdout.waitForLine(/probe \{/)).replace(/^.*?probe /, ""));
}

/** Compares the probe after a launch, a reload and a restart with a fresh `dart run` of the same files. */
async function expectDartRunParity(fixture: ComparisonCase) {
  const { project, editedFile = "lib/value.dart" } = fixture;
  const { spawnDartRun, spawnHotdartRun } = createSpawners(fixture);
  const probeDartRun = async () => {
    const spawned = spawnDartRun();
    const observed = await queryProbe(spawned);
    expect(await waitForExit(spawned)).toMatchObject({ code: 3 });
    return observed;
  };
  // hotdart runs first, so that it cannot depend on files that `dart run` generates.
  const spawned = spawnHotdartRun("--exit");
  await spawned.stderr.waitForLine(/^Started/);
  const afterLaunch = await queryProbe(spawned);
  expect(afterLaunch).toEqual(await probeDartRun());

  // The edit shifts line numbers, which stack traces must reflect.
  project.writeFile(editedFile, project.readFile(editedFile).replace("'one'", "\n\n'two'"));
  await spawned.stderr.waitForLine(/^Reloaded/);
  const expected = await probeDartRun();
  expect(expected.value).toContain("two");
  expect(await queryProbe(spawned)).toEqual(expected);

  spawned.child.kill("SIGUSR2");
  await spawned.stderr.waitForLine(/^Restarted/);
  expect(await queryProbe(spawned)).toEqual(expected);
  expect(await waitForExit(spawned)).toMatchObject({ code: 3 });
  return afterLaunch;
}

describe("the runtime environment equals that of dart run", { tags: "posix" }, () => {
  test("with arguments, environment, defines and asserts, in a directory with special characters", async () => {
    const project = new Project(createProbeFiles(), { name: "my app 100% é日本#" });
    project.writeFile(
      "lib/value.dart",
      `\uFEFF${project.readFile("lib/value.dart").replaceAll("\n", "\r\n")}`,
    );
    const observed = await expectDartRunParity({
      project,
      flags: ["-Dplain=a b,é", "--define=other=x=y", "--enable-asserts"],
      args: ["--help", "", "two words", "--json", "-Dprogram=argument", "$HOME;*", "--"],
      env: { PROBE: "é and spaces" },
    });
    expect(observed).toMatchObject({ asserts: true, line: "línea", main: { defines: ["a b,é", "x=y"] } });
  });

  test("through a symlinked directory, from another working directory, with a stale package config", async () => {
    const project = new Project({
      ...createProbeFiles(),
      "../extra/lib/extra.dart": createValueSource("extra"),
    });
    project.writeFile("../extra/pubspec.yaml", PUBSPEC.replace("app", "extra"));
    project.writeFile("pubspec.yaml", `${PUBSPEC}dependencies:\n  extra:\n    path: ../extra\n`);
    project.writeFile(
      "lib/value.dart",
      `export 'package:extra/extra.dart' hide value;\n${project.readFile("lib/value.dart")}`,
    );
    utimesSync(project.getPath(".dart_tool/package_config.json"), 1e9, 1e9);
    symlinkSync(project.root, project.getPath("../link"));
    await expectDartRunParity({
      project,
      cwd: project.getPath("lib"),
      entryPoint: "../../link/bin/main.dart",
    });
  });

  test("as a standalone script with an experiment, run through a symlink", async () => {
    const project = new Project(createProbeFiles("../lib/value.dart"), { bare: true });
    symlinkSync("main.dart", project.getPath("bin/linked.dart"));
    project.writeFile("lib/value.dart", `${project.readFile("lib/value.dart")}class Source<out T> {}\n`);
    const flags = ["--enable-experiment=variance"];
    const observed = await expectDartRunParity({ project, entryPoint: "bin/linked.dart", flags });
    expect(observed).toMatchObject({ asserts: false, main: { packageConfig: "null" } });
  });

  test("as a member of a pub workspace that was never resolved", async () => {
    const project = new Project(createProbeFiles(), { bare: true, name: "root/packages/app" });
    project.writeFile("pubspec.yaml", `${PUBSPEC}resolution: workspace\n`);
    project.writeFile(
      "../../pubspec.yaml",
      `${PUBSPEC.replace("app", "root")}workspace:\n  - packages/app\n`,
    );
    const observed = await expectDartRunParity({ project });
    expect(observed.main.packageConfig).toMatch(/root\/.dart_tool\/package_config.json$/);
  });

  test("with a package config from --packages", async () => {
    const project = new Project(createProbeFiles(), { bare: true });
    const packages = [{ name: "app", rootUri: "../lib/" }];
    project.writeFile("config/packages.json", JSON.stringify({ configVersion: 2, packages }));
    await expectDartRunParity({ project, flags: ["--packages=config/packages.json"] });
  });

  test("with a native asset from a build hook", async () => {
    const files = {
      "pubspec.yaml": PUBSPEC,
      "hook/build.dart": HOOK_SOURCE,
      "lib/value.dart": NATIVE_VALUE_SOURCE,
    };
    const project = new Project({ ...createProbeFiles(), ...files }, { bare: true });
    expect((await expectDartRunParity({ project })).value).toBe("one 42");
  });
});

describe("termination equals that of dart run", () => {
  test.each([
    ["exit()", "import 'dart:io';\nvoid main() { stdout.write('a\\n'); stderr.writeln('b'); exit(42); }"],
    ["an uncaught error", "Future<void> main() async {\n  await null;\n  throw StateError('no');\n}"],
    ["a false assert with asserts disabled", "void main() { assert(false); print('passed'); }"],
    [
      "EOF on stdin",
      `import 'dart:io';
void main() {
  for (String? line; (line = stdin.readLineSync()) != null;) print('got $line');
  print([stdioType(stdin), stdioType(stdout), stdout.hasTerminal]);
}`,
      "r\nq\n",
    ],
  ])("by %s", async (_, main, input = "") => {
    const { spawnDartRun, spawnHotdartRun } = createSpawners({
      project: new Project({ "bin/main.dart": main }),
    });
    const [expected, actual] = await Promise.all(
      [spawnDartRun(), spawnHotdartRun("--exit")].map((spawned) => waitForExit(spawned, input)),
    );
    const hotdartMessages = /^(Started in|Compiling|Watching for|Reload: kill).*\n?/gm;
    expect({ ...actual, stderr: actual!.stderr.replace(hotdartMessages, "").trim() }).toEqual(expected);
  });

  test(
    "with each signal delivered once, whether sent to the process or to its group",
    { tags: "posix" },
    async () => {
      const { spawnDartRun, spawnHotdartRun } = createSpawners({
        project: new Project({ "bin/main.dart": SIGNAL_MAIN }),
      });
      const sendSignals = async ({ child, stdout, code }: PipedProcess) => {
        await stdout.waitForLine(/listening/);
        const pid = child.pid!;
        for (const [target, signal] of [
          [-pid, "SIGINT"],
          [-pid, "SIGINT"],
          [pid, "SIGINT"],
          [pid, "SIGHUP"],
          [-pid, "SIGINT"],
          [pid, "SIGTERM"],
        ] as const) {
          await waitForSignalDelivery(pid);
          process.kill(target, signal);
          await stdout.waitForNext();
        }
        return { code: await code, lines: stdout.items };
      };
      const [expected, actual] = await Promise.all([spawnDartRun(), spawnHotdartRun()].map(sendSignals));
      expect(actual).toEqual(expected);
      expect(actual).toMatchObject({ code: 7 });
    },
  );
});
