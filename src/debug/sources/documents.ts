import { FileCache } from "../../system/file-cache.ts";
import { normalizePath } from "../../system/paths.ts";

/** The client's text of each file, to which its line numbers refer. */
export class ClientDocuments {
  private readonly fileCache = new FileCache();
  private readonly buffers = new Map<string, { text: string; savedText?: string; isModified: boolean }>();

  constructor(private readonly getUnsavedText?: (path: string) => string | undefined) {}

  getText(path: string): string | undefined {
    const savedText = this.fileCache.readFile(path);
    const buffer = this.buffers.get(normalizePath(path));
    const isBufferCurrent = buffer?.isModified && buffer.savedText === savedText;
    return this.getUnsavedText?.(path) ?? (isBufferCurrent ? buffer.text : savedText);
  }

  setUnsavedText(path: string, text: string): void {
    const isModified = this.buffers.get(normalizePath(path))?.isModified ?? false;
    this.buffers.set(normalizePath(path), { text, savedText: this.fileCache.readFile(path), isModified });
  }

  /** Clients do not report discarding unsaved text, so it applies only while `isModified` is true. */
  setModified(path: string, isModified: boolean): void {
    const buffer = this.buffers.get(normalizePath(path));
    if (buffer) buffer.isModified = isModified;
  }
}
