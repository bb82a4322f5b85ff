/** @module-tag linux */
// The compiler treats a directory named `C:` in the root directory as it treats a drive: its URIs are the same.
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { CLI_PATH, createJsonClient, spawnPiped } from "../cli/support/command.ts";
import { sdk } from "../support/program.ts";
import { createPackageConfig, Project } from "../support/project.ts";
import { startExternalVm } from "../targets/support.ts";
import { CONSTRAINED_ENV, createLayeredFiles, expectNarrowRebuild, queryProgram } from "./support.ts";

/** Runs a command in `/C:/app`, in a private root directory that has the real one's entries and `/C:`. */
const DRIVE_SCRIPT = `set -e
root=$1 drive=$2 sdk=$3; shift 3
mount -t tmpfs tmpfs "$root"
for entry in /*; do
  if [ -L "$entry" ]; then cp -P "$entry" "$root"
  elif [ -d "$entry" ]; then mkdir "$root$entry"; mount --rbind "$entry" "$root$entry"; fi
done
mkdir "$root/C:"
mount --bind "$drive" "$root/C:"
mount --bind "$sdk" "$root/C:/sdk"
exec unshare --root="$root" --wd=/C:/app "$@"`;

function createDrive() {
  const project = new Project({
    ...createLayeredFiles("package:dep/core.dart", "../my dep/lib/core.dart"),
    ".dart_tool/package_config.json": createPackageConfig({ dep: "file:///C:/my%20dep" }),
    "../sdk/.keep": "",
    "../temp/.keep": "",
  });
  const createArguments = (...command: string[]) => [
    ...["-Urm", "sh", "-c", DRIVE_SCRIPT, "sh"],
    ...[createTempDirectory("root"), project.getPath(".."), sdk.root, ...command],
  ];
  const env = { ...CONSTRAINED_ENV, DART_SDK: "/C:/sdk", TMPDIR: "/C:/temp", HOTDART_CACHE: "/C:/cache" };
  const startCli = async (...args: string[]) => {
    writeFileSync(project.getPath("log.txt"), "");
    const command = createArguments(
      process.execPath,
      CLI_PATH,
      args[0]!,
      "--json",
      "--no-watch",
      "--log=log.txt",
      ...args.slice(1),
    );
    const cli = createJsonClient(spawnPiped("unshare", command, { env }));
    await cli.waitForEvent("started");
    return cli;
  };
  return { project, createArguments, startCli };
}

test("with the SDK, the project and the temp directory on a drive, it launches, rebuilds narrowly and caches", async () => {
  const { project, startCli } = createDrive();
  const cli = await startCli("run", "bin/main.dart");
  const reload = async () => (await cli.sendRequest("reload")).report;
  expect(await queryProgram(cli)).toBe("1 one");

  project.writeFile("../my dep/lib/core.dart", "String core() => _helper();\nString _helper() => 'two';\n");
  expect(await reload()).toMatchObject({ outcome: "applied", files: ["/C:/my dep/lib/core.dart"] });
  expectNarrowRebuild(project.readFile("log.txt"));
  project.editFile("bin/main.dart", "++count", "missing");
  expect(await reload()).toMatchObject({ problems: [{ path: "/C:/app/bin/main.dart", line: 8 }] });
  project.editFile("bin/main.dart", "missing", "count += 10");
  expect(await reload()).toMatchObject({ outcome: "applied" });
  expect(await queryProgram(cli)).toBe("11 two");
  expect((await cli.sendRequest("restart")).report).toMatchObject({ outcome: "restarted" });
  await cli.sendRequest("quit");
  await cli.code;

  expect(await queryProgram(await startCli("run", "bin/main.dart"))).toBe("10 two");
  expect(project.readFile("log.txt")).toContain("--assume-initialize-from-dill-up-to-date");
  expect(project.readFile("log.txt")).not.toContain("compiler failed");
});

test("an attached program on a drive keeps the state of its root library", async () => {
  const { project, createArguments, startCli } = createDrive();
  const { uri, sendQuery } = await startExternalVm((flags) => ({
    executable: "unshare",
    args: createArguments(sdk.vm, ...flags, "--no-dds", "/C:/app/bin/main.dart"),
  }));
  expect(await sendQuery()).toBe("1 one");
  const cli = await startCli("attach", uri);
  project.editFile("bin/main.dart", "++count", "count += 10");
  expect((await cli.sendRequest("reload")).report).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("11 one");
  project.editFile("bin/main.dart", "+= 10", "+= 100");
  expect((await cli.sendRequest("reload")).report).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("111 one");
});

test.each(["worker.dart", "file:///C:/app/bin/worker.dart"])(
  "a program spawned as %s keeps the state of its root library",
  async (uri) => {
    const { project, startCli } = createDrive();
    project.writeFile(
      "bin/worker.dart",
      "import 'dart:async';\nimport 'dart:io';\nvar state = 'initial';\nvoid tick() { print('= one $state'); }\n" +
        "void main() { print(Platform.script); state = 'kept'; Timer.periodic(const Duration(milliseconds: 20), (_) => tick()); }",
    );
    project.writeFile(
      "bin/main.dart",
      `import 'dart:isolate';\nvoid main() { ReceivePort(); Isolate.spawnUri(Uri.parse('${uri}'), [], null); }`,
    );
    const cli = await startCli("run", "bin/main.dart");
    expect(await cli.output.waitForNext()).toMatch(/worker\.dart$/);
    await cli.output.waitForLine(/^= one kept/);
    project.editFile("bin/worker.dart", "one", "two");
    expect((await cli.sendRequest("reload")).report).toMatchObject({ outcome: "applied" });
    expect(await cli.output.waitForLine(/^= two/)).toBe("= two kept");
  },
);
