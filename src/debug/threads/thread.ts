import { UserError } from "../../system/errors.ts";
import type { Frame, FunctionRef, Isolate, LibraryRef, ScriptRef, Stack, VmEvent } from "../../vm/objects.ts";
import type { VmMethods } from "../../vm/protocol.ts";
import type { LiveIsolate, Vm } from "../../vm/vm.ts";
import { enforceTimeout, ObjectInspector, type IsolateParams } from "../values/inspector.ts";

const MIN_FRAME_COUNT = 64;

/** A step that the user requested. It may take several VM steps. */
export interface StepState {
  kind: "Over" | "Into" | "Out" | "Restart";
  startFrame: Frame | undefined;
  depth: number;
  /** The token positions visited on the line. Undefined when stepping by expression. */
  visitedTokens?: Set<number>;
  isAwaiting?: boolean;
  isFrameRestart?: boolean;
  /** A breakpoint that did not stop has canceled the VM step, so the thread is stepping out to `depth`. */
  isReturning?: boolean;
}

export interface FrameHandle {
  thread: Thread;
  /** Undefined for an idle isolate. */
  frame?: Frame;
  /** Undefined if `frame` is not on the synchronous call stack, such as an async caller. */
  index?: number;
}

/** The debugger's state for one isolate. */
export class Thread {
  readonly inspector: ObjectInspector;
  /** The pause that was reported to the client. */
  stopEvent: VmEvent | undefined;
  step: StepState | undefined;
  /** The user's pending pause request. The VM ignores one while paused for a condition or a step. */
  pauseRequest: Promise<unknown> | undefined;
  private stackCache: { limit: number; stack: Promise<Stack> } | undefined;

  constructor(
    readonly id: number,
    readonly isolate: LiveIsolate,
    readonly vm: Vm,
    private readonly releaseHandles: (thread: Thread) => void,
  ) {
    this.inspector = new ObjectInspector(vm.service, isolate.id);
  }

  get label(): string {
    return `threadId ${this.id} (${this.isolate.name})`;
  }

  /** Use `inspector.call` instead if the result has object ids that must stay valid. */
  call<M extends keyof VmMethods>(method: M, params: IsolateParams<M>): Promise<VmMethods[M]["result"]> {
    return this.vm.service.call(method, { ...params, isolateId: this.isolate.id });
  }

  async getIsolate(): Promise<Isolate> {
    return this.assertAlive(await this.call("getIsolate", {}));
  }

  async listScripts(): Promise<ScriptRef[]> {
    const result = await enforceTimeout(this.call("getScripts", {}), "getScripts");
    return "scripts" in result ? result.scripts : [];
  }

  /** Returns at least `frameCount` frames, if the stack is that deep. */
  getStack(frameCount = MIN_FRAME_COUNT): Promise<Stack> {
    if (!this.stackCache || this.stackCache.limit < frameCount) {
      const limit = Math.max(frameCount, MIN_FRAME_COUNT);
      const stack = this.inspector.call("getStack", { limit: limit === Infinity ? undefined : limit });
      this.stackCache = { limit, stack: stack.then((result) => this.assertAlive(result)) };
    }
    return this.stackCache.stack;
  }

  clearStackCache(): void {
    this.stackCache = undefined;
  }

  /** The objects inspected during the pause become eligible for garbage collection. */
  clearPauseState(): void {
    this.inspector.releaseObjects();
    this.stopEvent = this.stackCache = undefined;
    this.releaseHandles(this);
  }

  async resume(params: IsolateParams<"resume"> = {}): Promise<void> {
    const response = params.step ? this.call("resume", params) : this.vm.resumeIsolate(this.isolate.id);
    // The VM may reject a rewind, in which case the isolate stays paused.
    if (params.step !== "Rewind") this.clearPauseState();
    await response;
  }

  private assertAlive<T extends { type: string }>(result: T): Exclude<T, { type: "Sentinel" }> {
    if (result.type === "Sentinel") throw new UserError(`The isolate of ${this.label} has exited.`);
    return result as Exclude<T, { type: "Sentinel" }>;
  }
}

export function getOwnerLibrary(owner: FunctionRef["owner"]): LibraryRef {
  if (owner.type === "@Function") return getOwnerLibrary(owner.owner);
  return owner.type === "@Class" ? owner.library : owner;
}

export function getFrameName({ code, function: callee }: Frame): string {
  return (code?.name ?? callee?.name ?? "<unknown>").replace(/^\[\w+\] /, "");
}
