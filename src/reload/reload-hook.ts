import { randomUUID } from "node:crypto";
import type { Task } from "../reloaders/task.ts";
import { getErrorMessage } from "../system/errors.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { VmEvent } from "../vm/objects.ts";
import type { Vm } from "../vm/vm.ts";
import type { Problem } from "./report.ts";

const HOOK_TIMEOUT_MS = 2000;

/**
 * Evaluates the user's `afterReload` expression, and returns its failure as a problem.
 * It runs as a separate event, so that it never interrupts the program's code. A future is awaited.
 */
export async function runReloadHook(vm: Vm, expression: string | undefined, task: Task): Promise<Problem[]> {
  if (!expression) return [];
  const eventKind = `hotdart.afterReload.${randomUUID()}`;
  const { promise: result, resolve } = Promise.withResolvers<unknown>();
  const handleEvent = ({ extensionKind, extensionData }: VmEvent): void => {
    if (extensionKind === eventKind) resolve(extensionData?.error);
  };
  vm.service.on("event", handleEvent);
  using _listener = { [Symbol.dispose]: () => vm.service.off("event", handleEvent) };
  scheduleExpression(vm, expression, eventKind).then(
    // In a paused program, it runs when the debugger resumes.
    () => vm.mainIsolate?.pause && resolve(undefined),
    (error: unknown) => resolve(getErrorMessage(error)),
  );
  if (!(await task.stopwatch.timePhase("afterReload", () => waitForSettlement(result, HOOK_TIMEOUT_MS))))
    return [{ message: `afterReload (${expression}) has not finished after ${HOOK_TIMEOUT_MS} ms.` }];
  const error = await result;
  return typeof error === "string" ? [{ message: `afterReload (${expression}) failed: ${error}` }] : [];
}

async function scheduleExpression(
  { service, mainIsolate }: Vm,
  hook: string,
  eventKind: string,
): Promise<void> {
  const isolateId = mainIsolate?.id ?? "";
  const [isolate] = await Promise.all([
    service.call("getIsolate", { isolateId }),
    service.subscribeStreams("Extension"),
  ]);
  if (isolate.type === "Sentinel") throw new Error("the main isolate has ended.");
  const evaluateToId = async (
    targetId = "",
    expression: string,
    scope?: Record<string, string>,
  ): Promise<string> => {
    const value = await service.call("evaluate", { isolateId, targetId, expression, scope });
    if (value.type === "@Instance") return value.id;
    throw new Error(value.type === "Sentinel" ? value.valueAsString : value.message);
  };
  const callback = await evaluateToId(isolate.rootLib?.id, `() async => ${hook.trim().replace(/;$/, "")}`);
  const formatPost = (data: string): string => `postEvent("${eventKind}", {${data}})`;
  await evaluateToId(
    isolate.libraries.find(({ uri }) => uri === "dart:developer")?.id,
    `Future(() => (callback as Function)()).then((_) => ${formatPost("")}, onError: (e) => ${formatPost('"error": "$e"')})`,
    { callback },
  );
}
