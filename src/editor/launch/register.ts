import * as vscode from "vscode";
import { DART_SELECTOR, getWorkspaceFolder } from "../documents.ts";
import { findWorkspaceSdk } from "../sdk/workspace-sdk.ts";
import type { SessionRegistry } from "../session/sessions.ts";
import { registerCommand } from "../ui.ts";
import { ConfigurationResolver, DEFAULT_LAUNCH, IMPLICIT_LAUNCH } from "./configuration.ts";
import { getDartConfigurations, runDartConfiguration } from "./dart-configurations.ts";
import { DevicePicker } from "./devices.ts";
import { EntryPointPicker } from "./entry-point.ts";
import { mainLensProvider } from "./lenses.ts";

const DEFAULT_ATTACH = { type: "hotdart", request: "attach", name: "Attached program" };

/** Registers the configuration providers, CodeLenses and commands that start a debug session. */
export function registerLaunchSupport(state: vscode.Memento, sessions: SessionRegistry): vscode.Disposable[] {
  const entryPoints = new EntryPointPicker(state);
  const devices = new DevicePicker();
  const resolver = new ConfigurationResolver(entryPoints, devices);
  return [
    vscode.debug.registerDebugConfigurationProvider("hotdart", resolver),
    vscode.debug.registerDebugConfigurationProvider(
      "hotdart",
      { provideDebugConfigurations: (scope) => [DEFAULT_LAUNCH, ...getDartConfigurations(scope)] },
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    vscode.languages.registerCodeLensProvider(DART_SELECTOR, mainLensProvider),
    registerCommand("run", () => launchFile(undefined, true)),
    registerCommand("debug", () => launchFile(undefined, false)),
    registerCommand("runFile", launchFile),
    registerCommand("chooseEntryPoint", () => entryPoints.selectEntryPoint(getWorkspaceFolder()?.uri.fsPath)),
    registerCommand("runDartConfiguration", runDartConfiguration),
    registerCommand("attach", () => vscode.debug.startDebugging(getWorkspaceFolder(), DEFAULT_ATTACH)),
    registerCommand("chooseDevice", async () => {
      const cwd = getWorkspaceFolder()?.uri.fsPath ?? ".";
      await devices.selectDevice({ sdk: await findWorkspaceSdk(), cwd });
    }),
    sessions.onDidStart(({ program }) => {
      program.on("report", ({ action, outcome }) => {
        if (action === "launch" && outcome === "failed") devices.invalidateDevice(program.options.deviceId);
      });
    }),
  ];
}

/** If `file` is undefined, `ConfigurationResolver` selects the entry point. */
function launchFile(file: vscode.Uri | undefined, noDebug: boolean): Thenable<boolean> {
  const configuration = { ...IMPLICIT_LAUNCH, ...(file && { program: file.fsPath }) };
  return vscode.debug.startDebugging(getWorkspaceFolder(file), configuration, { noDebug });
}
