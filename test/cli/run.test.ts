import { describe, expect, test } from "vitest";
import { version } from "../../package.json";
import { expectPrivateMode } from "../support/file-modes.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { waitForExit, spawnHotdart } from "./support/command.ts";
import { createPollingProject } from "./support/fixtures.ts";

const runProject = (project: Project, ...flags: string[]) =>
  spawnHotdart(["run", ...flags, "bin/main.dart"], { cwd: project.root });

describe("the command line", () => {
  test("prints the version and the help", async () => {
    expect(await waitForExit(spawnHotdart(["--version"]))).toEqual({ code: 0, stdout: version, stderr: "" });
    const { code, stdout } = await waitForExit(spawnHotdart(["--help"]));
    expect(code).toBe(0);
    expect(stdout.match(/^ {2}[a-z]+(?= {2})/gm)?.join("")).toBe("  run  attach  build  dap  help");
  });

  test.each([
    [[], 64, /Usage: hotdart/],
    [["rnu"], 64, /unknown command 'rnu'[^]*Did you mean run/],
    [["run"], 64, /missing required argument 'program'/],
    [["run", "--wacth", "main.dart"], 64, /unknown option '--wacth'/],
    [["run", "--mode", "fast", "main.dart"], 64, /jit, app-jit, aot/],
    [["build", "exe", "main.dart", "stray"], 64, /need --train/],
    [["run", "missing.dart"], 1, /^hotdart: The program .*missing.dart is not an existing file/],
    [["run", "--sdk", "nowhere", "main.dart"], 1, /--sdk is "nowhere", which is not a Dart SDK/],
    [["run", "--log", "no/directory/log", "main.dart"], 1, /--log "no\/directory\/log" is not writable/],
    [["attach", "nonsense"], 1, /"nonsense" is not the address of a Dart VM service/],
  ])("rejects %j", async (args, code, message) => {
    const cwd = new Project({ "main.dart": "void main() {}" }, { bare: true }).root;
    expect(await waitForExit(spawnHotdart(args, { cwd }))).toEqual({
      code,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});

describe("hotdart run", () => {
  test("exits without a restart hint when the program receives SIGINT first", { tags: "posix" }, async () => {
    const main = "import 'dart:io';\nimport 'dart:isolate';\nvoid main() { ReceivePort(); print(pid); }";
    const { stdout, stderr, code } = runProject(new Project({ "bin/main.dart": main }));
    await stderr.waitForLine(/Watching/);
    process.kill(Number(await stdout.waitForNext()), "SIGINT");
    expect(await code).toBe(130);
    expect(stderr.items.join()).not.toMatch(/Restart to|Waiting/);
  });

  test("reads keys from a pipe, reserves stdout for the program, and logs without auth codes", async () => {
    const project = createPollingProject();
    const { child, stdout, stderr, code } = runProject(
      project,
      "--no-watch",
      "--log=log.txt",
      "--after-reload=count += 10",
    );
    await stdout.waitForLine(/= 1 one/);
    project.editFile("lib/value.dart", "one", "two");
    child.stdin.write("r");
    await stderr.waitForLine(/^Reloaded lib\/value.dart in \d+ ms\.$/);
    project.editFile("lib/value.dart", "two", "three");
    child.stdin.write("r\r\n");
    await stdout.waitForLine(/= [12]3 three/);
    child.stdin.write("R\n");
    await stdout.waitForLine(/= 1 three/);
    child.stdin.write("v");
    const [url, authCode] = /http:\S+?\/([\w-]{11})=\S*/.exec(await stderr.waitForLine(/^DevTools is at/))!;
    expect(await (await fetch(url)).text()).toContain("DevTools");

    const tree = getProcessTree(child.pid!);
    child.stdin.write("q\n");
    expect(await code).toBe(0);
    expect(await findLeakedProcesses(tree)).toEqual([]);
    expect(stdout.items.filter((line) => !/^(pid|=) /.test(line))).toEqual([]);
    expect(stderr.items.join()).not.toContain("\x1b");
    expect(project.readFile("log.txt")).toContain("<auth code>");
    expect(project.readFile("log.txt")).not.toContain(authCode);
    expectPrivateMode(project.getPath("log.txt"));
  });

  test.each([
    ["SIGTERM", 143],
    ["SIGKILL", 137],
  ] as const)(
    "keeps running after EOF on stdin, and leaves no process after %s",
    { tags: "posix" },
    async (signal, expectedCode) => {
      const project = createPollingProject();
      const { child, stdout, code } = runProject(project);
      child.stdin.end("quarterly Report\n");
      await stdout.waitForLine(/= 1 one/);
      project.editFile("lib/value.dart", "one", "two");
      await stdout.waitForLine(/= 2 two/);
      const tree = getProcessTree(child.pid!);
      child.kill(signal);
      expect(await code).toBe(expectedCode);
      expect(await findLeakedProcesses(tree)).toEqual([]);
    },
  );

  test("waits when the program does not compile or has exited, and quits with its exit code", async () => {
    const main = "import 'dart:io';\nvoid main() {\n  exit(missing);\n}\n";
    const project = new Project({ "bin/main.dart": main });
    expect(await waitForExit(runProject(project, "--exit"))).toMatchObject({ code: 254 });
    const { child, stderr, code } = runProject(project);
    await stderr.waitForLine(/^bin\/main.dart:3:8: Undefined name 'missing'/);
    await stderr.waitForLine(/^Waiting for a change/);
    project.editFile("bin/main.dart", "missing", "4");
    await stderr.waitForLine(/^The program exited with code 4\. Waiting for a change/);
    project.editFile("bin/main.dart", "4", "5");
    await stderr.waitForLine(/code 5/);
    child.stdin.write("q");
    expect(await code).toBe(5);
  });

  test(
    "preserves piped input for a program that does not compile yet, and reloads it on SIGUSR1",
    { tags: "posix" },
    async () => {
      const project = createQueryProject({ "lib/value.dart": "String value() => 1;" });
      const { child, stdout, stderr } = runProject(project, "--no-watch");
      child.stdin.write("q\n");
      await stderr.waitForLine(/Ctrl\+C to quit/);
      project.editFile("lib/value.dart", "1", "'one'");
      child.kill("SIGUSR1");
      await stdout.waitForLine(/= 1 one/);
      await stderr.waitForLine(new RegExp(`kill -USR2 ${child.pid}`));
    },
  );

  test("does not read stdin for a script without a .dart extension", async () => {
    const tool = "#!/usr/bin/env dart\nimport 'dart:io';\nvoid main() => print(stdin.readLineSync());";
    const cwd = new Project({ tool }, { bare: true }).root;
    const { child, stdout, stderr } = spawnHotdart(["run", "tool"], { cwd });
    await stderr.waitForLine(/Keys are off, as tool uses stdin/);
    child.stdin.write("q\n");
    expect(await stdout.waitForNext()).toBe("q");
  });

  test("releases stdin when a reload adds a use of it", async () => {
    const project = createPollingProject();
    const { child, stdout, stderr } = runProject(project);
    await stdout.waitForLine(/= 1 one/);
    project.writeFile(
      "lib/value.dart",
      "import 'dart:io';\nvar line = 'none';\nfinal input = stdin.listen((bytes) => line = '$bytes');\n" +
        "String value() => input.isPaused ? '' : line;\n",
    );
    await stderr.waitForLine(/Keys are off, as value.dart uses stdin/);
    child.stdin.write("q");
    await stdout.waitForLine(/\[113\]/);
  });

  test("restarts automatically with --restart-when-needed", async () => {
    const project = createPollingProject();
    project.writeFile("lib/value.dart", "class Box {}\nfinal box = Box();\nString value() => '$box';\n");
    const { stdout } = runProject(project, "--restart-when-needed");
    await stdout.waitForLine(/= 1 Instance of 'Box'/);
    project.editFile("lib/value.dart", "class Box", "class Box<T>");
    await stdout.waitForLine(/= 1 Instance of 'Box<dynamic>'/);
  });

  test(
    "does not read stdin in a snapshot mode, and a restart rebuilds the snapshot",
    { tags: "posix" },
    async () => {
      const project = createQueryProject();
      const { child, stdout, stderr } = runProject(project, "--mode=app-jit");
      child.stdin.write("q\n");
      await stdout.waitForLine(/= 1 one/);
      project.editFile("lib/value.dart", "one", "two");
      child.kill("SIGUSR2");
      await stderr.waitForLine(/^Restarted/);
      child.stdin.write("q\n");
      await stdout.waitForLine(/= 1 two/);
    },
  );
});
