import { basename } from "node:path";
import type * as vscode from "vscode";
import type { EditorSession } from "../session/sessions.ts";

/** The status bar content for one session: whether the editor's text is loaded, and the click command. */
export interface StatusText {
  /** With several sessions, the status bar shows the one with the highest priority. */
  priority: number;
  icon: string;
  text: string;
  severity?: "warning" | "error";
  command: vscode.Command;
}

const SHOW_RELOADS = { title: "Click to show the reloads", command: "hotdart.reloads.focus" };
const SHOW_PROBLEMS = { title: "Click to show the problems", command: "workbench.actions.view.problems" };
const RESTART = { title: "Click to restart, with fresh state", command: "hotdart.hotRestart" };
const RELOAD = { title: "Click to save and reload", command: "hotdart.saveAndReload" };

export function getStatusText(session: EditorSession): StatusText {
  const { program, lastReport, progressMessage } = session;
  const [problem] = lastReport?.problems ?? [];
  switch (program.status) {
    case "starting":
    case "compiling": {
      const text = progressMessage ?? (program.status === "starting" ? "Starting" : "Compiling");
      return { priority: 3, icon: "sync~spin", text, command: SHOW_RELOADS };
    }
    case "waiting": {
      const text = "Waiting for the program";
      return { priority: 5, icon: "watch", text, severity: "warning", command: RESTART };
    }
    case "error": {
      const location = problem?.path && [basename(problem.path), problem.line].filter(Boolean).join(":");
      const text = `Error${location ? ` at ${location}` : ""}: ${problem?.message ?? "not reloaded"}`;
      const command = location ? SHOW_PROBLEMS : SHOW_RELOADS;
      return { priority: 6, icon: "error", text, severity: "error", command };
    }
    case "restartNeeded": {
      const staleNames = lastReport?.needsRestart.map(({ name }) => name).join(", ");
      const cause = lastReport?.outcome === "rejected" ? problem?.message : staleNames;
      const text = cause ? `Restart needed: ${cause}` : "Restart needed";
      return { priority: 4, icon: "debug-restart", text, severity: "warning", command: RESTART };
    }
    case "outdated":
      return { priority: 2, icon: "circle-outline", text: "Saved, not reloaded", command: RELOAD };
    case "ended":
      return { priority: 1, icon: "debug-stop", text: "Ended", command: RESTART };
    case "live": {
      if (session.getUnsavedDocuments().length > 0) {
        return { priority: 2, icon: "circle-filled", text: "Unsaved edits are not running", command: RELOAD };
      }
      const hasLoaded = lastReport?.outcome === "applied" || lastReport?.outcome === "restarted";
      const text = hasLoaded
        ? `Live: ${session.describeReport(lastReport).headline.replace(/\.$/, "")}`
        : "Live";
      const severity = hasLoaded && problem ? "warning" : undefined;
      return { priority: 0, icon: "flame", text, severity, command: SHOW_RELOADS };
    }
  }
}
