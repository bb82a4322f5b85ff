import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { FLUTTER_ACTIONS } from "../../reload/flutter/action-table.ts";
import type { FlutterActions } from "../../reload/flutter/actions.ts";
import { loadCore } from "../load-core.ts";
import { registerCommand, setContext, showStatusMessage } from "../ui.ts";
import type { EditorSession, SessionRegistry } from "./sessions.ts";

const SCHEME = "hotdart-dump";

/** Registers a command for each `flutter run` key. The palette lists only those that a running app supports. */
export function registerFlutterCommands(sessions: SessionRegistry): vscode.Disposable[] {
  const actionsBySession = new WeakMap<EditorSession, FlutterActions>();
  const dumps = new Map<string, string>();
  const getActionIds = (session: EditorSession): string[] =>
    (actionsBySession.get(session)?.listActions() ?? []).map(({ id }) => id);
  let enabledIds = new Set<string>();
  const updateContext = (): void => {
    const supportedIds = new Set(sessions.all.flatMap(getActionIds));
    for (const id of enabledIds.union(supportedIds)) setContext(`flutter.${id}`, supportedIds.has(id));
    enabledIds = supportedIds;
  };

  const runAction = async (id: string): Promise<void> => {
    const candidates = [sessions.resolveSession(), ...sessions.all] as const;
    const session = candidates.find((candidate) => getActionIds(candidate).includes(id)) ?? candidates[0];
    const result = await actionsBySession.get(session)?.runAction(id);
    if (!result) return;
    if ("message" in result) {
      showStatusMessage(result.message);
      return;
    }
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${result.title}`, query: randomUUID() });
    dumps.set(uri.query, result.document);
    await vscode.window.showTextDocument(uri);
  };

  return [
    sessions.onDidStart(async (session) => {
      const core = await loadCore();
      actionsBySession.set(session, new core.FlutterActions(session.program).on("changed", updateContext));
    }),
    sessions.onDidEnd(updateContext),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => dumps.get(query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && dumps.delete(uri.query)),
    ...FLUTTER_ACTIONS.map(({ id }) => registerCommand(`flutter.${id}`, () => runAction(id))),
  ];
}
