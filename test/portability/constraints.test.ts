import { readdirSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { convertPathToUri } from "../../src/system/file-uris.ts";
import { createJsonClient, spawnHotdart } from "../cli/support/command.ts";
import { createTempEnv } from "../support/processes.ts";
import { Project } from "../support/project.ts";
import { CONSTRAINED_ENV, createLayeredFiles, expectNarrowRebuild, queryProgram } from "./support.ts";

describe("without symlinks, POSIX tools, or the deletion of open files", () => {
  test.each([
    ["50 ms late", "50"],
    ["dropped", ""],
  ])("with watch events %s, it reloads, reports errors, restarts and cleans up", async (_, delayMs) => {
    const project = new Project(createLayeredFiles("core.dart", "lib/core.dart"), { name: "my app é" });
    const tempDirectory = createTempDirectory("tmp");
    const env = { ...CONSTRAINED_ENV, ...createTempEnv(tempDirectory), HOTDART_TEST_WATCH_DELAY_MS: delayMs };
    const args = ["run", "--json", "--log=log.txt", "bin/main.dart"];
    const cli = createJsonClient(spawnHotdart(args, { cwd: project.root, env }));
    await cli.waitForEvent("started");
    expect(await queryProgram(cli)).toBe("1 one");

    project.writeFile("lib/core.dart", "String core() => _helper();\r\nString _helper() => 'two';\r\n");
    expect(await cli.waitForEvent("report")).toMatchObject({ outcome: "applied", reason: "watch" });
    expectNarrowRebuild(project.readFile("log.txt"));
    expect(await queryProgram(cli)).toBe("2 two");

    project.editFile("lib/core.dart", "'two'", "missing");
    expect(await cli.events.waitForNext(({ outcome }) => outcome === "compileError")).toMatchObject({
      problems: [{ path: project.getPath("lib/core.dart"), line: 2, column: 21 }],
    });

    project.writeFile("lib/core.dart", "import 'dart:io';\r\nString renamed() => '${Platform.script}';\r\n");
    project.editFile("lib/value.dart", "core()", "renamed()");
    await cli.events.waitForNext(({ outcome, supersedes }) => outcome === "applied" && !supersedes);
    const scriptUri = convertPathToUri(project.getPath("bin/main.dart"));
    expect(await queryProgram(cli)).toBe(`3 ${scriptUri}`);
    for (let restartCount = 0; restartCount < 2; restartCount++) {
      expect((await cli.sendRequest("restart")).report).toMatchObject({ outcome: "restarted" });
      expect(await queryProgram(cli)).toBe(`1 ${scriptUri}`);
    }
    expect(project.readFile("log.txt")).toContain("EBUSY: injected");

    cli.child.kill("SIGKILL");
    await vi.waitUntil(() => !readdirSync(tempDirectory).some((name) => name.startsWith("hotdart")), 60_000);
  });
});
