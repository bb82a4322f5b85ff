import * as vscode from "vscode";
import { trackDartCode } from "./dart-code.ts";
import { registerLanguageServer } from "./language/server.ts";
import { registerLaunchSupport } from "./launch/register.ts";
import { registerTasks } from "./launch/tasks.ts";
import { registerLog } from "./log.ts";
import { registerReloadsView } from "./reloads/view.ts";
import { registerSaveHook } from "./save/save-hook.ts";
import { registerPubGet } from "./sdk/packages.ts";
import { registerSdkStatus } from "./sdk/status.ts";
import { DebugAdapterFactory } from "./session/adapters.ts";
import { registerSessionCommands } from "./session/commands.ts";
import { registerFlutterCommands } from "./session/flutter.ts";
import { registerRestartPrompts } from "./session/restart-prompts.ts";
import { SessionRegistry } from "./session/sessions.ts";
import { registerDiagnostics } from "./status/diagnostics.ts";
import { registerGutterMarks } from "./status/gutter-marks.ts";
import { registerStatusBar } from "./status/status-bar.ts";

let adapterFactory: DebugAdapterFactory | undefined;

/** Every feature runs the SDK or the workspace's code, so none is registered until the workspace is trusted. */
export function activate(context: vscode.ExtensionContext): SessionRegistry | undefined {
  const sessions = new SessionRegistry();
  context.subscriptions.push(
    sessions,
    vscode.workspace.onDidGrantWorkspaceTrust(() => registerFeatures(context, sessions)),
  );
  if (vscode.workspace.isTrusted) registerFeatures(context, sessions);
  return context.extensionMode === vscode.ExtensionMode.Test ? sessions : undefined;
}

export async function deactivate(): Promise<void> {
  await adapterFactory?.shutDownAdapters();
}

function registerFeatures(context: vscode.ExtensionContext, sessions: SessionRegistry): void {
  const cliPath = context.asAbsolutePath("dist/cli.js");
  adapterFactory = new DebugAdapterFactory(cliPath, sessions);
  context.subscriptions.push(
    ...registerLog(),
    ...trackDartCode(),
    vscode.debug.registerDebugAdapterDescriptorFactory("hotdart", adapterFactory),
    registerTasks(cliPath),
    ...registerLaunchSupport(context.workspaceState, sessions),
    ...registerSaveHook(sessions),
    ...registerSessionCommands(sessions),
    ...registerFlutterCommands(sessions),
    ...registerRestartPrompts(sessions),
    ...registerDiagnostics(sessions),
    ...registerGutterMarks(context.extensionUri, sessions),
    ...registerStatusBar(sessions),
    ...registerReloadsView(context.extensionUri, sessions),
    ...registerSdkStatus(),
    ...registerPubGet(),
    ...registerLanguageServer(),
  );
}
