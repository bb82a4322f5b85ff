import { UserError } from "../system/errors.ts";
import { waitForSettlement } from "../system/promises.ts";
import { VmUndoLog } from "../vm/undo-log.ts";
import type { Vm } from "../vm/vm.ts";

/** A blocked isolate does not respond, and executes our last calls when it unblocks. */
const DETACH_TIMEOUT_MS = 1500;

/** A VM that another process started. */
export interface AttachedVm {
  vm: Vm;
  mainIsolateId: string;
  /** The URI of the library that has `main`. */
  rootUri: string;
  undoLog: VmUndoLog;
}

/** Leaves the program running without our breakpoints. `cleanUp` is more work that needs the connection. */
export async function detachVm({ undoLog }: AttachedVm, cleanUp?: () => Promise<unknown>): Promise<void> {
  await waitForSettlement(Promise.allSettled([undoLog.undoChanges(), cleanUp?.()]), DETACH_TIMEOUT_MS);
}

/** For a VM in which no other client resumes new isolates. */
export async function stopPausingNewIsolates({ service }: Vm): Promise<void> {
  await service.call("setFlag", { name: "pause_isolates_on_start", value: "false" });
}

/** Queries the state whose events were sent before we connected. */
export async function inspectVm(vm: Vm): Promise<AttachedVm> {
  const pauseModes = new Map<string, string>();
  const undoLog = new VmUndoLog(vm, pauseModes);
  const { id: mainIsolateId } = await vm.waitUntil(() => vm.mainIsolate);
  const fetchRootUri = async (isolateId: string): Promise<string | undefined> => {
    const isolate = await vm.service.call("getIsolate", { isolateId });
    if (isolate.type === "Sentinel") return undefined;
    for (const name of isolate.extensionRPCs ?? []) vm.isolates.get(isolateId)?.extensions.add(name);
    pauseModes.set(isolateId, isolate.exceptionPauseMode);
    return isolate.runnable ? isolate.rootLib?.uri : undefined;
  };
  // Only the main isolate is awaited, since a worker can block in a native call indefinitely.
  for (const id of vm.isolates.keys()) if (id !== mainIsolateId) fetchRootUri(id).catch(() => undefined);
  for (;;) {
    let hasEvent = false;
    vm.service.once("event", () => (hasEvent = true));
    const rootUri = await fetchRootUri(mainIsolateId);
    if (rootUri) return { vm, mainIsolateId, rootUri, undoLog };
    if (!vm.isolates.has(mainIsolateId))
      throw new UserError("Cannot attach: the program has ended. Start it again.");
    // The VM writes its address before it has compiled the program.
    await vm.waitUntil(() => hasEvent || undefined);
  }
}
