import type { Build } from "../../compiler/build.ts";
import { getErrorMessage } from "../../system/errors.ts";
import { appendLog } from "../../system/log.ts";
import { spawnProcess } from "../../system/processes.ts";
import type { DartFlags } from "../dart-flags.ts";
import type { TargetHost } from "../target.ts";
import { bootVm, type BootedVm, type VmLaunch } from "./boot-vm.ts";
import { needsScriptPathOverride } from "./script-path.ts";
import type { Standby, VmFactory } from "./standby.ts";

/** Starts the VMs of a `LocalTarget`. */
export interface VmProvider {
  /** Boots or updates the next VM in the background. */
  prepareStandby?(build: Build, standby: Standby): void;
  /** Returns a VM that has loaded the accepted version of `build`, and has run none of it. */
  acquireVm(build: Build, standby: Standby, signal: AbortSignal): Promise<BootedVm>;
}

export function createSdkVmProvider(host: TargetHost, flags: DartFlags): VmProvider {
  const { standbyVm, kernelAlias } = host.sdk.capabilities;
  // Two VMs cannot both listen on a service port that the user has chosen.
  const hasFixedPort = flags.vm.some((flag) => /^--(observe|enable-vm-service)/.test(flag));
  const createVmFactory = ({ spec }: Build): VmFactory => {
    // With an aliased kernel the VM finds the config itself, and leaves Platform.packageConfig null.
    const configPath = kernelAlias ? flags.packageConfig : spec.packages.configPath;
    return (kernel, signal) => bootVm(createVmLaunch(host, flags, configPath), kernel, signal);
  };
  const acquireStandby = async (build: Build, standby: Standby): Promise<BootedVm> => {
    if (!build.chain.isBootable) await build.compileBaseKernel();
    try {
      return await standby.acquireVm(build.chain, createVmFactory(build));
    } catch (error) {
      appendLog("standby", getErrorMessage(error));
      build.chain.invalidate();
      await build.compileBaseKernel();
      return standby.acquireVm(build.chain, createVmFactory(build));
    }
  };
  return {
    prepareStandby(build, standby) {
      if (standbyVm && !hasFixedPort) standby.prepareVm(build.chain, createVmFactory(build));
    },
    async acquireVm(build, standby, signal) {
      if (hasFixedPort) await host.endRun();
      if (standbyVm) return configureVm(host, await acquireStandby(build, standby));
      // Only a kernel carries the native assets of build hooks.
      if (build.spec.flags.some((flag) => flag.startsWith("--native-assets=")))
        return configureVm(host, await createVmFactory(build)(await build.compileBaseKernel(), signal));
      const launch = createVmLaunch(host, flags, flags.packageConfig);
      return configureVm(host, await bootVm(launch, launch.entry, signal));
    },
  };
}

export function createVmLaunch(host: TargetHost, flags: DartFlags, configPath: string | undefined): VmLaunch {
  const { sdk, options, spawn = spawnProcess } = host;
  const vmFlags = [...(configPath ? [`--packages=${configPath}`] : []), ...flags.vm];
  return { ...options, sdk, entry: options.program, vmFlags, spawn };
}

/** Later isolates pause at their start only if they need preparation. The call also proves that the VM is alive. */
export async function configureVm(host: TargetHost, booted: BootedVm): Promise<BootedVm> {
  const value = String(host.debugger !== undefined || needsScriptPathOverride(host.sdk));
  await booted.vm.service.call("setFlag", { name: "pause_isolates_on_start", value });
  return booted;
}
