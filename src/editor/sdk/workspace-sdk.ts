import * as vscode from "vscode";
import type { SdkSearchOptions } from "../../sdk/find-sdk.ts";
import type { Sdk } from "../../sdk/sdk.ts";
import { isFlutterProject } from "../../targets/flutter/project.ts";
import { getWorkspaceFolder } from "../documents.ts";
import { loadCore } from "../load-core.ts";
import type { NotificationActions } from "../ui.ts";

const SDK_SETTINGS = ["hotdart.sdkPath", "dart.sdkPath", "dart.flutterSdkPath"];
/** Dart-Code's precedence: only Flutter's own Dart SDK can resolve Flutter's packages. */
const FLUTTER_SDK_SETTINGS = ["hotdart.sdkPath", "dart.flutterSdkPath", "dart.sdkPath"];

export const SDK_ERROR_ACTIONS: NotificationActions = {
  "Choose SDK": () => vscode.commands.executeCommand("hotdart.chooseSdk"),
  "Get Dart": () => vscode.env.openExternal(vscode.Uri.parse("https://dart.dev/get-dart")),
};

/** `packagePath` is any path in the package that needs the SDK, which may be nested inside `scope`. */
export function getSdkSearch(scope?: vscode.WorkspaceFolder, packagePath?: string): SdkSearchOptions {
  const isFlutter = [scope?.uri.fsPath, packagePath].some((path) => path && isFlutterProject(path));
  const settings = vscode.workspace.getConfiguration(undefined, scope);
  const [override] = (isFlutter ? FLUTTER_SDK_SETTINGS : SDK_SETTINGS).flatMap((optionName) => {
    const path = settings.get<unknown>(optionName);
    return typeof path === "string" && path.trim() ? { path, optionName } : [];
  });
  return { override, projectDirectory: scope?.uri.fsPath, packagePath };
}

/** Finds the SDK for the package that contains `uri`, or by default for the active workspace folder. */
export async function findWorkspaceSdk(uri?: vscode.Uri): Promise<Sdk> {
  const sdkSearch = getSdkSearch(getWorkspaceFolder(uri), uri?.fsPath);
  return (await loadCore()).findSdk(sdkSearch);
}

export function isSdkSettingChange(event: vscode.ConfigurationChangeEvent): boolean {
  return SDK_SETTINGS.some((name) => event.affectsConfiguration(name));
}
