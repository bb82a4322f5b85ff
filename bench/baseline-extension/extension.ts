import { join } from "node:path";
import * as vscode from "vscode";

const SAVE_DELAY_MS = 200;

export function activate({ subscriptions }: vscode.ExtensionContext): void {
  const dart = join(process.env.DART_SDK ?? "", "bin", "dart");
  subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("sdk-adapter", {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(dart, ["debug_adapter"]),
    }),
    vscode.workspace.onDidSaveTextDocument(() => {
      setTimeout(
        () => void vscode.debug.activeDebugSession?.customRequest("hotReload", { reason: "save" }),
        SAVE_DELAY_MS,
      );
    }),
  );
}
