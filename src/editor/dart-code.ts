import * as vscode from "vscode";
import { setContext } from "./ui.ts";

/** While Dart-Code is enabled, it provides the language support, CodeLenses and run buttons. */
export function isDartCodeEnabled(): boolean {
  return vscode.extensions.getExtension("Dart-Code.dart-code") !== undefined;
}

export function trackDartCode(): vscode.Disposable[] {
  const updateContext = (): void => setContext("isStandalone", !isDartCodeEnabled());
  updateContext();
  return [vscode.extensions.onDidChange(updateContext)];
}
