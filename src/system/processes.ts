import type { ChildProcess, SpawnOptions } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { spawn } from "cross-spawn";
import { getErrorMessage, UserError } from "./errors.ts";
import { appendLog } from "./log.ts";
import { stopProcessTree } from "./process-tree.ts";
import { getWatchdog } from "./watchdog.ts";

export interface ProcessCommand {
  executable: string;
  args: string[];
  cwd?: string;
  /** Merged over `process.env`. */
  env?: Record<string, string>;
}

export interface ExitStatus {
  /** 128 plus the signal number if a signal terminated the process, as in a shell. */
  code: number;
  signal?: string;
}

export interface OwnedProcess {
  readonly pid: number | undefined;
  /** Rejects when the process could not be started. */
  readonly exited: Promise<ExitStatus>;
  /** A stream is null when it is not piped. */
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  /** Signals this process alone. */
  kill(signal: NodeJS.Signals): void;
  /** Ends this process and its descendants, which have `timeoutMs` to handle SIGTERM. Never rejects. */
  stopTree(timeoutMs: number): Promise<void>;
}

export type Spawner = (command: ProcessCommand) => OwnedProcess;

/** The time between SIGTERM and SIGKILL. */
const STOP_TIMEOUT_MS = 500;

/** Spawns a process, which on Windows may be a batch file. The watchdog kills its tree when this process exits. */
export function spawnProcess(
  { executable, args, cwd, env }: ProcessCommand,
  options: Pick<SpawnOptions, "stdio" | "detached"> = {},
): OwnedProcess {
  appendLog("spawn", [executable, ...args].join(" "));
  const spawnOptions = { ...options, cwd, env: { ...process.env, ...env }, windowsHide: true };
  const spawnChild = (): ChildProcess => spawn(executable, args, spawnOptions);
  const { child, treeId } = getWatchdog().trackProcess(spawnChild, options.detached ?? false);
  // A write to an exited process fails, and `exited` already reports the exit.
  child.stdin?.on("error", () => undefined);
  const exited = new Promise<ExitStatus>((resolve, reject) => {
    child.on("error", (error) => {
      // A missing `cwd` has the same error code as a missing executable.
      const message =
        cwd && !existsSync(cwd)
          ? `The working directory ${cwd} has been renamed or deleted. Restore it, or start again in another.`
          : `Could not start ${executable}: ${getErrorMessage(error)}`;
      reject(new UserError(message));
    });
    child.once("exit", (code, signal) => {
      resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 0 });
    });
  });
  // Without free file descriptors, the streams are undefined.
  const streams = { stdin: child.stdin ?? null, stdout: child.stdout ?? null, stderr: child.stderr ?? null };
  let isKilled = false;
  const kill = (signal: NodeJS.Signals): void => {
    isKilled ||= signal === "SIGKILL";
    child.kill(signal);
  };
  const stopTree = async (timeoutMs: number): Promise<void> => {
    // The pid of a process that has ended may be reused.
    const isRunning = !isKilled && child.exitCode === null && child.signalCode === null;
    if (isRunning && treeId !== undefined) await Promise.allSettled([stopProcessTree(treeId, timeoutMs)]);
    kill("SIGKILL");
    await Promise.allSettled([exited]);
  };
  return { pid: child.pid, ...streams, exited, kill, stopTree };
}

/**
 * Spawns an SDK tool in its own process group, so that Ctrl+C reaches only the user's program. On Windows a tool has
 * its own hidden console instead, and `detached` would exclude it from the job object.
 */
export function spawnTool(command: ProcessCommand): OwnedProcess {
  return spawnProcess(command, { detached: process.platform !== "win32" });
}

/** Sends SIGTERM to the tree of `child`, and SIGKILL after `STOP_TIMEOUT_MS`. */
export function terminateProcess(child: OwnedProcess): Promise<void> {
  return child.stopTree(STOP_TIMEOUT_MS);
}

export function killProcess(child: OwnedProcess): Promise<void> {
  return child.stopTree(0);
}

/** Runs a tool to completion. `output` is its stdout followed by its stderr. */
export async function runTool(
  command: ProcessCommand,
  signal?: AbortSignal,
): Promise<ExitStatus & { output: string }> {
  signal?.throwIfAborted();
  const child = spawnTool(command);
  const killChild = (): void => void killProcess(child);
  signal?.addEventListener("abort", killChild);
  child.stdin?.end();
  try {
    const [exit, ...output] = await Promise.all([
      child.exited,
      ...[child.stdout, child.stderr].map(readStream),
    ]);
    signal?.throwIfAborted();
    return { ...exit, output: output.join("") };
  } finally {
    signal?.removeEventListener("abort", killChild);
  }
}

export async function readStream(stream: Readable | null): Promise<string> {
  return stream ? (await stream.setEncoding("utf8").toArray()).join("") : "";
}

export function describeExit({ code, signal }: ExitStatus): string {
  return signal ? `signal ${signal}` : `exit code ${code}`;
}
