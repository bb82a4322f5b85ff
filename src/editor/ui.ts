import * as vscode from "vscode";
import { getErrorMessage, getErrorStack } from "../system/errors.ts";
import { appendLog, redactAuthCodes } from "../system/log.ts";

/** Maps each button title to its handler. */
export type NotificationActions = Record<string, () => unknown>;
type NotificationKind = "Information" | "Warning" | "Error";

const STATUS_MESSAGE_DURATION_MS = 5000;
const ZERO_WIDTH_SPACE = "\u200b";

/** The editor renders `[label](command:id)` as a link and `$(name)` as an icon. Dart code and paths can contain both. */
export function escapeMarkup(text: string): string {
  return text.replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

/** Shows a notification without waiting for it to close. */
export function showNotification(kind: NotificationKind, text: string, actions?: NotificationActions): void {
  const selection = vscode.window[`show${kind}Message`](escapeMarkup(text), ...Object.keys(actions ?? {}));
  void selection.then((title) => title && runWithErrorNotification(() => actions?.[title]?.()));
}

/** The error boundary: if `operation` throws, logs the error, shows it and resolves with undefined. */
export async function runWithErrorNotification<T>(
  operation: () => T | Thenable<T>,
  actions?: NotificationActions,
): Promise<T | undefined> {
  try {
    return await operation();
  } catch (error) {
    appendLog("editor", getErrorStack(error));
    showNotification("Error", redactAuthCodes(getErrorMessage(error)), actions);
    return undefined;
  }
}

export function registerCommand(name: string, handler: (...args: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`hotdart.${name}`, (...args: never[]) =>
    runWithErrorNotification(() => handler(...args)),
  );
}

/** Sets a context key for the `when` clauses of the manifest. */
export function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand("setContext", `hotdart.${name}`, value);
}

/** Shows a progress notification. Resolves with undefined if its Cancel button or `parentToken` cancels it. */
export async function runWithProgress<T>(
  title: string,
  operation: (signal: AbortSignal) => Promise<T>,
  parentToken?: vscode.CancellationToken,
): Promise<T | undefined> {
  const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, (_, buttonToken) => {
    const controller = new AbortController();
    for (const token of [buttonToken, parentToken]) token?.onCancellationRequested(() => controller.abort());
    return operation(controller.signal).catch((error: unknown) => {
      if (controller.signal.aborted) return undefined;
      throw error;
    });
  });
}

/** Shows a transient success message in the status bar. */
export function showStatusMessage(text: string): void {
  vscode.window.setStatusBarMessage(escapeMarkup(text), STATUS_MESSAGE_DURATION_MS);
}
