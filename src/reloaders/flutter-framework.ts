import type { Problem } from "../compiler/diagnostics.ts";
import { getErrorMessage } from "../system/errors.ts";
import { logRejection } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";

const REASSEMBLE_METHOD = "ext.flutter.reassemble";
/** A rebuild that takes longer continues after the report. */
const REASSEMBLE_TIMEOUT_MS = 2000;

export function listFlutterIsolates(vm: Vm): LiveIsolate[] {
  return [...vm.isolates.values()].filter(({ extensions }) => extensions.has(REASSEMBLE_METHOD));
}

/** Makes the framework rebuild its widgets, so that the reloaded code is displayed. */
export async function reassembleWidgets(vm: Vm): Promise<Problem[]> {
  const problems: Problem[] = [];
  const rebuilds = listFlutterIsolates(vm).map(async ({ id: isolateId }) => {
    const response = vm.service.callUntyped(REASSEMBLE_METHOD, { isolateId }).catch((error: unknown) => {
      problems.push({ message: `The widgets were not rebuilt: ${getErrorMessage(error)}` });
    });
    let isFinished = false;
    // An isolate that is paused, or hits a breakpoint during the rebuild, responds only after it resumes.
    const paused = vm.waitUntil(() => {
      const pause = vm.isolates.get(isolateId)?.pause;
      return isFinished || (pause && pause.kind !== "PausePostRequest") || undefined;
    });
    await Promise.race([response, paused.catch(() => response)]);
    isFinished = true;
  });
  await waitForSettlement(Promise.all(rebuilds), REASSEMBLE_TIMEOUT_MS);
  return problems;
}

/** The framework sends its errors as events, and does not print them. */
export function forwardFlutterErrors(vm: Vm, printError: (text: string) => void): void {
  vm.service.on("event", ({ extensionKind, extensionData }) => {
    if (extensionKind !== "Flutter.Error") return;
    printError(`${String(extensionData?.renderedErrorText ?? extensionData?.description)}\n`);
  });
  logRejection("flutter", vm.service.subscribeStreams("Extension"));
}
