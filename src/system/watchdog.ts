import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import type { Writable } from "node:stream";
import { getErrorMessage, UserError } from "./errors.ts";
import { appendLog } from "./log.ts";
import { listProcesses, stopProcessTree } from "./process-tree.ts";

interface WatchdogState {
  /** The argument of `stopProcessTree` for each child. */
  treeIds: number[];
  /** One more child may exist, whose pid is unknown. It has the temp directory in its arguments. */
  isSpawning: boolean;
}

/**
 * The watchdog process runs the source text of this function, so it must not refer to imports. Its stdin has one
 * state per line, and closes when its parent exits, even on SIGKILL.
 */
async function runWatchdog(
  tempDirectory: string,
  listAllProcesses: typeof listProcesses,
  stopTree: typeof stopProcessTree,
): Promise<void> {
  let lastLine = '{ "treeIds": [] }';
  const input = process.getBuiltinModule("node:readline").createInterface(process.stdin);
  await new Promise((resolve) =>
    input
      .on("line", (line) => (lastLine = line))
      .on("close", resolve)
      .on("error", resolve),
  );
  // On Windows, Node's job object has already terminated the children, and their pids may have been reused.
  if (process.platform !== "win32") {
    const { treeIds, isSpawning } = JSON.parse(lastLine) as WatchdogState;
    const processes = isSpawning ? await listAllProcesses() : [];
    const untracked = processes.filter(({ commandLine }) => commandLine.includes(`${tempDirectory}/`));
    await Promise.all([...treeIds, ...untracked.map(({ pid }) => pid)].map((id) => stopTree(id, 0)));
  }
  // A process that is exiting can still have a file open, or create one.
  process.getBuiltinModule("node:fs").rmSync(tempDirectory, { recursive: true, force: true, maxRetries: 10 });
}

/** Kills the child processes and removes `tempDirectory` after this process exits. */
class ProcessWatchdog {
  /** The native call also expands a short name on Windows, such as `RUNNER~1`. */
  readonly tempDirectory = join(realpathSync.native(tmpdir()), `hotdart-${randomBytes(6).toString("hex")}`);
  private readonly treeIds = new Set<number>();
  private readonly watchdogStdin = this.spawnWatchdog();

  constructor() {
    mkdirSync(this.tempDirectory, { mode: 0o700 });
    process.on("exit", () => removeTempPath(this.tempDirectory));
  }

  /** `treeId` is undefined if the process could not be started. */
  trackProcess(
    spawnChild: () => ChildProcess,
    isGroupLeader: boolean,
  ): { child: ChildProcess; treeId?: number } {
    this.sendState(true);
    try {
      const child = spawnChild();
      if (child.pid === undefined) return { child };
      const treeId = isGroupLeader ? -child.pid : child.pid;
      this.treeIds.add(treeId);
      child.once("exit", () => {
        this.treeIds.delete(treeId);
        this.sendState(false);
      });
      return { child, treeId };
    } finally {
      this.sendState(false);
    }
  }

  private sendState(isSpawning: boolean): void {
    const state: WatchdogState = { treeIds: [...this.treeIds], isSpawning };
    this.watchdogStdin.write(`${JSON.stringify(state)}\n`);
  }

  private spawnWatchdog(): Writable {
    const script = `${String(listProcesses)}
(${String(runWatchdog)})(process.argv[1], ${listProcesses.name}, ${String(stopProcessTree)})`;
    const { PATH, SystemRoot, LD_LIBRARY_PATH } = process.env;
    const child = spawn(
      process.execPath,
      ["--title=hotdart-watchdog", "--eval", script, this.tempDirectory],
      {
        stdio: ["pipe", "ignore", "ignore"],
        cwd: parse(this.tempDirectory).root,
        // In the editor, `execPath` is Electron. The user's NODE_OPTIONS and certificates would only slow the start.
        env: { PATH, SystemRoot, LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE: "1" },
        // It must outlive this process's group, and on Windows its job object.
        detached: true,
        windowsHide: true,
      },
    );
    child.on("error", (error) => appendLog("watchdog", getErrorMessage(error))).unref();
    // The error event is asynchronous, but only a lack of file descriptors leaves the streams undefined.
    if (!(child.stdin as Writable | undefined))
      throw Object.assign(new UserError("Could not start the watchdog process"), { code: "EMFILE" });
    if (child.stdin instanceof Socket) child.stdin.unref();
    return child.stdin.on("error", () => undefined);
  }
}

/**
 * Windows refuses to delete a file that a Dart process has open. A failure is only logged, because the file is removed
 * with its directory, at the latest by the watchdog.
 */
export function removeTempPath(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    appendLog("temp", getErrorMessage(error));
  }
}

let instance: ProcessWatchdog | undefined;

export function getWatchdog(): ProcessWatchdog {
  return (instance ??= new ProcessWatchdog());
}
