import * as vscode from "vscode";
import type { EditorSession, SessionReference, SessionRegistry } from "../session/sessions.ts";
import { escapeMarkup } from "../ui.ts";
import { getStatusText } from "./status-text.ts";

const MAX_TEXT_LENGTH = 60;
const MAX_TOOLTIP_DETAIL_COUNT = 5;

export function registerStatusBar(sessions: SessionRegistry): { dispose(): void }[] {
  const item = vscode.window.createStatusBarItem("hotdart.status", vscode.StatusBarAlignment.Left);
  item.name = "Hotdart";

  const updateItem = (): void => {
    const statuses = sessions.all.map((session) => ({ session, ...getStatusText(session) }));
    const [topStatus] = statuses.toSorted((a, b) => b.priority - a.priority);
    if (!topStatus) {
      item.hide();
      return;
    }
    const { session, icon, text, severity, command } = topStatus;
    const label = statuses.length > 1 ? `${session.name}: ${text}` : text;
    item.text = `$(${icon}) ${escapeMarkup(truncateLabel(label))}`;
    item.backgroundColor = severity && new vscode.ThemeColor(`statusBarItem.${severity}Background`);
    item.tooltip = [...statuses.map(formatTooltip), command.title].join("\n\n");
    item.command = {
      ...command,
      arguments: [{ sessionId: session.debugSession.id } satisfies SessionReference],
    };
    item.show();
  };

  return [
    item,
    sessions.onDidChange(updateItem),
    // A change of `isDirty` fires an event with empty `contentChanges`.
    vscode.workspace.onDidChangeTextDocument((event) => event.contentChanges.length === 0 && updateItem()),
    vscode.workspace.onDidCloseTextDocument(updateItem),
  ];
}

function truncateLabel(label: string): string {
  const [line = ""] = label.split("\n", 1);
  return line.length > MAX_TEXT_LENGTH ? `${line.slice(0, MAX_TEXT_LENGTH - 1)}…` : line;
}

function formatTooltip({ session, text }: { session: EditorSession; text: string }): string {
  const { details = [], note = "" } = session.lastReport ? session.describeReport(session.lastReport) : {};
  const lines = details.slice(0, MAX_TOOLTIP_DETAIL_COUNT).map((detail) => detail.text);
  return [session.name, text, ...lines, note].filter(Boolean).join("\n");
}
