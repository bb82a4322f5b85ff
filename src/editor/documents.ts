import { dirname, relative } from "node:path";
import * as vscode from "vscode";
import { containsPath, findNearestFile, getCanonicalPath } from "../system/paths.ts";

export const DART_SELECTOR = { language: "dart", scheme: "file" };

export function isDartFile({ languageId, uri }: vscode.TextDocument): boolean {
  return languageId === DART_SELECTOR.language && uri.scheme === DART_SELECTOR.scheme;
}

/** Fires when the text of a Dart file changes in an editor. */
export const onDidEditDartFile: vscode.Event<vscode.TextDocument> = (listener) =>
  vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (contentChanges.length > 0 && isDartFile(document)) listener(document);
  });

/** Returns the URI of the active editor's document if its scheme is `file`. */
export function getActiveFileUri(): vscode.Uri | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" ? uri : undefined;
}

/** Returns the workspace folder that contains `uri`, falling back to the first workspace folder. */
export function getWorkspaceFolder(uri = getActiveFileUri()): vscode.WorkspaceFolder | undefined {
  return (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? vscode.workspace.workspaceFolders?.[0];
}

export function findDocumentPubspec({ fsPath }: vscode.Uri): string | undefined {
  return findNearestFile(dirname(fsPath), "pubspec.yaml");
}

/** Returns the text that the compiler will read after `document` is saved, including any byte order mark. */
export function getTextToSave(document: vscode.TextDocument): string {
  return (document.encoding === "utf8bom" ? "\uFEFF" : "") + document.getText();
}

export function getUnsavedText(path: string): string | undefined {
  const document = findOpenDocument(path);
  return document?.isDirty ? getTextToSave(document) : undefined;
}

function findOpenDocument(path: string): vscode.TextDocument | undefined {
  const canonicalPath = getCanonicalPath(path);
  return vscode.workspace.textDocuments.find(
    (document) => isDartFile(document) && getCanonicalPath(document.fileName) === canonicalPath,
  );
}

/** Maps a program's source `path` to the editor's URI, which can differ by a symlink or in letter case. */
export function convertToEditorUri(path: string): vscode.Uri {
  const document = findOpenDocument(path);
  if (document) return document.uri;
  const canonicalPath = getCanonicalPath(path);
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const root = getCanonicalPath(uri.fsPath);
    if (containsPath(root, canonicalPath)) return vscode.Uri.joinPath(uri, relative(root, canonicalPath));
  }
  return vscode.Uri.file(path);
}
