import * as vscode from "vscode";
import type { Report } from "../../reload/report.ts";
import { describeExit } from "../../system/processes.ts";
import { showNotification } from "../ui.ts";
import type { EditorSession, SessionRegistry } from "./sessions.ts";

/** The only notifications that a running program causes. Each has a button that restarts it or a frame. */
export function registerRestartPrompts(sessions: SessionRegistry): vscode.Disposable[] {
  const promptRestart = (session: EditorSession, text: string, rejection?: Report): void =>
    showNotification("Warning", text, {
      "Hot Restart": () =>
        sessions.all.includes(session)
          ? session.sendRequest("hotRestart")
          : vscode.debug.startDebugging(
              session.debugSession.workspaceFolder,
              session.debugSession.configuration,
            ),
      ...(rejection?.canForce && {
        // The notification can outlive its edit, and must not force another.
        "Reload Anyway": () =>
          session.lastReport?.problems === rejection.problems && session.sendRequest("hotReload", true),
      }),
    });
  return [
    sessions.onDidStart((session) => {
      session.program.on("report", (report) => {
        if (report.outcome === "rejected")
          promptRestart(session, `Not reloaded. ${report.problems[0]?.message ?? ""}`, report);
      });
      session.program.on("exit", (exit) => {
        if (exit?.signal) promptRestart(session, `${session.name} was terminated by ${describeExit(exit)}.`);
      });
    }),
    vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (event !== "hotdart.frameOutdated") return;
      const { frameId, name } = body as { frameId: number; name: string };
      showNotification("Information", `The paused frame of ${name} still runs its old code.`, {
        "Rerun with New Code": () => session.customRequest("restartFrame", { frameId }),
      });
    }),
  ];
}
