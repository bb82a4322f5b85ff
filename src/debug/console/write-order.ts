import { setImmediate } from "node:timers/promises";
import { logRejection } from "../../system/log.ts";
import { waitForSettlement } from "../../system/promises.ts";
import type { VmService } from "../../vm/service.ts";

const STREAM_IDS = ["Stdout", "Stderr"] as const;
/** Above this many characters in one burst, the VM would take too long to send its write events. */
const MAX_BURST_LENGTH = 8000;
const BURST_IDLE_TIMEOUT_MS = 100;
const MAX_WRITE_COUNT = 2000;
const BARRIER_TIMEOUT_MS = 2000;
const MAX_BARRIER_COUNT = 50;

export type OutputPipe = "stdout" | "stderr";

export interface PipeWrite {
  pipe: OutputPipe;
  text: string;
}

/**
 * Two pipes do not preserve the relative order of writes. When both have pending text, the VM's write
 * events determine the order. The text itself always comes from the pipes, so none can be lost.
 */
export class WriteSequencer {
  private pendingText = new Map<OutputPipe, string>();
  private pendingFlush: Promise<void> | undefined;
  private service: VmService | undefined;
  private writes: PipeWrite[] = [];
  private isSubscribed = false;
  private burstLength = 0;
  private chunkCount = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly printText: (text: string, pipe: OutputPipe) => void) {}

  /** Until this is called, text is printed in arrival order. */
  attachService(service: VmService): void {
    this.service = service;
    this.isSubscribed = false;
    this.setSubscribed(true);
    service.on("event", ({ bytes }, streamId) => {
      if (bytes === undefined || !this.isSubscribed) return;
      const pipe = streamId === "Stderr" ? "stderr" : "stdout";
      this.writes.push({ pipe, text: Buffer.from(bytes, "base64").toString() });
      if (this.writes.length > MAX_WRITE_COUNT) this.writes.splice(0, MAX_WRITE_COUNT / 2);
    });
  }

  add(text: string, pipe: OutputPipe): void {
    if (!this.service) {
      this.printText(text, pipe);
      return;
    }
    this.pendingText.set(pipe, (this.pendingText.get(pipe) ?? "") + text);
    this.chunkCount++;
    this.pendingFlush ??= this.flushText();
    if ((this.burstLength += text.length) > MAX_BURST_LENGTH) this.setSubscribed(false);
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      this.burstLength = 0;
      this.setSubscribed(true);
    }, BURST_IDLE_TIMEOUT_MS).unref();
  }

  async waitForFlush(): Promise<void> {
    // Text written before a pause may still be unread in a pipe.
    await pollPipes();
    await this.pendingFlush;
  }

  private async flushText(): Promise<void> {
    await pollPipes();
    // A response is a barrier: it follows the events of all earlier writes. Newer chunks need another one.
    for (
      let syncedCount = 0, index = 0;
      syncedCount !== this.chunkCount && index < MAX_BARRIER_COUNT;
      index++
    ) {
      if (this.pendingText.size < 2 || !this.isSubscribed || !this.service) break;
      syncedCount = this.chunkCount;
      await waitForSettlement(this.service.callUntyped("getVersion", {}), BARRIER_TIMEOUT_MS);
      await pollPipes();
    }
    const ordered = interleaveWrites(this.pendingText, this.pendingText.size > 1 ? this.writes : []);
    this.pendingText = new Map();
    this.pendingFlush = undefined;
    this.writes = [];
    for (const { text, pipe } of ordered) this.printText(text, pipe);
  }

  private setSubscribed(isSubscribed: boolean): void {
    if (!this.service || isSubscribed === this.isSubscribed) return;
    this.isSubscribed = isSubscribed;
    logRejection(
      "output",
      this.service[isSubscribed ? "subscribeStreams" : "unsubscribeStreams"](...STREAM_IDS),
    );
  }
}

/** Yields for a full event loop iteration, so that every readable pipe is read. */
async function pollPipes(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

/** Leading `writes` may be of text already printed, and the end of `pending` may have no write yet. */
export function interleaveWrites(pending: ReadonlyMap<OutputPipe, string>, writes: PipeWrite[]): PipeWrite[] {
  const unprinted = new Set<PipeWrite>();
  const remainders: PipeWrite[] = [];
  for (const [pipe, text] of pending) {
    const pipeWrites = writes.filter((write) => write.pipe === pipe);
    let prefix = pipeWrites.map((write) => write.text).join("");
    while (!text.startsWith(prefix)) prefix = prefix.slice(pipeWrites.shift()?.text.length);
    for (const write of pipeWrites) unprinted.add(write);
    remainders.push({ pipe, text: text.slice(prefix.length) });
  }
  const merged: PipeWrite[] = [];
  for (const { pipe, text } of [...writes.filter((write) => unprinted.has(write)), ...remainders]) {
    const last = merged.at(-1);
    if (last?.pipe === pipe) last.text += text;
    else if (text) merged.push({ pipe, text });
  }
  return merged;
}
