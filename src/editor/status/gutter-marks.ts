import * as vscode from "vscode";
import { isDartFile } from "../documents.ts";
import type { SessionRegistry } from "../session/sessions.ts";

/** Marks the edited code that has not executed since its reload. */
export function registerGutterMarks(rootUri: vscode.Uri, sessions: SessionRegistry): vscode.Disposable[] {
  const gutterIconPath = vscode.Uri.joinPath(rootUri, "media/not-executed.svg");
  const decoration = vscode.window.createTextEditorDecorationType({ gutterIconPath, isWholeLine: true });
  /** The editor moves a mark with its line, so it is set again only when the entries change. */
  const shownEntries = new WeakMap<vscode.TextEditor, string>();
  const updateEditor = (editor: vscode.TextEditor): void => {
    const { document } = editor;
    const entries = sessions.all.flatMap(({ program, lastReport }) => {
      const all = program.isRunning ? (lastReport?.notExecutedSinceReload ?? []) : [];
      const sourcePath =
        all.length > 0 && isDartFile(document) ? program.findSourcePath(document.fileName) : undefined;
      return all.filter(({ path, line }) => path === sourcePath && line <= document.lineCount);
    });
    if ((shownEntries.get(editor) ?? "[]") === JSON.stringify(entries)) return;
    shownEntries.set(editor, JSON.stringify(entries));
    const marks = entries.map(({ line, name }) => ({
      range: document.lineAt(line - 1).range,
      hoverMessage: new vscode.MarkdownString().appendText(`${name} is reloaded, and has not run since.`),
    }));
    editor.setDecorations(decoration, marks);
  };
  const updateEditors = (): void => vscode.window.visibleTextEditors.forEach(updateEditor);
  return [
    vscode.Disposable.from(decoration),
    sessions.onDidChange(updateEditors),
    vscode.window.onDidChangeVisibleTextEditors(updateEditors),
  ];
}
