import * as vscode from "vscode";
import { UserError } from "../../system/errors.ts";

/** Converts the launch configurations of type `dart` in `scope` to type `hotdart`, which has the same arguments. */
export function getDartConfigurations(scope?: vscode.WorkspaceFolder): vscode.DebugConfiguration[] {
  return vscode.workspace
    .getConfiguration("launch", scope)
    .get<vscode.DebugConfiguration[]>("configurations", [])
    .filter(({ type }) => type === "dart")
    .map((configuration) => ({ ...configuration, type: "hotdart", name: `${configuration.name} (hotdart)` }));
}

export async function runDartConfiguration(): Promise<void> {
  const items = (vscode.workspace.workspaceFolders ?? []).flatMap((workspaceFolder) =>
    getDartConfigurations(workspaceFolder).map((configuration) => ({
      label: configuration.name,
      description: workspaceFolder.name,
      startSession: () => vscode.debug.startDebugging(workspaceFolder, configuration),
    })),
  );
  if (items.length === 0) {
    throw new UserError('No launch.json has a configuration of type "dart". Press F5 to run without one.');
  }
  await (await vscode.window.showQuickPick(items, { title: "Run with hotdart" }))?.startSession();
}
