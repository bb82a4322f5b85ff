import * as vscode from "vscode";
import type { FileChange } from "../../reload/change-tracker.ts";
import { containsPath, normalizePath } from "../../system/paths.ts";
import { getUnsavedText, isDartFile, onDidEditDartFile } from "../documents.ts";
import type { SessionRegistry } from "../session/sessions.ts";
import { getSetting } from "../settings.ts";
import { CompileAheadScheduler } from "./compile-ahead.ts";
import { IgnoredSaves } from "./ignored-saves.ts";
import { SaveBatch } from "./save-batch.ts";

const { Manual } = vscode.TextDocumentSaveReason;

/** Triggers reloads from the editor's save events, without debouncing and without blocking the save. */
export function registerSaveHook(sessions: SessionRegistry): vscode.Disposable[] {
  const scheduler = new CompileAheadScheduler(sessions);
  const ignoredSaves = new IgnoredSaves();
  const batch = new SaveBatch();

  const handleWillSave = ({ document, reason }: vscode.TextDocumentWillSaveEvent): void => {
    if (sessions.all.length === 0) return;
    if (!shouldReloadOnSave(document.uri, reason)) {
      ignoredSaves.beginSave(document);
      return;
    }
    ignoredSaves.delete(document);
    const allSaved = batch.beginSave(document);
    // A second unsaved file may indicate Save All, whose first write must not trigger its own reload.
    for (const session of sessions.all) {
      const mayBeSaveAll = session.isProgramSource(document) && session.getUnsavedDocuments().length > 1;
      if (mayBeSaveAll) session.program.deferReloads(allSaved);
    }
    if (batch.size > 1) scheduler.cancelCompile();
    else if (isDartFile(document)) scheduler.scheduleCompile(document, 0);
  };

  const handleDidSave = (document: vscode.TextDocument): void => {
    batch.finishSave(document);
    if (sessions.all.length === 0) {
      ignoredSaves.delete(document);
      return;
    }
    // A save without a will-save event, such as Save Without Formatting, counts as manual.
    if (ignoredSaves.isSaving(document) || !shouldReloadOnSave(document.uri, Manual)) {
      ignoredSaves.finishSave(document);
      return;
    }
    scheduler.cancelCompile();
    for (const session of sessions.all) {
      // A file under `cwd` may be a new source. `reloadIfChanged` does nothing unless a source has changed.
      const isInProject = containsPath(session.program.options.cwd, normalizePath(document.fileName));
      if (isInProject || session.isProgramSource(document)) session.program.reloadIfChanged();
    }
  };

  return [
    sessions.onDidStart(({ program }) => {
      program.shouldReload = (change) => !ignoredSaves.isIgnoredChange(change) && !isIgnoredWrite(change);
    }),
    vscode.workspace.onWillSaveTextDocument(handleWillSave),
    vscode.workspace.onDidSaveTextDocument(handleDidSave),
    onDidEditDartFile((document) => scheduler.scheduleCompile(document)),
    new vscode.Disposable(() => scheduler.cancelCompile()),
  ];
}

function shouldReloadOnSave(uri: vscode.Uri, reason: vscode.TextDocumentSaveReason): boolean {
  const mode = getSetting("reloadOnSave", uri);
  return mode === "manual" ? reason === Manual : mode !== "never";
}

/** Detects an ignored save that fired no will-save event: `text` on disk equals the document's unsaved text. */
function isIgnoredWrite({ path, text }: FileChange): boolean {
  return (
    text !== undefined && !shouldReloadOnSave(vscode.Uri.file(path), Manual) && getUnsavedText(path) === text
  );
}
