import { expect, onTestFinished, test } from "vitest";
import { DapClient } from "../support/dap.ts";
import { sdk } from "../support/program.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { createFlutterProject, createFakeFlutterTool } from "../targets/flutter-app.ts";
import { createDartRunCommand, startExternalVm } from "../targets/support.ts";
import { CLI_PATH, waitForExit, spawnHotdart, spawnPiped } from "./support/command.ts";
import { createPollingProject } from "./support/fixtures.ts";

test("attach reloads a VM that it did not start, and leaves the VM running", { tags: "posix" }, async () => {
  const project = createQueryProject();
  const { uri, sendQuery: queryProgram, child: vm } = await startExternalVm(createDartRunCommand(project));
  expect(await queryProgram()).toBe("1 one");
  const first = spawnHotdart(["attach", `The Dart VM service is listening on ${uri}`], { cwd: project.root });
  await first.stderr.waitForLine(/Keys: r reload/);
  project.editFile("lib/value.dart", "one", "two");
  await first.stderr.waitForLine(/^Reloaded/);
  first.child.kill("SIGINT");
  expect(await first.code).toBe(130);
  expect(await queryProgram()).toBe("2 two");

  const second = spawnHotdart(["attach", uri], { cwd: project.root });
  await second.stderr.waitForLine(/Keys: r reload/);
  vm.kill("SIGKILL");
  expect(await second.code).toBe(0);
  expect(second.stderr.items.at(-1)).toMatch(/ended/);
});

test("build writes an artifact, or lists problems in the problem matcher format", async () => {
  const main = "void main() {\n  print(const String.fromEnvironment('word'));\n}\n";
  const project = new Project({ "bin/main.dart": main }, { name: "my app" });
  const runBuild = () =>
    waitForExit(
      spawnHotdart(["build", "-Dword=built", "kernel", "bin/main.dart", "-o", "out/a.dill"], {
        cwd: project.root,
      }),
    );
  expect(await runBuild()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Built .*out\/a.dill \([\d.]+ kB\) in [\d.]+ s\.$/),
  });
  expect(await waitForExit(spawnPiped(sdk.dart, [project.getPath("out/a.dill")]))).toMatchObject({
    stdout: "built",
  });

  project.editFile("bin/main.dart", "print", "prnt");
  const { code, stderr } = await runBuild();
  expect(code).toBe(254);
  expect(stderr).toContain(`${project.getPath("bin/main.dart")}:2:3: error: Method not found: 'prnt'.`);
});

test("dap serves the debug adapter on stdio", async () => {
  const project = createPollingProject();
  const client = DapClient.spawnAdapter(process.execPath, [CLI_PATH, "dap", "--log", project.getPath("log")]);
  onTestFinished(() => void client.process?.kill("SIGKILL"));
  await client.sendRequest("initialize", { adapterID: "hotdart", pathFormat: "path" });
  await Promise.all([
    client.sendRequest("launch", { program: project.getPath("bin/main.dart"), watch: false }),
    client.sendRequest("configurationDone"),
  ]);
  await client.output.waitForLine(/= 1 one/);
  expect(project.readFile("log")).toContain("[compiler <-] compile");
  project.editFile("lib/value.dart", "one", "two");
  expect(await client.sendRequest("hotReload")).toMatchObject({ outcome: "applied" });
  await client.output.waitForLine(/= 2 two/);
});

test(
  "a Flutter app receives its device, defines and keys, and Ctrl+C stops it through the tool",
  { tags: "posix" },
  async () => {
    const project = createFlutterProject();
    const flags = ["--custom-tool", createFakeFlutterTool(), "-d", "phone", "-Dflavor=dev"];
    const { child, stdout, stderr, code } = spawnHotdart(["run", ...flags, "lib/main.dart"], {
      cwd: project.root,
    });
    await stdout.waitForLine(/^built 1 one/);
    expect(project.readFile("requests.log")).toContain("--device-id phone --dart-define=flavor=dev");
    project.editFile("lib/value.dart", "one", "two");
    await stderr.waitForLine(/^Reloaded lib\/value.dart/);

    child.stdin.write("h");
    await stderr.waitForLine(/^ {2}q {2}Quit/);
    const keys = stderr.items.flatMap((line) => /^ {2}(\w) {2}/.exec(line)?.[1] ?? []);
    expect(keys).toEqual(expect.arrayContaining(["p", "w", "d"]));
    expect(keys).not.toContain("L");
    child.stdin.write("p");
    await stderr.waitForLine(/^Debug Paint: on$/);
    child.stdin.write("w");
    await stderr.waitForLine(/^Text\(two\)$/);

    process.kill(-child.pid!, "SIGINT");
    expect(await code).toBe(130);
    expect(project.readFile("requests.log")).toContain("app.stop");
  },
);
