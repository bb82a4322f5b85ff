import type * as vscode from "vscode";
import type { FileChange } from "../../reload/change-tracker.ts";
import { FileCache } from "../../system/file-cache.ts";
import { getCanonicalPath } from "../../system/paths.ts";
import { getTextToSave } from "../documents.ts";

interface SaveState {
  /** The file's content after the last completed save. */
  savedText?: string;
  /** The save in progress. A formatter may still change `text`, and the watcher may fire before it completes. */
  pending?: { document: vscode.TextDocument; text: string };
}

/** Records saves that must not reload, since the file watcher cannot distinguish them from external writes. */
export class IgnoredSaves {
  private readonly byPath = new Map<string, SaveState>();

  beginSave(document: vscode.TextDocument): void {
    const file = getCanonicalPath(document.fileName);
    this.byPath.set(file, { ...this.byPath.get(file), pending: { document, text: getTextToSave(document) } });
  }

  isSaving({ fileName }: vscode.TextDocument): boolean {
    return this.byPath.size > 0 && this.byPath.get(getCanonicalPath(fileName))?.pending !== undefined;
  }

  finishSave({ fileName }: vscode.TextDocument): void {
    this.byPath.set(getCanonicalPath(fileName), { savedText: new FileCache().readFile(fileName) });
  }

  delete({ fileName }: vscode.TextDocument): void {
    if (this.byPath.size > 0) this.byPath.delete(getCanonicalPath(fileName));
  }

  isIgnoredChange({ path, text }: FileChange): boolean {
    if (this.byPath.size === 0) return false;
    const file = getCanonicalPath(path);
    const { savedText, pending } = this.byPath.get(file) ?? {};
    if (pending) return !text || [savedText, pending.text, getTextToSave(pending.document)].includes(text);
    if (savedText !== undefined && text === savedText) return true;
    this.byPath.delete(file);
    return false;
  }
}
