import * as vscode from "vscode";
import { SETTINGS, type Settings } from "./settings-schema.ts";

export function getSetting<Name extends keyof Settings>(name: Name, scope?: vscode.Uri): Settings[Name] {
  return vscode.workspace
    .getConfiguration("hotdart", scope)
    .get(name, SETTINGS[name].default as Settings[Name]);
}
