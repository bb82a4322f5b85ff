import type * as vscode from "vscode";
import { logRejection } from "../../system/log.ts";
import { getTextToSave } from "../documents.ts";
import type { SessionRegistry } from "../session/sessions.ts";
import { getSetting } from "../settings.ts";

/** Longer than the interval between keystrokes in a word, and shorter than the delay before Ctrl+S. */
const TYPING_DEBOUNCE_MS = 120;

/** Starts speculative compiles of unsaved text in the running programs. */
export class CompileAheadScheduler {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly sessions: SessionRegistry) {}

  /** Replaces any scheduled compile. With a `delayMs` of 0, it starts after the current event handler returns. */
  scheduleCompile(document: vscode.TextDocument, delayMs = TYPING_DEBOUNCE_MS): void {
    this.cancelCompile();
    if (this.sessions.all.length > 0) this.timer = setTimeout(() => this.compileDocument(document), delayMs);
  }

  cancelCompile(): void {
    clearTimeout(this.timer);
  }

  private compileDocument(document: vscode.TextDocument): void {
    if (document.isClosed || !document.isDirty || !getSetting("compileAhead", document.uri)) return;
    const text = getTextToSave(document);
    for (const { program } of this.sessions.all) {
      logRejection("compile ahead", program.compileUnsavedText(document.fileName, text));
    }
  }
}
