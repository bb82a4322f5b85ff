import { relative, sep } from "node:path";
import * as vscode from "vscode";
import type { ArtifactKind } from "../../targets/modes.ts";
import { findSdkRoot } from "../../sdk/find-sdk.ts";
import { getSdkSearch } from "../sdk/workspace-sdk.ts";
import { findFilesWithMain } from "./entry-point.ts";

const ARTIFACT_DESCRIPTIONS: Record<ArtifactKind, string> = {
  kernel: "A .dill file, which the Dart VM runs",
  "jit-snapshot": "A snapshot with the code that a training run compiled",
  "aot-snapshot": "Machine code, which dartaotruntime runs",
  exe: "A program that needs no SDK",
};
const MAX_ENTRY_POINT_COUNT = 50;

interface BuildTaskDefinition extends vscode.TaskDefinition {
  kind: string;
  program: string;
  output?: string;
}

/** Provides a `hotdart build` task for each artifact kind and each entry point in a `bin` directory. */
export function registerTasks(cliPath: string): vscode.Disposable {
  const createTask = (definition: BuildTaskDefinition, scope: vscode.WorkspaceFolder): vscode.Task => {
    const { kind, program, output } = definition;
    const flags = [`--sdk=${findSdkRoot(getSdkSearch(scope))}`, ...(output ? [`--output=${output}`] : [])];
    const args = [cliPath, "build", ...flags, "--", kind, program];
    // `process.execPath`, the editor's executable, is the only Node.js runtime that is guaranteed to exist.
    const options = { cwd: scope.uri.fsPath, env: { ELECTRON_RUN_AS_NODE: "1" } };
    const execution = new vscode.ProcessExecution(process.execPath, args, options);
    const task = new vscode.Task(definition, scope, `${kind} ${program}`, "hotdart", execution, "$hotdart");
    return Object.assign(task, { group: vscode.TaskGroup.Build });
  };

  const listTasks = async (scope: vscode.WorkspaceFolder): Promise<vscode.Task[]> => {
    const pattern = new vscode.RelativePattern(scope, "**/bin/*.dart");
    const entryPoints = await findFilesWithMain(pattern, "**/.*/**", MAX_ENTRY_POINT_COUNT);
    return entryPoints.flatMap((path) => {
      const program = relative(scope.uri.fsPath, path).replaceAll(sep, "/");
      return Object.entries(ARTIFACT_DESCRIPTIONS).map(([kind, detail]) =>
        Object.assign(createTask({ type: "hotdart", kind, program }, scope), { detail }),
      );
    });
  };

  return vscode.tasks.registerTaskProvider("hotdart", {
    provideTasks: async () =>
      (await Promise.all((vscode.workspace.workspaceFolders ?? []).map(listTasks))).flat(),
    resolveTask(task) {
      const scope = typeof task.scope === "object" ? task.scope : vscode.workspace.workspaceFolders?.[0];
      return scope && createTask(task.definition as BuildTaskDefinition, scope);
    },
  });
}
