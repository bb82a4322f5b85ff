import * as vscode from "vscode";
import { findMain } from "../../syntax/lookup.ts";
import { isDartCodeEnabled } from "../dart-code.ts";

export const mainLensProvider: vscode.CodeLensProvider = {
  onDidChangeCodeLenses: vscode.extensions.onDidChange,
  provideCodeLenses(document) {
    const text = document.getText();
    const main = text.includes("main") && !isDartCodeEnabled() && findMain(text);
    if (!main) return [];
    const { range } = document.lineAt(main.line - 1);
    const createLens = (title: string, noDebug: boolean): vscode.CodeLens =>
      new vscode.CodeLens(range, { title, command: "hotdart.runFile", arguments: [document.uri, noDebug] });
    return [createLens("Run", true), createLens("Debug", false)];
  },
};
