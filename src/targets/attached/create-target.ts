import { UserError } from "../../system/errors.ts";
import { raceAbort } from "../../system/promises.ts";
import { inspectVm } from "../attached-vm.ts";
import { connectToVm } from "../connect-vm.ts";
import { splitDartFlags } from "../dart-flags.ts";
import { FlutterTarget } from "../flutter/flutter-target.ts";
import { isFlutterProject } from "../flutter/project.ts";
import type { TargetFactory } from "../target.ts";
import { AttachedTarget } from "./attached-target.ts";
import { locateProgram } from "./locate-program.ts";

/** Connects, and selects the compiler for that VM: the tool that started it, the flutter tool, or ours. */
export const createTarget: TargetFactory = async (host, task) => {
  const { options } = host;
  const hasAddress = Boolean(options.vmServiceUri) || Boolean(options.vmServiceInfoFile);
  if (!hasAddress && isFlutterProject(options.program || options.cwd)) return new FlutterTarget(host);

  const vm = await task.stopwatch.timePhase("connect", () => connectToVm(options, task));
  try {
    const attached = await raceAbort(task.waitForVm(inspectVm(vm)), task.signal);
    const { rootUri } = attached;
    const { entry, packages } = locateProgram(rootUri, options, splitDartFlags(options).packageConfig);
    if (vm.serviceMethods.has("reloadSources")) return new AttachedTarget(host, attached, packages);
    if (isFlutterProject(entry ?? options.cwd)) {
      vm.service.close();
      return new FlutterTarget(host, vm.service.uri);
    }
    if (!entry) {
      throw new UserError(
        `The VM runs ${rootUri}, and there is no copy of it in ${options.localRoot ?? options.cwd}. ` +
          'Attach from its project directory, or set "program" to that file.',
      );
    }
    if (packages.resolveUri(rootUri) !== entry) {
      throw new UserError(
        `The VM runs ${rootUri}, not ${entry}. Correct "program" or "remoteRoot", or omit them.`,
      );
    }
    return new AttachedTarget(host, attached, packages, entry);
  } catch (error) {
    vm.service.close();
    throw error;
  }
};
