import { UserError } from "../../system/errors.ts";
import type { LiveIsolate, Vm } from "../../vm/vm.ts";
import type { DebugClient } from "../client.ts";
import type { VariableContainer } from "../values/variable-node.ts";
import { HandleTable } from "./handles.ts";
import { Thread, type FrameHandle } from "./thread.ts";

/** The threads of the current VM, with the frame and variable handles issued to the client. */
export class ThreadRegistry {
  readonly frames = new HandleTable<FrameHandle>("frameId");
  readonly containers = new HandleTable<VariableContainer>("variablesReference");
  private readonly byIsolateId = new Map<string, Thread>();
  private lastId = 0;

  constructor(private readonly client: DebugClient) {}

  get all(): Thread[] {
    return [...this.byIsolateId.values()];
  }

  get main(): Thread {
    const [thread] = this.byIsolateId.values();
    if (!thread) throw new UserError("The program is not running, or has no VM service in this mode.");
    return thread;
  }

  get(threadId: number): Thread {
    const thread = this.all.find(({ id }) => id === threadId);
    if (!thread) throw new UserError(`threadId ${threadId} is invalid: no isolate has that id.`);
    return thread;
  }

  /** Without `frameId`, returns a frameless handle for the main thread. */
  getFrame(frameId: number | undefined): FrameHandle {
    return frameId === undefined ? { thread: this.main } : this.frames.get(frameId);
  }

  findByIsolateId(isolateId: string): Thread | undefined {
    return this.byIsolateId.get(isolateId);
  }

  add(isolate: LiveIsolate, vm: Vm): Thread {
    const existing = this.byIsolateId.get(isolate.id);
    if (existing) return existing;
    // After a restart, the main isolate has threadId 1 again.
    if (this.byIsolateId.size === 0) this.lastId = 0;
    const thread = new Thread(++this.lastId, isolate, vm, (resumed) => this.releaseHandles(resumed));
    this.byIsolateId.set(isolate.id, thread);
    this.client.sendEvent("thread", { reason: "started", threadId: thread.id });
    return thread;
  }

  remove(thread: Thread): void {
    if (!this.byIsolateId.delete(thread.isolate.id)) return;
    this.sendContinued(thread);
    this.releaseHandles(thread);
    this.client.sendEvent("thread", { reason: "exited", threadId: thread.id });
  }

  /** Notifies the client that a stopped thread has resumed without its request. */
  sendContinued({ id, stopEvent }: Thread): void {
    if (stopEvent) this.client.sendEvent("continued", { threadId: id, allThreadsContinued: false });
  }

  private releaseHandles(thread: Thread): void {
    this.frames.releaseHandles(thread);
    this.containers.releaseHandles(thread);
  }
}
