import * as vscode from "vscode";
import type { Edit, Report } from "../../reload/report.ts";
import type { SessionRegistry } from "../session/sessions.ts";
import { registerCommand, runWithErrorNotification, setContext } from "../ui.ts";
import { openDiff, registerDiffProvider } from "./diffs.ts";
import { ReloadHistory } from "./history.ts";
import type { HistoryRow, HistoryUpdate, PageMessage } from "./row.ts";

export function registerReloadsView(rootUri: vscode.Uri, sessions: SessionRegistry): vscode.Disposable[] {
  const history = new ReloadHistory();
  let view: vscode.WebviewView | undefined;
  // A hidden view has no document. When it is shown again, it sends "ready" and receives every row.
  const postUpdate = (addedRows: HistoryRow[]): void => {
    const update: HistoryUpdate = { addedRows, oldestId: history.oldestId };
    if (view?.visible) void view.webview.postMessage(update);
  };

  const resolveWebviewView = (newView: vscode.WebviewView): void => {
    view = newView;
    view.onDidDispose(() => (view = undefined));
    view.webview.options = { enableScripts: true, localResourceRoots: [rootUri] };
    view.webview.onDidReceiveMessage((message: PageMessage) => {
      if (message.kind === "ready") postUpdate(history.rows);
      else void runWithErrorNotification(() => openDiff(history, message.id));
    });
    view.webview.html = renderHtml(view.webview, rootUri);
  };

  return [
    registerDiffProvider(history),
    vscode.window.registerWebviewViewProvider("hotdart.reloads", { resolveWebviewView }),
    sessions.onDidStart((session) => {
      setContext("hasRun", true);
      const addReport = (report: Report, edits: Edit[] = []): void => {
        const description = session.describeReport(report);
        const { cwd } = session.program.options;
        postUpdate([history.add({ sessionName: session.name, cwd, report, description, edits })]);
      };
      session.program.on("report", addReport).on("reportRevised", addReport);
    }),
    registerCommand("clearReloads", () => {
      history.clear();
      postUpdate([]);
    }),
  ];
}

/** The HTML contains no user text: the webview receives that only through `postMessage`. */
function renderHtml(webview: vscode.Webview, rootUri: vscode.Uri): string {
  const getAssetUri = (path: string): string =>
    String(webview.asWebviewUri(vscode.Uri.joinPath(rootUri, path)));
  return `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}" />
  <link rel="stylesheet" href="${getAssetUri("media/reloads.css")}" />
  <ol aria-label="Reloads, newest first"></ol>
  <p class="empty">Save a file while a program runs, and its reload appears here.</p>
  <script src="${getAssetUri("dist/reloads.js")}"></script>
</html>`;
}
