import { join } from "node:path";
import type { Sdk } from "../../sdk/sdk.ts";
import { UserError } from "../../system/errors.ts";
import {
  describeExit,
  killProcess,
  readStream,
  type OwnedProcess,
  type Spawner,
} from "../../system/processes.ts";
import { createTempDirectory, removeTempPath } from "../../system/temp-directory.ts";
import { waitForSettlement, raceAbort } from "../../system/promises.ts";
import { loadWebSocket } from "../../vm/service.ts";
import { waitForServiceInfo } from "../../vm/service-info.ts";
import { Vm, type LiveIsolate } from "../../vm/vm.ts";
import { createReloadGuard } from "./reload-guard.ts";
import { createKernelAlias } from "./script-path.ts";

const EXIT_TIMEOUT_MS = 2000;

export interface VmLaunch {
  sdk: Sdk;
  entry: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  vmFlags: string[];
  spawn: Spawner;
}

/** A VM whose main isolate is paused before its first line. */
export interface BootedVm {
  process: OwnedProcess;
  vm: Vm;
  main: LiveIsolate;
  /** Writes the files that the VM reads at each reload, if they have been deleted. */
  restoreFiles(): void;
}

/** `kernel` is a kernel file, or `entry` itself. Aborting `signal` ends the VM only while it is still booting. */
export async function bootVm(launch: VmLaunch, kernel: string, signal: AbortSignal): Promise<BootedVm> {
  const { sdk, entry, args, cwd, env, vmFlags } = launch;
  const tempDirectory = createTempDirectory("vm");
  const serviceInfoPath = join(tempDirectory, "service.json");
  const isFromSource = kernel === entry;
  const guard =
    !isFromSource && sdk.capabilities.reloadGuard ? await createReloadGuard(tempDirectory) : undefined;
  const process = launch.spawn({
    executable: sdk.vm,
    cwd,
    env,
    args: [
      // Platform.executable and resolvedExecutable, as `dart run` sets them.
      `--resolved_executable_name=${sdk.dart}`,
      `--executable_name=${sdk.dart}`,
      "--enable-vm-service=0/127.0.0.1",
      "--no-dds",
      "-DSILENT_VM_SERVICE=true",
      `--write-service-info=${serviceInfoPath}`,
      "--pause-isolates-on-start",
      ...(guard?.flags ?? []),
      ...vmFlags,
      !isFromSource && sdk.capabilities.kernelAlias
        ? createKernelAlias(kernel, entry, tempDirectory)
        : kernel,
      ...args,
    ],
  });
  // Node discards the output of a process that exits, unless a listener is attached.
  const retainOutput = (): void => undefined;
  process.stderr?.on("readable", retainOutput);
  const exit = new AbortController();
  const handleExit = (cause: unknown): void => {
    exit.abort(cause);
    removeTempPath(tempDirectory);
  };
  process.exited.then(handleExit, handleExit);
  const bootSignal = AbortSignal.any([signal, exit.signal]);
  try {
    const [uri] = await Promise.all([waitForServiceInfo(serviceInfoPath, bootSignal), loadWebSocket()]);
    const vm = await raceAbort(Vm.connect(uri), bootSignal);
    const paused = vm.waitUntil(() => (vm.mainIsolate?.pause ? vm.mainIsolate : undefined));
    return {
      process,
      vm,
      main: await raceAbort(paused, bootSignal),
      restoreFiles: () => guard?.writeInfoFile(),
    };
  } catch (error) {
    // A VM that exits closes its connection first, and its stderr is the better message.
    if (signal.aborted || !(await waitForSettlement(process.exited, EXIT_TIMEOUT_MS))) {
      await killProcess(process);
      throw error;
    }
    const [exitStatus, stderr] = await Promise.all([process.exited, readStream(process.stderr)]);
    throw new UserError(`The Dart VM did not start (${describeExit(exitStatus)}). ${stderr}`.trim());
  } finally {
    process.stderr?.off("readable", retainOutput);
  }
}
