import { UserError } from "../../system/errors.ts";
import type { FrameHandle, Thread } from "./thread.ts";

/** Assigns numeric ids that are valid until the item's thread resumes. An id is never reused. */
export class HandleTable<T extends FrameHandle> {
  private readonly items = new Map<number, T>();
  private lastId = 0;

  constructor(private readonly parameterName: string) {}

  add(item: T): number {
    this.items.set(++this.lastId, item);
    return this.lastId;
  }

  get(id: number): T {
    const item = this.items.get(id);
    if (!item) throw new UserError(`${this.parameterName} ${id} is invalid: the isolate has resumed.`);
    return item;
  }

  releaseHandles(thread: Thread): void {
    for (const [id, item] of this.items) if (item.thread === thread) this.items.delete(id);
  }
}
