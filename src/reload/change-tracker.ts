import { setTimeout as delay } from "node:timers/promises";
import type { UserError } from "../system/errors.ts";
import type { FileCache, FileSnapshot } from "../system/file-cache.ts";
import { FileWatcher } from "../system/file-watcher.ts";
import { waitForSettlement } from "../system/promises.ts";

/** Writes that are closer together than this are one burst. */
const DEBOUNCE_MS = 30;
/** How long an empty or missing file is given to be rewritten. */
const REWRITE_TIMEOUT_MS = 100;
const BURST_TIMEOUT_MS = 2000;
/** Watch events can be lost, so the files are also polled. */
const MIN_POLL_INTERVAL_MS = 500;
/** The interval is at least this multiple of a poll's duration, which limits polling to 1% of a CPU. */
const POLL_INTERVAL_FACTOR = 100;
const MAX_POLL_INTERVAL_MS = 5000;

export interface FileChange {
  path: string;
  /** Undefined for a deleted file. */
  text: string | undefined;
}

interface ChangeTrackerHost {
  fileCache: FileCache;
  /** The files to watch, each with its text at the last attempt. */
  listInputs(): Iterable<[path: string, text: string | undefined]>;
  onFileEvent(): void;
  onError: (error: UserError) => void;
}

/** Finds the files that differ from the last attempt, and detects the end of a burst of writes. */
export class ChangeTracker {
  /** The snapshot of the last comparison. */
  snapshot: FileSnapshot | undefined;
  private readonly host: ChangeTrackerHost;
  private readonly watcher: FileWatcher;
  private readonly pendingWrites = new Set<Promise<unknown>>();
  private nextEvent = Promise.withResolvers<void>();
  private lastEventTimeMs = -Infinity;
  private lastSnapshotTimeMs = -Infinity;
  /** The files that differed at the last comparison, or have had events since. Undefined means every file. */
  private dirtyPaths = new Set<string | undefined>();
  private failedTexts = new Map<string, string | undefined>();
  /** The text of each file that differed from the last attempt when it was last read. */
  private readonly observedTexts = new Map<string, string | undefined>();
  private pollTimer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(host: ChangeTrackerHost) {
    this.host = host;
    this.watcher = new FileWatcher((path) => this.handleFileEvent(path), host.onError);
  }

  watchInputs(): void {
    if (this.isClosed) return;
    this.pollTimer ??= this.schedulePoll(MIN_POLL_INTERVAL_MS);
    if (!this.watcher.add(Array.from(this.host.listInputs(), ([path]) => path))) return;
    // A file may have changed between the compiler's read and the start of the watch.
    this.markAllDirty();
    this.host.onFileEvent();
  }

  /** Treats the current burst as unfinished until `writes` settles. */
  extendBurst(writes: Promise<unknown>): void {
    this.pendingWrites.add(writes);
    void waitForSettlement(writes, BURST_TIMEOUT_MS).then(() => this.pendingWrites.delete(writes));
  }

  /** An attempt that fails early does not update the inputs, but must not be repeated for the same text. */
  recordAttempt(hasFailed: boolean): void {
    this.failedTexts.clear();
    if (hasFailed) this.failedTexts = new Map(this.listChanges().map(({ path, text }) => [path, text]));
  }

  captureSnapshot(): FileSnapshot {
    this.lastSnapshotTimeMs = performance.now();
    return (this.snapshot = this.host.fileCache.captureSnapshot());
  }

  /** Makes the next comparison cover every file, since a watch event may not have arrived yet. */
  markAllDirty(): void {
    this.dirtyPaths.add(undefined);
  }

  listChanges(): FileChange[] {
    this.markAllDirty();
    return this.compareDirtyFiles();
  }

