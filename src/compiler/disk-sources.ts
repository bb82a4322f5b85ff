import { statSync } from "node:fs";
import type { Packages } from "../sdk/packages.ts";
import { findMain } from "../syntax/lookup.ts";
import { getUriDirectives } from "../syntax/directives.ts";
import { FileCache } from "../system/file-cache.ts";
import type { KernelContents } from "./kernel-file.ts";
import type { SourceFile } from "./sources.ts";

/**
 * Determines the sources of a compile without parsing its kernel. Where a file may have changed after the compiler
 * read it, the recorded text differs from the disk, so that the file is compiled again.
 */
export class DiskSources {
  private readonly entry: string;
  private readonly packages: Packages;
  private readonly fileCache = new FileCache();
  private knownPaths = new Set<string>();
  private invalidatedTexts = new Map<string, string | undefined>();
  private startTimeMs = 0;

  constructor(entry: string, packages: Packages) {
    this.entry = entry;
    this.packages = packages;
  }

  /** `acceptedPaths` are the files that the compiler has, and does not read again unless they are invalidated. */
  beginCompile(invalidatedPaths: string[], acceptedPaths: Iterable<string>): void {
    this.invalidatedTexts = new Map(invalidatedPaths.map((path) => [path, this.fileCache.readFile(path)]));
    this.knownPaths = new Set(acceptedPaths);
    this.startTimeMs = Date.now();
  }

  /** Returns the files that were invalidated or added. The compiler may have rebuilt their importers too. */
  endCompile(programFiles: ReadonlySet<string>): KernelContents {
    const sources = new Map<string, SourceFile>();
    for (const path of programFiles) {
      const isInvalidated = this.invalidatedTexts.has(path);
      if (!isInvalidated && this.knownPaths.has(path)) continue;
      const text = isInvalidated ? this.invalidatedTexts.get(path) : this.readAddedFile(path);
      sources.set(path, { uri: this.packages.getUri(path), text: text ?? "" });
    }
    const entryText = this.fileCache.readFile(this.entry) ?? "";
    // `main` can also come from an export or a part. Without one, the VM reports the error.
    const hasMain =
      findMain(entryText) !== undefined || getUriDirectives(entryText).some(({ kind }) => kind !== "import");
    this.fileCache.clear();
    return { sources, hasMain };
  }

  private readAddedFile(path: string): string | undefined {
    const text = this.fileCache.readFile(path);
    const changeTimeMs = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
    return changeTimeMs > this.startTimeMs + 1 && changeTimeMs <= Date.now() + 1 ? undefined : text;
  }
}
