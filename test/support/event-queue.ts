import { waitForSettlement } from "../../src/system/promises.ts";

/** Expires before the runner's timeout, so that a failure names the predicate that it was waiting for. */
const getTimeoutMs = () => Number(process.env.HOTDART_TEST_TIMEOUT_MS ?? 60_000);

/** Records every item, and lets a test wait for the next one. */
export class EventQueue<T> {
  readonly items: T[] = [];
  private readIndex = 0;
  private itemAdded = Promise.withResolvers<void>();

  add(item: T) {
    this.items.push(item);
    this.itemAdded.resolve();
    this.itemAdded = Promise.withResolvers<void>();
  }

  /** Returns the next item that satisfies `predicate`, and skips the items before it. */
  async waitForNext(predicate: (item: T) => unknown = () => true): Promise<T> {
    for (;;) {
      while (this.readIndex < this.items.length) {
        const item = this.items[this.readIndex++] as T;
        if (predicate(item)) return item;
      }
      if (!(await waitForSettlement(this.itemAdded.promise, getTimeoutMs()))) {
        throw new Error(
          `No item matched ${String(predicate)} within ${getTimeoutMs()} ms. The last items were: ${JSON.stringify(this.items.slice(-20))}`,
        );
      }
    }
  }
}

/** Splits chunks of text into lines. */
export class LineQueue extends EventQueue<string> {
  private partialLine = "";

  write(chunk: string) {
    const lines = (this.partialLine + chunk).split(/\r?\n/);
    this.partialLine = lines.pop() ?? "";
    for (const line of lines) this.add(line);
  }

  waitForLine(pattern: RegExp) {
    return this.waitForNext(
      Object.assign((line: string) => pattern.test(line), { toString: () => String(pattern) }),
    );
  }
}
