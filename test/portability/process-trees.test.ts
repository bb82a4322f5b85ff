import { expect, onTestFinished, test } from "vitest";
import { killProcess, spawnTool } from "../../src/system/processes.ts";
import { createJsonClient, spawnHotdart } from "../cli/support/command.ts";
import { LineQueue } from "../support/event-queue.ts";
import { findLeakedProcesses, getProcessTree } from "../support/processes.ts";
import { Project } from "../support/project.ts";

/** Starts a chain of as many more processes as its argument says. Each records a SIGTERM, and ignores it. */
const CHAIN_SCRIPT = `const depth = Number(process.argv[2]);
process.on("SIGTERM", () => require("node:fs").writeFileSync(__filename + ".term" + depth, "received"));
setTimeout(() => {}, 120_000);
if (depth === 0) console.log("ready " + process.pid);
else require("node:child_process").spawn(process.execPath, [__filename, String(depth - 1)], { stdio: "inherit" });
`;

const SPAWNING_MAIN = `import 'dart:io';

Future<void> main(List<String> args) async {
  final mode = ProcessStartMode.values.firstWhere((mode) => '$mode' == args[1]);
  final child = await Process.start(args[0], ['chain.cjs', args[2]], mode: mode);
  child.stdout.listen((bytes) => print('child \${child.pid} \${String.fromCharCodes(bytes)}'));
}
`;

async function startSpawningProgram(mode = "normal", depth = 1) {
  const project = new Project({ "bin/main.dart": SPAWNING_MAIN, "chain.cjs": CHAIN_SCRIPT });
  const args = ["run", "--json", "bin/main.dart", process.execPath, mode, String(depth)];
  const cli = createJsonClient(spawnHotdart(args, { cwd: project.root }));
  const waitForChain = async () => {
    const chain = getProcessTree(Number((await cli.output.waitForLine(/^child \d+ ready/)).split(" ")[1]));
    expect(chain.filter(({ command }) => command.includes("chain.cjs"))).toHaveLength(depth + 1);
    return chain;
  };
  return { project, cli, waitForChain };
}

test("a restart and a stop end the program's descendants", async () => {
  const { cli, waitForChain } = await startSpawningProgram();
  for (const request of ["restart", "quit"]) {
    const chain = await waitForChain();
    await cli.sendRequest(request);
    expect(await findLeakedProcesses(chain), request).toEqual([]);
  }
});

test(
  "descendants receive SIGTERM first, and do not outlive a killed hotdart",
  { tags: "posix" },
  async () => {
    const { project, cli, waitForChain } = await startSpawningProgram();
    await waitForChain();
    await cli.sendRequest("restart");
    expect([0, 1].map((depth) => project.readFile(`chain.cjs.term${depth}`))).toEqual([
      "received",
      "received",
    ]);
    const chain = await waitForChain();
    cli.child.kill("SIGKILL");
    expect(await findLeakedProcesses(chain)).toEqual([]);
  },
);

test("a process that the program has detached keeps running", { tags: "posix" }, async () => {
  const { cli, waitForChain } = await startSpawningProgram("detachedWithStdio", 0);
  const [daemon] = await waitForChain();
  onTestFinished(() => void process.kill(daemon!.pid, "SIGKILL"));
  await cli.sendRequest("quit");
  await cli.code;
  expect(getProcessTree(daemon!.pid)).toHaveLength(1);
});

test("killing a tool ends its descendants", async () => {
  const project = new Project({ "chain.cjs": CHAIN_SCRIPT }, { bare: true });
  const tool = spawnTool({ executable: process.execPath, args: [project.getPath("chain.cjs"), "2"] });
  const output = new LineQueue();
  tool.stdout!.setEncoding("utf8").on("data", (text) => output.write(text));
  await output.waitForLine(/^ready/);
  const chain = getProcessTree(tool.pid!).filter(({ command }) => command.includes("chain.cjs"));
  expect(chain).toHaveLength(3);
  await killProcess(tool);
  expect(await findLeakedProcesses(chain)).toEqual([]);
});
