import type { TextDocument } from "vscode";

/** A failed save fires no event, so pending saves older than this are discarded. */
const SAVE_TIMEOUT_MS = 2000;

/** A group of concurrent saves, such as those of Save All. */
export class SaveBatch {
  private readonly pending = new Set<TextDocument>();
  private completion = Promise.withResolvers<void>();
  private lastSaveTimeMs = 0;

  get size(): number {
    return this.pending.size;
  }

  /** Resolves when the save of `document` and all concurrent saves have finished. */
  beginSave(document: TextDocument): Promise<void> {
    if (performance.now() - this.lastSaveTimeMs > SAVE_TIMEOUT_MS) this.pending.clear();
    if (this.pending.size === 0) this.completion = Promise.withResolvers<void>();
    this.lastSaveTimeMs = performance.now();
    this.pending.add(document);
    return this.completion.promise;
  }

  finishSave(document: TextDocument): void {
    this.pending.delete(document);
    if (this.pending.size === 0) this.completion.resolve();
  }
}
