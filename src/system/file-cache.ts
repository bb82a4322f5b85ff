import { readFileSync, statSync, type Stats } from "node:fs";
import { getErrorCode, UserError } from "./errors.ts";

/** File timestamps have a resolution of up to 2 s, so a newer file can change again with equal timestamps. */
const TIMESTAMP_RESOLUTION_MS = 2000;
const MAX_FILE_MEGABYTES = 64;
const MISSING_FILE_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR"]);

/** The files on disk as a value: each is read on first use, and later reads return that text. */
export interface FileSnapshot {
  /** Returns undefined when `path` is not a file. */
  readonly readFile: (path: string) => string | undefined;
}

/** The current text of files, at the cost of one `stat` for a file that has not changed. */
export class FileCache {
  private readonly entries = new Map<string, { stats: Stats; text: string }>();

  captureSnapshot(): FileSnapshot {
    const texts = new Map<string, string | undefined>();
    return {
      readFile: (path) => {
        if (!texts.has(path)) texts.set(path, this.readFile(path));
        return texts.get(path);
      },
    };
  }

  /** Returns undefined when `path` is not a file. */
  readFile(path: string): string | undefined {
    try {
      const stats = statSync(path);
      const entry = this.entries.get(path);
      if (entry && isSameVersion(entry.stats, stats)) return entry.text;
      if (stats.size > MAX_FILE_MEGABYTES * 2 ** 20) {
        throw new UserError(
          `${path} is larger than the limit of ${MAX_FILE_MEGABYTES} MB for a source file.`,
        );
      }
      const text = readFileSync(path, "utf8");
      if (Date.now() - stats.ctimeMs > TIMESTAMP_RESOLUTION_MS) this.entries.set(path, { stats, text });
      return text;
    } catch (error) {
      if (MISSING_FILE_CODES.has(getErrorCode(error) ?? "")) return undefined;
      throw error;
    }
  }

  /** Replaces equal texts with the strings in `files`, so that each is stored once and compares by identity. */
  internTexts(files: Iterable<[string, { text: string }]>): void {
    for (const [path, { text }] of files) {
      const entry = this.entries.get(path);
      if (entry?.text === text) entry.text = text;
    }
  }

  clear(): void {
    this.entries.clear();
  }
}

// A program can reset `mtime`, but not `ctime`.
function isSameVersion(a: Stats, b: Stats): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}
