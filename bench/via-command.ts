import { join } from "node:path";
import {
  runTool,
  spawnProcess,
  terminateProcess,
  type ProcessCommand,
  type OwnedProcess,
} from "../src/system/processes.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { LineQueue } from "../test/support/event-queue.ts";
import { EDIT_INTERVAL_MS, START_INTERVAL_MS, createEmptyCacheEnv, type BenchContext } from "./context.ts";
import { measureDuration, type TimingSample } from "./results.ts";
import type { ProbeEditKind } from "./workload.ts";

export function spawnWithOutput(command: ProcessCommand): { child: OwnedProcess; output: LineQueue } {
  const child = spawnProcess(command);
  const output = new LineQueue();
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => output.write(text));
  }
  return { child, output };
}

/** Measures `hotdart run`, which detects each edit with its file watcher. */
export async function benchmarkCommand(context: BenchContext): Promise<void> {
  const { cliPath, workload, results } = context;
  const createRunCommand = (env: ProcessCommand["env"]): ProcessCommand => ({
    executable: process.execPath,
    args: [cliPath, "run", workload.entryPoint],
    cwd: workload.root,
    env,
  });
  const env = createEmptyCacheEnv();
  await measureLaunch(context, createRunCommand(env));
  await results.collectSamples("command", "first launch", 0, () =>
    measureLaunch(context, createRunCommand(createEmptyCacheEnv())),
  );
  await results.collectSamples("command", "launch after an edit", 0, () =>
    measureLaunch(context, createRunCommand(env)),
  );

  const { child, output } = spawnWithOutput(createRunCommand(env));
  await output.waitForLine(/^probe=/);
  const measureEdit = (kind: ProbeEditKind): Promise<TimingSample> => {
    const version = workload.createVersion(kind);
    return measureDuration(async () => {
      workload.writeVersion(version);
      await output.waitForLine(version.outputPattern);
    });
  };
  for (const kind of ["body", "private", "constant"] as const) {
    await measureEdit(kind);
    await results.collectSamples("command", `${kind} edit`, EDIT_INTERVAL_MS, () => measureEdit(kind));
  }
  await results.collectSamples("command", "restart", START_INTERVAL_MS, () =>
    measureDuration(async () => {
      // Restart by signal: keyboard shortcuts are disabled for a program that reads stdin.
      child.kill("SIGUSR2");
      await output.waitForLine(/^probe=/);
    }),
  );
  await terminateProcess(child);
}

/** Measures `dart run --resident`, whose compiler process persists between runs. */
export async function benchmarkResidentCompiler(context: BenchContext): Promise<void> {
  const { sdk, workload, results } = context;
  const tempDirectory = createTempDirectory("resident");
  const infoFileFlag = `--resident-compiler-info-file=${join(tempDirectory, "info")}`;
  const createDartCommand = (...args: string[]): ProcessCommand => ({
    executable: sdk.dart,
    args,
    cwd: workload.root,
    env: { TMPDIR: tempDirectory },
  });
  const measureResidentLaunch = (): Promise<TimingSample> =>
    measureLaunch(context, createDartCommand("run", "--resident", infoFileFlag, workload.entryPoint, "once"));
  try {
    await measureResidentLaunch();
    // The resident compiler compares timestamps at a resolution of 1 s.
    await results.collectSamples("dart run --resident", "launch after an edit", 1000, measureResidentLaunch);
  } finally {
    await runTool(createDartCommand("compilation-server", "shutdown", infoFileFlag));
  }
}

async function measureLaunch({ workload }: BenchContext, command: ProcessCommand): Promise<TimingSample> {
  const version = workload.createVersion("body");
  workload.writeVersion(version);
  const startTimeMs = performance.now();
  const { child, output } = spawnWithOutput(command);
  await output.waitForLine(version.outputPattern);
  const durationMs = performance.now() - startTimeMs;
  // Wait for the exit with no timeout, so that the process can save its cache.
  child.kill("SIGTERM");
  await child.exited;
  return { durationMs };
}
