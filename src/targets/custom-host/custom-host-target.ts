import { basename } from "node:path";
import type { Build } from "../../compiler/build.ts";
import { getErrorMessage, UserError } from "../../system/errors.ts";
import { runTool, type ProcessCommand, type Spawner } from "../../system/processes.ts";
import { splitDartFlags } from "../dart-flags.ts";
import { bootVm, type BootedVm } from "../local/boot-vm.ts";
import { LocalTarget } from "../local/local-target.ts";
import { configureVm, createVmLaunch } from "../local/vm-provider.ts";
import { describeSdkMismatch } from "../sdk-mismatch.ts";
import type { TargetFactory, TargetHost } from "../target.ts";

const VERSION_TIMEOUT_MS = 2000;
const SERVICE_FLAG = /^--(enable-vm-service|no-dds|write-service-info|pause-isolates-on-start)/;
const REVISION_ERROR = /Invalid (kernel binary format version|SDK hash)/;

/** Runs the program in the user's `customTool`, which embeds a VM. docs/attach.md has its contract. */
export const createTarget: TargetFactory = (host) => {
  const { customTool: executable = "", toolArgs, args, cwd, env, mode } = host.options;
  if (mode !== "jit")
    throw new UserError(`"mode" is "${mode}", but "customTool" runs a kernel. Set it to "jit".`);
  const flags = splitDartFlags({ ...host.options, toolArgs: [] });

  // A custom host may open a window, or read the program before it pauses. So it boots once, from a full kernel.
  const acquireVm = async (build: Build, _standby: unknown, signal: AbortSignal): Promise<BootedVm> => {
    await host.endRun();
    const kernelPath = await build.compileBaseKernel();
    const launch = createVmLaunch(host, flags, build.spec.packages.configPath);
    // The other flags of `bootVm` are specific to `dartvm`.
    const spawn: Spawner = (command) => {
      const vmFlags = [...command.args.filter((flag) => SERVICE_FLAG.test(flag)), ...launch.vmFlags];
      return launch.spawn({ ...command, executable, args: [...toolArgs, ...vmFlags, kernelPath, ...args] });
    };
    try {
      return await configureVm(
        host,
        await bootVm({ ...launch, vmFlags: [], args: [], spawn }, kernelPath, signal),
      );
    } catch (error) {
      signal.throwIfAborted();
      throw await explainBootError(host, { executable, args: [...toolArgs, "--version"], cwd, env }, error);
    }
  };
  return new LocalTarget(host, flags, { acquireVm });
};

/** The host's own message may have gone directly to a terminal, so its version is queried. */
async function explainBootError(
  { sdk }: TargetHost,
  query: ProcessCommand,
  error: unknown,
): Promise<unknown> {
  const name = basename(query.executable);
  const { output = "" } =
    (await runTool(query, AbortSignal.timeout(VERSION_TIMEOUT_MS)).catch(() => undefined)) ?? {};
  const mismatch = describeSdkMismatch(sdk, /Dart SDK version: (.*)/.exec(output)?.[1] ?? "", name);
  if (mismatch) return new UserError(mismatch);
  if (!REVISION_ERROR.test(getErrorMessage(error))) return error;
  return new UserError(
    `${name} was built from another revision of Dart than the SDK in ${sdk.root}, which is ${sdk.version} ` +
      `(revision ${sdk.revision}). Set hotdart.sdkPath or DART_SDK to the SDK that it was built from. ${getErrorMessage(error)}`,
  );
}
