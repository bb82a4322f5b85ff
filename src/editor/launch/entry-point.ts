import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import * as vscode from "vscode";
import { findMain } from "../../syntax/lookup.ts";
import { UserError } from "../../system/errors.ts";
import { containsPath } from "../../system/paths.ts";
import { findDocumentPubspec, isDartFile } from "../documents.ts";
import { loadCore } from "../load-core.ts";

/** Searched in order: the conventional entry point locations, then every Dart file. */
const INCLUDE_GLOBS = ["{bin/**/*.dart,lib/main*.dart}", "**/*.dart"];
const EXCLUDE_GLOB = "{**/.*/**,**/build/**,**/test/**,**/integration_test/**}";
const MAX_FILE_COUNT = 2000;

/** Selects the entry point when the configuration has no `program` and the active file has no `main`. */
export class EntryPointPicker {
  constructor(private readonly workspaceState: vscode.Memento) {}

  /** Resolves with undefined if the user cancels the prompt. */
  async resolveEntryPoint(directory: string | undefined): Promise<string | undefined> {
    const file = getActiveDartDocument(directory)?.fileName;
    const root = getSearchRoot(directory);
    let candidates = await findEntryPoints(root);
    if (file && candidates.length > 1) {
      const importers = (await loadCore()).findImportingEntryPoints(file, candidates, root);
      if (importers.length > 0) candidates = importers;
    }
    if (candidates.length === 1) return candidates[0];
    return (
      this.getHistory(root).find((path) => candidates.includes(path)) ?? this.showPicker(root, candidates)
    );
  }

  async selectEntryPoint(directory: string | undefined): Promise<void> {
    const root = getSearchRoot(directory);
    await this.showPicker(root, await findEntryPoints(root));
  }

  /** Returns past selections, newest first. Files imported by different entry points can each need their own. */
  private getHistory(root: string): string[] {
    return this.workspaceState.get(`entryPoints:${root}`, []);
  }

  private async showPicker(root: string, paths: string[]): Promise<string | undefined> {
    const items = paths.map((path) => ({ label: relative(root, path), path }));
    const selection = await vscode.window.showQuickPick(items, {
      title: "Which program should F5 run?",
      placeHolder: "Change it later with Hotdart: Choose Entry Point",
      ignoreFocusOut: true,
    });
    if (!selection) return undefined;
    const history = new Set([selection.path, ...this.getHistory(root)]);
    await this.workspaceState.update(`entryPoints:${root}`, [...history]);
    return selection.path;
  }
}

/** Returns the path of the active Dart file if it declares `main` and is inside `directory`, when one is given. */
export function getActiveEntryPoint(directory: string | undefined): string | undefined {
  const document = getActiveDartDocument(directory);
  return document && findMain(document.getText()) && document.fileName;
}

function getActiveDartDocument(directory: string | undefined): vscode.TextDocument | undefined {
  const editors = [vscode.window.activeTextEditor ?? [], vscode.window.visibleTextEditors].flat();
  const document = editors.map((editor) => editor.document).find(isDartFile);
  return document && (!directory || containsPath(directory, document.fileName)) ? document : undefined;
}

function getSearchRoot(directory: string | undefined): string {
  const document = getActiveDartDocument(directory);
  const pubspec = document && findDocumentPubspec(document.uri);
  const root = pubspec ? dirname(pubspec) : (directory ?? (document && dirname(document.fileName)));
  if (!root) throw new UserError("No project is open. Open a Dart project or a saved file that has main().");
  return root;
}

async function findEntryPoints(root: string): Promise<string[]> {
  for (const glob of INCLUDE_GLOBS) {
    const pattern = new vscode.RelativePattern(vscode.Uri.file(root), glob);
    const entryPoints = await findFilesWithMain(pattern, EXCLUDE_GLOB, MAX_FILE_COUNT);
    if (entryPoints.length > 0) return entryPoints;
  }
  throw new UserError(
    `There is no main() function in ${basename(root)}. Add one, usually in bin/, or set "program" in launch.json.`,
  );
}

/** Takes the arguments of `workspace.findFiles`, and returns the sorted paths of the files that declare `main`. */
export async function findFilesWithMain(
  ...args: Parameters<typeof vscode.workspace.findFiles>
): Promise<string[]> {
  const paths = (await vscode.workspace.findFiles(...args)).map(({ fsPath }) => fsPath);
  return paths.filter(hasMain).sort();
}

function hasMain(path: string): boolean {
  const text = readFileSync(path, "utf8");
  return text.includes("main") && findMain(text) !== undefined;
}
