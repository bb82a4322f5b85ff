import { once } from "node:events";
import { renameSync, rmSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { OutputLimiter } from "../../src/reload/output-limiter.ts";
import { FileWatcher } from "../../src/system/file-watcher.ts";
import { DapClient } from "../support/dap.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { CLI_PATH, createJsonClient, spawnHotdart, spawnPiped, waitForExit } from "./support/command.ts";

const RUN_JSON = ["run", "--json", "bin/main.dart"];
const FLOOD_LINE_COUNT = 20_000;

/** Returns the arguments of `sh` that run `setup`, and then the command. */
const createShellArguments = (setup: string, args: string[]) => [
  "-c",
  `${setup} && exec "$@"`,
  "sh",
  process.execPath,
  CLI_PATH,
  ...args,
];

test.each(["max_inotify_watches", "max_inotify_instances"])(
  "with %s exhausted, it launches, says so once, and reloads",
  { tags: "linux" },
  async (limit) => {
    const project = createQueryProject();
    // This limit applies only to the new user namespace.
    const shellArguments = createShellArguments(`echo 0 > /proc/sys/user/${limit}`, RUN_JSON);
    const cli = createJsonClient(
      spawnPiped("unshare", ["-Ur", "sh", ...shellArguments], { cwd: project.root }),
    );
    await cli.waitForEvent("started");
    project.editFile("lib/value.dart", "one", "two");
    expect(await cli.waitForEvent("report")).toMatchObject({ outcome: "applied", reason: "watch" });
    expect((await cli.sendRequest("restart")).report).toMatchObject({ outcome: "restarted" });
    expect(cli.events.items.filter(({ category }) => category === "console")).toMatchObject([
      { text: expect.stringMatching(/^Cannot watch .* fs\.inotify\.max_user_/) },
    ]);
  },
);

test.each([24, 26, 28])(
  "a limit of %i open files is reported without a stack trace",
  { tags: "posix" },
  async (limit) => {
    const project = new Project({ "bin/main.dart": "void main() {}" });
    const shellArguments = createShellArguments(`ulimit -n ${limit}`, ["run", "--exit", "bin/main.dart"]);
    const { code, stderr } = await waitForExit(spawnPiped("sh", shellArguments, { cwd: project.root }));
    expect(stderr).toContain("ulimit -n");
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(code).toBe(1);
  },
);

test(
  "a renamed or deleted project directory is the reported cause, until it is restored",
  { tags: "posix" },
  async () => {
    const project = createQueryProject();
    const cli = createJsonClient(spawnHotdart(RUN_JSON, { cwd: project.root }));
    const cause = `The project directory ${project.root} has been renamed or deleted.`;
    const failure = { outcome: "failed", problems: [{ message: expect.stringContaining(cause) }] };
    await cli.waitForEvent("started");
    renameSync(project.root, `${project.root}-moved`);
    expect((await cli.waitForEvent("output")).text).toContain(cause);
    for (const request of ["reload", "restart"])
      expect((await cli.sendRequest(request)).report).toMatchObject(failure);

    renameSync(`${project.root}-moved`, project.root);
    project.editFile("lib/value.dart", "one", "two");
    await cli.events.waitForNext(({ outcome }) => outcome === "applied");
    await cli.sendRequest("input", { text: "\n" });
    expect(await cli.output.waitForNext()).toBe("= 1 two");

    rmSync(project.root, { recursive: true });
    expect((await cli.sendRequest("restart")).report).toMatchObject(failure);
  },
);

/** It prints 20 MB. When the printing stops, a second isolate writes the number of lines to count.txt. */
function createFloodProject() {
  return new Project({
    "bin/main.dart": `import 'dart:io';
import 'dart:isolate';

Future<void> reportBlocking(SendPort parent) async {
  final port = ReceivePort();
  parent.send(port.sendPort);
  final counts = port.skip(1).timeout(const Duration(milliseconds: 500), onTimeout: (sink) => sink.close());
  var lastCount = 0;
  await for (final count in counts) lastCount = count;
  File('count.tmp')..writeAsStringSync('$lastCount')..renameSync('count.txt');
}

Future<void> main() async {
  final port = ReceivePort();
  await Isolate.spawn(reportBlocking, port.sendPort);
  final SendPort monitor = await port.first;
  for (var index = 1; index <= ${FLOOD_LINE_COUNT}; index++) {
    print('$index '.padRight(1000, 'x'));
    monitor.send(index);
  }
}`,
  });
}

/** Stops reading `stream` until the program has stopped printing. Returns the number of lines that it had printed. */
async function stallReader(project: Project, stream: Readable) {
  stream.pause();
  const written = Promise.withResolvers<void>();
  const watcher = new FileWatcher((path) => path && written.resolve(), written.reject);
  watcher.add([project.getPath("count.txt")]);
  await written.promise.finally(() => watcher.close());
  stream.resume();
  return Number(project.readFile("count.txt"));
}

test("a JSON client that stops reading blocks the program, and loses no output", async () => {
  const project = createFloodProject();
  const cli = createJsonClient(spawnHotdart(RUN_JSON, { cwd: project.root }));
  expect(await stallReader(project, cli.child.stdout)).toBeLessThan(2000);
  await cli.waitForEvent("exit");
  expect(cli.output.items).toHaveLength(FLOOD_LINE_COUNT);
});

test("a DAP client that stops reading blocks the program, and loses no output", async () => {
  const project = createFloodProject();
  const dap = DapClient.spawnAdapter(process.execPath, [CLI_PATH, "dap"]);
  onTestFinished(() => dap.close());
  await dap.startSession({ program: project.getPath("bin/main.dart") });
  expect(await stallReader(project, dap.process!.stdout!)).toBeLessThan(5000);
  await dap.waitForEvent("terminated");
  expect(dap.output.items.filter((line) => line.endsWith("xxx"))).toHaveLength(FLOOD_LINE_COUNT);
});

test("output that cannot be paused is discarded above a limit, and counted", async () => {
  const destination = new PassThrough();
  const messages: string[] = [];
  const limiter = new OutputLimiter(destination, {
    getProcess: () => undefined,
    printMessage: (message) => messages.push(message),
  });
  const megabyte = "x".repeat(2 ** 20);
  for (let index = 0; index < 20; index++) if (limiter.acceptOutput(megabyte)) destination.write(megabyte);
  expect(destination.writableLength).toBe(9 * 2 ** 20);
  await once(destination.resume(), "drain");
  expect(messages).toEqual([expect.stringContaining(`${11 * 2 ** 20} characters of output were discarded`)]);
});
