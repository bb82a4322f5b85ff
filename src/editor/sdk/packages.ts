import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../system/errors.ts";
import { findNearestFile } from "../../system/paths.ts";
import { isDartCodeEnabled } from "../dart-code.ts";
import { findDocumentPubspec, getActiveFileUri, getWorkspaceFolder, isDartFile } from "../documents.ts";
import { loadCore } from "../load-core.ts";
import * as ui from "../ui.ts";
import { findWorkspaceSdk } from "./workspace-sdk.ts";

const PUBSPEC_NAMES = new Set(["pubspec.yaml", "pubspec_overrides.yaml"]);

/** Runs `pub get` for the language server and after a pubspec edit. A launch resolves packages itself. */
export function registerPubGet(): vscode.Disposable[] {
  const checkedPubspecs = new Set<string>();
  const autoSavedDocuments = new WeakSet<vscode.TextDocument>();
  const checkPackageConfig = (editor = vscode.window.activeTextEditor): void => {
    if (!editor || !isDartFile(editor.document) || !canRunPubGet(editor.document)) return;
    const pubspec = findDocumentPubspec(editor.document.uri);
    if (!pubspec || checkedPubspecs.has(pubspec)) return;
    checkedPubspecs.add(pubspec);
    if (findNearestFile(dirname(pubspec), join(".dart_tool", "package_config.json"))) return;
    ui.showNotification("Information", `The packages of ${basename(dirname(pubspec))} are missing.`, {
      "Get Packages": () => getPackages(pubspec),
    });
  };
  setTimeout(() => checkPackageConfig());

  return [
    vscode.window.onDidChangeActiveTextEditor(checkPackageConfig),
    vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
      // An auto-save can write an incomplete pubspec.
      if (reason === vscode.TextDocumentSaveReason.Manual) autoSavedDocuments.delete(document);
      else autoSavedDocuments.add(document);
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (autoSavedDocuments.delete(document) || !PUBSPEC_NAMES.has(basename(document.fileName))) return;
      if (canRunPubGet(document)) void ui.runWithErrorNotification(() => getPackages(document.fileName));
    }),
    ui.registerCommand("getPackages", () => {
      const root = getWorkspaceFolder()?.uri;
      const file = getActiveFileUri() ?? (root && vscode.Uri.joinPath(root, "pubspec.yaml"));
      const pubspec = file && findDocumentPubspec(file);
      if (!pubspec) throw new UserError("No pubspec.yaml was found. Open a file of a Dart package.");
      return getPackages(pubspec);
    }),
  ];
}

/** Workspace trust covers only workspace files, and a package in the pub cache must not be modified. */
function canRunPubGet({ uri }: vscode.TextDocument): boolean {
  return vscode.workspace.getWorkspaceFolder(uri) !== undefined && !isDartCodeEnabled();
}

async function getPackages(pubspec: string): Promise<void> {
  const [core, sdk] = await Promise.all([loadCore(), findWorkspaceSdk(vscode.Uri.file(pubspec))]);
  await ui.runWithProgress("Resolving packages", async (signal) => {
    await core.runPubGet(sdk, dirname(pubspec), signal);
    ui.showStatusMessage("Packages are up to date");
  });
}
