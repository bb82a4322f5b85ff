import * as vscode from "vscode";
import { getErrorMessage } from "../../system/errors.ts";
import { isDartCodeEnabled } from "../dart-code.ts";
import { DART_SELECTOR, getWorkspaceFolder, isDartFile } from "../documents.ts";
import { loadCore } from "../load-core.ts";
import { registerCommand, showStatusMessage } from "../ui.ts";
import { findWorkspaceSdk, isSdkSettingChange } from "./workspace-sdk.ts";

/** Shows the SDK of the active file's workspace folder in a language status item, with a command to change it. */
export function registerSdkStatus(): { dispose(): void }[] {
  const { Error, Information } = vscode.LanguageStatusSeverity;
  const item = vscode.languages.createLanguageStatusItem("hotdart.sdk", []);
  item.name = "Dart SDK";
  item.command = { title: "Change", command: "hotdart.chooseSdk" };
  let latestLookup: { workspaceFolder: vscode.WorkspaceFolder | undefined } | undefined;

  const updateItem = async (): Promise<void> => {
    const document = vscode.window.activeTextEditor?.document;
    item.selector = isDartCodeEnabled() ? [] : DART_SELECTOR;
    if (isDartCodeEnabled() || !document || !isDartFile(document)) return;
    const workspaceFolder = getWorkspaceFolder(document.uri);
    if (latestLookup && latestLookup.workspaceFolder === workspaceFolder) return;
    const lookup = (latestLookup = { workspaceFolder });
    const properties = await findWorkspaceSdk(workspaceFolder?.uri).then(
      ({ version, root }) => ({ text: `Dart ${version}`, detail: root, severity: Information }),
      (error: unknown) => ({ text: "No Dart SDK", detail: getErrorMessage(error), severity: Error }),
    );
    if (lookup === latestLookup) Object.assign(item, properties);
  };
  setTimeout(() => void updateItem());

  return [
    item,
    registerCommand("chooseSdk", chooseSdk),
    vscode.window.onDidChangeActiveTextEditor(updateItem),
    vscode.extensions.onDidChange(updateItem),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (!isSdkSettingChange(event)) return;
      latestLookup = undefined;
      void updateItem();
    }),
  ];
}

async function chooseSdk(): Promise<void> {
  const workspaceFolder = getWorkspaceFolder();
  const describeSdk = (): Promise<string> =>
    findWorkspaceSdk(workspaceFolder?.uri).then(({ version, root }) => `Dart ${version} in ${root}`);
  const title = await describeSdk().catch(() => "No Dart SDK is in use");
  const browseItem = { label: "Choose a directory…", description: "of a Dart or Flutter SDK" };
  const detectItem = { label: "Find it automatically", description: "clears hotdart.sdkPath" };
  const selection = await vscode.window.showQuickPick([browseItem, detectItem], { title });
  if (!selection) return;
  let sdkPath: string | undefined;
  if (selection === browseItem) {
    const options = { canSelectFolders: true, canSelectFiles: false, openLabel: "Use This SDK" };
    const [uri] = (await vscode.window.showOpenDialog(options)) ?? [];
    if (!uri) return;
    const { findSdk } = await loadCore();
    sdkPath = (await findSdk({ override: { path: uri.fsPath, optionName: "The selected directory" } })).root;
  }
  const settings = vscode.workspace.getConfiguration("hotdart", workspaceFolder);
  await settings.update("sdkPath", sdkPath, getConfigurationTarget(settings));
  showStatusMessage(`Using ${await describeSdk()}`);
}

/** `sdkPath` is machine-specific, so it is written to the user settings unless the workspace already sets it. */
function getConfigurationTarget(settings: vscode.WorkspaceConfiguration): vscode.ConfigurationTarget {
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const { workspaceFolderValue, workspaceValue } = settings.inspect("sdkPath") ?? {};
  if (workspaceFolderValue !== undefined) return WorkspaceFolder;
  return workspaceValue === undefined ? Global : Workspace;
}
