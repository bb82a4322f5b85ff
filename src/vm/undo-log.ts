import * as v from "valibot";
import type { LiveIsolate, Vm } from "./vm.ts";

const IsolateParamsSchema = v.object({ isolateId: v.string() });
const NonDebuggableParams = v.object({ libraryId: v.string(), isDebuggable: v.literal(false) });
const CreatedObject = v.object({ id: v.string() });

type UndoCall = [method: string, params: object];

/** Records the changes that this client, and no other, makes to a VM that keeps running after a detach. */
export class VmUndoLog {
  private readonly undoCallsByIsolate = new WeakMap<LiveIsolate, Map<unknown, UndoCall>>();
  /** By isolate group, because the setting persists after the isolate that changed it has exited. */
  private readonly nonDebuggableLibraries = new Map<string, Set<string>>();
  private readonly vm: Vm;

  /** `pauseModes` has each isolate's exception pause mode before the attach. */
  constructor(vm: Vm, pauseModes: ReadonlyMap<string, string>) {
    this.vm = vm;
    vm.service.on("response", (method, params, result) => {
      const isolate = v.is(IsolateParamsSchema, params) && vm.isolates.get(params.isolateId);
      if (!isolate) return;
      const undoCalls = this.undoCallsByIsolate.get(isolate) ?? new Map<unknown, UndoCall>();
      this.undoCallsByIsolate.set(isolate, undoCalls);
      if (method.startsWith("addBreakpoint") && v.is(CreatedObject, result)) {
        undoCalls.set(result.id, ["removeBreakpoint", { breakpointId: result.id }]);
      } else if (method === "removeBreakpoint" && "breakpointId" in params) {
        undoCalls.delete(params.breakpointId);
      } else if (method === "createIdZone" && v.is(CreatedObject, result)) {
        undoCalls.set(result.id, ["deleteIdZone", { idZoneId: result.id }]);
      } else if (method === "deleteIdZone" && "idZoneId" in params) {
        undoCalls.delete(params.idZoneId);
      } else if (method === "setIsolatePauseMode") {
        undoCalls.set(method, [method, { exceptionPauseMode: pauseModes.get(isolate.id) ?? "None" }]);
      } else if (method === "setLibraryDebuggable" && v.is(NonDebuggableParams, params)) {
        const libraryIds = this.nonDebuggableLibraries.get(isolate.isolateGroupId) ?? new Set();
        this.nonDebuggableLibraries.set(isolate.isolateGroupId, libraryIds.add(params.libraryId));
      }
    });
  }

  /** Reverts the changes and resumes all isolates. Errors are ignored: an isolate may exit concurrently. */
  async undoChanges(): Promise<void> {
    const { service, isolates } = this.vm;
    const calls: Promise<unknown>[] = [];
    for (const isolate of isolates.values()) {
      const { id: isolateId, isolateGroupId } = isolate;
      for (const [method, params] of this.undoCallsByIsolate.get(isolate)?.values() ?? [])
        calls.push(service.callUntyped(method, { ...params, isolateId }));
      // Otherwise the next debugger could not set breakpoints in these libraries.
      for (const libraryId of this.nonDebuggableLibraries.get(isolateGroupId) ?? [])
        calls.push(service.call("setLibraryDebuggable", { isolateId, libraryId, isDebuggable: true }));
      this.nonDebuggableLibraries.delete(isolateGroupId);
    }
    await Promise.allSettled(calls);
    const paused = [...isolates.values()].filter(({ pause }) => pause && pause.kind !== "PauseExit");
    await Promise.allSettled(paused.map(({ id }) => this.vm.resumeIsolate(id)));
  }
}
