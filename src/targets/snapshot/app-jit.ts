import { existsSync } from "node:fs";
import { UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import { killProcess, readStream, runTool, spawnTool } from "../../system/processes.ts";
import { raceAbort } from "../../system/promises.ts";
import { bootVm, type VmLaunch } from "../local/boot-vm.ts";
import { findIoLibraryId } from "../local/script-path.ts";

export interface TrainingRun extends Omit<VmLaunch, "args" | "spawn"> {
  /** With `trainingArgs`, the program runs once and must exit by itself. Without them, none of it runs. */
  trainingArgs?: string[];
}

/** The VM writes an AppJIT snapshot, of the classes and code that it has loaded, when the program exits. */
export async function writeAppJit(
  training: TrainingRun,
  kernelPath: string,
  outputPath: string,
  signal: AbortSignal,
): Promise<void> {
  const { sdk, cwd, env, trainingArgs } = training;
  const vmFlags = [...training.vmFlags, "--snapshot-kind=app-jit", `--snapshot=${outputPath}`];
  const { code, output } = trainingArgs
    ? await runTool({ executable: sdk.vm, args: [...vmFlags, kernelPath, ...trainingArgs], cwd, env }, signal)
    : await exitBeforeMain(
        { ...training, vmFlags: [...vmFlags, "--compile_all"], args: [], spawn: spawnTool },
        kernelPath,
        signal,
      );
  if (code !== 0 || !existsSync(outputPath)) {
    throw new UserError(
      `No snapshot was written: its training run ended with exit code ${code}.\n${output}`.trim(),
    );
  }
}

// `dart compile jit-snapshot` always runs `main`, which repeats its side effects and never ends for a server.
async function exitBeforeMain(
  launch: VmLaunch,
  kernelPath: string,
  signal: AbortSignal,
): Promise<{ code: number; output: string }> {
  const { process, vm, main } = await bootVm(launch, kernelPath, signal);
  try {
    const targetId = await findIoLibraryId(vm, main.id);
    const exit = { isolateId: main.id, targetId, selector: "exit", argumentIds: ["objects/int-0"] };
    // The VM responds only if the call fails.
    const killed = vm.service.callUntyped("invoke", exit).then(() => killProcess(process));
    logRejection("snapshot", killed);
    const result = Promise.all([process.exited, readStream(process.stderr)]);
    const [{ code }, output] = await raceAbort(result, signal);
    return { code, output };
  } finally {
    await killProcess(process);
  }
}
