import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../system/errors.ts";
import type { ReloadHistory } from "./history.ts";

const SCHEME = "hotdart-reload";
const EVICTED_MESSAGE = "The diff of this reload was evicted from the reload history.";
/** The editor restores diff tabs in a new window, where their row ids refer to different reloads. */
const WINDOW_ID = randomUUID();

type DiffSide = "before" | "after";

/** Serves both sides of each reload's edits as read-only documents. */
export function registerDiffProvider(history: ReloadHistory): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent({ query }) {
      const [windowId, id, index, side] = query.split(",");
      if (windowId !== WINDOW_ID) return EVICTED_MESSAGE;
      return history.getEdits(Number(id))?.[Number(index)]?.[side as DiffSide] ?? EVICTED_MESSAGE;
    },
  });
}

export async function openDiff(history: ReloadHistory, id: number): Promise<void> {
  const edits = history.getEdits(id);
  if (!edits) throw new UserError(EVICTED_MESSAGE);
  const files = edits.map(({ path }, index) => {
    const file = vscode.Uri.file(path);
    const getSideUri = (side: DiffSide): vscode.Uri =>
      file.with({ scheme: SCHEME, query: [WINDOW_ID, id, index, side].join() });
    return [file, getSideUri("before"), getSideUri("after")] as const;
  });
  const [firstFile] = files;
  if (files.length > 1) await vscode.commands.executeCommand("vscode.changes", `Reload ${id}`, files);
  else if (firstFile) {
    const [file, before, after] = firstFile;
    const title = `${basename(file.fsPath)} (reload ${id})`;
    await vscode.commands.executeCommand("vscode.diff", before, after, title);
  }
}
