import * as vscode from "vscode";
import type { Program } from "../../reload/program.ts";
import { raceAbort } from "../../system/promises.ts";
import { loadCore } from "../load-core.ts";
import { registerCommand, runWithErrorNotification, runWithProgress, setContext } from "../ui.ts";
import type { EditorSession, SessionReference, SessionRegistry } from "./sessions.ts";

const SESSION_COMMANDS: Record<string, (session: EditorSession) => unknown> = {
  hotReload: (session) => session.sendRequest("hotReload"),
  reloadAnyway: (session) => session.sendRequest("hotReload", true),
  hotRestart: (session) => session.sendRequest("hotRestart"),
  saveAndReload,
  openDevTools: ({ program }) => startDevTools(program),
};

export function registerSessionCommands(sessions: SessionRegistry): vscode.Disposable[] {
  const updateContext = (): void => {
    setContext("running", sessions.all.length > 0);
    setContext(
      "canForce",
      sessions.all.some(({ program }) => program.canForce),
    );
  };
  const commands = Object.entries(SESSION_COMMANDS).map(([name, handler]) =>
    registerCommand(name, (reference?: SessionReference) => handler(sessions.resolveSession(reference))),
  );
  return [sessions.onDidChange(updateContext), ...commands];
}

async function saveAndReload(session: EditorSession): Promise<void> {
  // The saves can trigger a reload too. Deferring it merges it with this one, which yields a single report.
  const reloadRequested = Promise.withResolvers<void>();
  session.program.deferReloads(reloadRequested.promise);
  await Promise.all(session.getUnsavedDocuments().map(async (document) => document.save()));
  const reloadFinished = session.program.reload("command");
  reloadRequested.resolve();
  await reloadFinished;
  session.printUnsavedWarning();
}

async function startDevTools(program: Program): Promise<string | undefined> {
  const { openDevTools } = await loadCore();
  const url = await runWithProgress("Starting DevTools", (signal) =>
    raceAbort(openDevTools(program), signal),
  );
  if (!url) return undefined;
  program.printMessage(`DevTools is at ${url}`);
  void runWithErrorNotification(() => openDevToolsPage(new URL(url)));
  return url;
}

/** On a remote host the editor forwards the port of the URL that it opens, but not those that it leads to. */
async function openDevToolsPage(pageUrl: URL): Promise<void> {
  const serviceUri = pageUrl.searchParams.get("uri");
  if (serviceUri) {
    const forwardedUri = await vscode.env.asExternalUri(vscode.Uri.parse(serviceUri.replace(/^ws/, "http")));
    const address = forwardedUri.toString(true);
    pageUrl.searchParams.set("uri", serviceUri.startsWith("ws") ? address.replace(/^http/, "ws") : address);
  }
  const { createPrivateRedirect } = await loadCore();
  const { origin, pathname, search } = pageUrl;
  const forwardedOrigin = (await vscode.env.asExternalUri(vscode.Uri.parse(origin))).toString(true);
  const target = new URL(`.${pathname}${search}`, forwardedOrigin.replace(/\/?$/, "/"));
  // A remote host's browser runs on another machine, and connects through a tunnel.
  const link = await createPrivateRedirect(target.href, vscode.env.remoteName === undefined);
  await vscode.env.openExternal(vscode.Uri.parse(link));
}
