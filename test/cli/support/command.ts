import { once } from "node:events";
import { constants } from "node:os";
import { join } from "node:path";
import { spawn } from "cross-spawn";
import { onTestFailed, onTestFinished } from "vitest";
import { buildBundles } from "../../../scripts/build.ts";
import { createTempDirectory } from "../../../src/system/temp-directory.ts";
import { EventQueue, LineQueue } from "../../support/event-queue.ts";

const bundleDirectory = createTempDirectory("dist");
await buildBundles(bundleDirectory, ["cli"]);

/** The path of the production bundle, built from the sources under test. */
export const CLI_PATH = join(bundleDirectory, "cli.js");

export interface PipedOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** Spawns a process with piped streams in its own process group. It is killed when the test finishes. */
export function spawnPiped(executable: string, args: string[], { cwd, env }: PipedOptions = {}) {
  const child = spawn(executable, args, {
    cwd,
    env: { ...process.env, NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
    detached: process.platform !== "win32",
  });
  const [stdout, stderr] = [new LineQueue(), new LineQueue()];
  child.stdout.setEncoding("utf8").on("data", (text) => stdout.write(text));
  child.stderr.setEncoding("utf8").on("data", (text) => stderr.write(text));
  /** The exit code in shell convention. Resolves when every process that shares the streams has exited. */
  const code = once(child, "close").then(
    ([code, signal]): number => code ?? 128 + constants.signals[signal as NodeJS.Signals],
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  onTestFailed(() => console.error([[executable, ...args].join(" "), ...stderr.items].join("\n")));
  return { child, stdout, stderr, code };
}

export type PipedProcess = ReturnType<typeof spawnPiped>;

export function spawnHotdart(args: string[], options?: PipedOptions) {
  return spawnPiped(process.execPath, [CLI_PATH, ...args], options);
}

export async function waitForExit({ child, stdout, stderr, code }: PipedProcess, input = "") {
  child.stdin.end(input);
  return { code: await code, stdout: stdout.items.join("\n"), stderr: stderr.items.join("\n") };
}

// oxlint-disable-next-line typescript/no-explicit-any -- the tests check its shape
type UntypedEvent = Record<string, any>;

/** Adds a `--json` protocol client to `spawned`. */
export function createJsonClient(spawned: PipedProcess) {
  const events = new EventQueue<UntypedEvent>();
  const output = new LineQueue();
  const addLine = spawned.stdout.add.bind(spawned.stdout);
  spawned.stdout.add = (line) => {
    addLine(line);
    const event = JSON.parse(line);
    events.add(event);
    if (event.event === "output" && event.category === "stdout") output.write(event.text);
  };
  let lastId = 0;
  const waitForEvent = (name: string) => events.waitForNext(({ event }) => event === name);
  function sendRequest(request: string, fields = {}) {
    const id = ++lastId;
    spawned.child.stdin.write(`${JSON.stringify({ id, request, ...fields })}\n`);
    return events.waitForNext((event) => event.id === id);
  }
  return { ...spawned, events, output, waitForEvent, sendRequest };
}