  /** Returns the changes once they appear complete. One nonempty file is complete at once, unless `isBurst`. */
  async waitForChanges(isBurst = false): Promise<FileChange[]> {
    const deadlineMs = performance.now() + BURST_TIMEOUT_MS;
    for (;;) {
      if (this.pendingWrites.size > 0)
        await waitForSettlement(Promise.allSettled(this.pendingWrites), BURST_TIMEOUT_MS);
      const changes = this.compareDirtyFiles();
      const nowMs = performance.now();
      const hasEmptyFile = changes.some(({ text }) => !text);
      const remainingMs = this.lastEventTimeMs + (hasEmptyFile ? REWRITE_TIMEOUT_MS : DEBOUNCE_MS) - nowMs;
      const isComplete = changes.length <= 1 && !hasEmptyFile && !isBurst;
      if (isComplete || remainingMs <= 0 || nowMs > deadlineMs) return changes;
      await (changes.length === 1
        ? waitForSettlement(this.nextEvent.promise, remainingMs)
        : delay(remainingMs));
    }
  }

  /** A change since the last snapshot starts a burst. This waits for its end, and returns a new snapshot. */
  async captureNewerSnapshot(): Promise<FileSnapshot | undefined> {
    const hasChanges = this.lastEventTimeMs >= this.lastSnapshotTimeMs && this.compareDirtyFiles().length > 0;
    if (!hasChanges && this.pendingWrites.size === 0) return undefined;
    await this.waitForChanges(true);
    return this.captureSnapshot();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.pollTimer);
    this.watcher.close();
  }

  private handleFileEvent(path: string | undefined): void {
    this.dirtyPaths.add(path);
    this.lastEventTimeMs = performance.now();
    this.nextEvent.resolve();
    this.nextEvent = Promise.withResolvers();
    this.host.onFileEvent();
  }

  private schedulePoll(intervalMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      const startTimeMs = performance.now();
      this.watcher.refreshWatchers();
      const { hasNewText } = this.compareFiles(this.host.fileCache.captureSnapshot());
      const nextIntervalMs = (performance.now() - startTimeMs) * POLL_INTERVAL_FACTOR;
      this.pollTimer = this.schedulePoll(
        Math.min(Math.max(nextIntervalMs, MIN_POLL_INTERVAL_MS), MAX_POLL_INTERVAL_MS),
      );
      if (hasNewText) this.handleFileEvent(undefined);
    }, intervalMs).unref();
  }

  private compareDirtyFiles(): FileChange[] {
    const { dirtyPaths } = this;
    if (dirtyPaths.size === 0) return [];
    const startTimeMs = performance.now();
    const snapshot = this.captureSnapshot();
    const dirty = this.compareFiles(snapshot, dirtyPaths.has(undefined) ? undefined : dirtyPaths);
    // The events of other files may be late. A reload reads every file of this snapshot anyway.
    const all = dirty.changes.length > 0 && !dirtyPaths.has(undefined) ? this.compareFiles(snapshot) : dirty;
    if (dirty.hasNewText || all.hasNewText) this.lastEventTimeMs = startTimeMs;
    this.dirtyPaths = new Set(all.changes.map(({ path }) => path));
    return all.changes;
  }

  /** Compares `paths`, or every input, with the last attempt. `hasNewText` is true if one differs from its last read. */
  private compareFiles(
    snapshot: FileSnapshot,
    paths?: ReadonlySet<string | undefined>,
  ): { changes: FileChange[]; hasNewText: boolean } {
    const { failedTexts, observedTexts } = this;
    const changes = new Map<string, FileChange>();
    const candidatePaths: string[] = [];
    for (const [path, attemptedText] of this.host.listInputs()) {
      if (paths && !paths.has(path)) continue;
      const text = readTextOrError(snapshot, path);
      if (text !== (failedTexts.has(path) ? failedTexts.get(path) : attemptedText))
        changes.set(path, { path, text });
      if (changes.has(path) || observedTexts.has(path)) candidatePaths.push(path);
    }
    const hasNewText = candidatePaths.some(
      (path) => !observedTexts.has(path) || observedTexts.get(path) !== readTextOrError(snapshot, path),
    );
    for (const path of candidatePaths) observedTexts.delete(path);
    for (const { path, text } of changes.values()) observedTexts.set(path, text);
    return { changes: [...changes.values()], hasNewText };
  }
}

/** An unreadable file counts as changed, and the reload then reports the error. */
function readTextOrError(snapshot: FileSnapshot, path: string): string | undefined {
  try {
    return snapshot.readFile(path);
  } catch (error) {
    return String(error);
  }
}
