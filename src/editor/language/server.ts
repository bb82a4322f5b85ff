import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import { SerialQueue } from "../../system/queue.ts";
import { isDartCodeEnabled } from "../dart-code.ts";
import { isDartFile } from "../documents.ts";
import { findWorkspaceSdk, isSdkSettingChange, SDK_ERROR_ACTIONS } from "../sdk/workspace-sdk.ts";
import { getSetting } from "../settings.ts";
import { registerCommand, runWithErrorNotification } from "../ui.ts";
import type { DartLanguageClient } from "./client.ts";

/** Runs one language server per window, starting when the first Dart file is opened. */
export function registerLanguageServer(): { dispose(): void }[] {
  const server = new LanguageServer();
  setTimeout(() => server.updateEnablement());
  return [
    server,
    registerCommand("restartLanguageServer", () => server.restart()),
    vscode.workspace.onDidOpenTextDocument(() => server.updateEnablement()),
    vscode.extensions.onDidChange(() => server.updateEnablement()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (isSdkSettingChange(event)) void server.restart();
      else server.updateEnablement();
    }),
  ];
}

class LanguageServer {
  private readonly queue = new SerialQueue();
  private client: DartLanguageClient | undefined;
  private outputChannel: vscode.LogOutputChannel | undefined;
  private firstFile: vscode.Uri | undefined;
  private isEnabled = false;

  /** Recomputes `isEnabled`, and starts or stops the server if it changed. */
  updateEnablement(): void {
    this.firstFile ??= vscode.workspace.textDocuments.find(isDartFile)?.uri;
    const wasEnabled = this.isEnabled;
    this.isEnabled = this.firstFile !== undefined && getSetting("languageServer") && !isDartCodeEnabled();
    if (this.isEnabled !== wasEnabled) void this.restart();
  }

  restart(): Promise<void> {
    return this.queue.run(async () => {
      await this.stopClient();
      if (this.isEnabled) await runWithErrorNotification(() => this.startClient(), SDK_ERROR_ACTIONS);
    });
  }

  dispose(): void {
    this.isEnabled = false;
    logRejection("language server", this.stopClient());
  }

  private async startClient(): Promise<void> {
    const { root, dart, version } = await findWorkspaceSdk(this.firstFile);
    const versionFile = join(root, "version");
    if (!existsSync(versionFile)) {
      throw new UserError(
        `The Dart language server cannot start, because this SDK has no "version" file. ` +
          `Write ${version} in ${versionFile}, or choose another SDK. Running and reloading work without it.`,
      );
    }
    const { createLanguageClient } = await import("./client.ts");
    this.outputChannel ??= vscode.window.createOutputChannel("Hotdart Language Server", { log: true });
    this.client = createLanguageClient(dart, this.outputChannel);
    await this.client.start();
  }

  private async stopClient(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.stop();
  }
}
