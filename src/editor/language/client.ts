// A separate bundle, because vscode-languageclient is larger than the rest of the extension.
import { spawn, type ChildProcess } from "node:child_process";
import { constants, setPriority } from "node:os";
import type { LogOutputChannel } from "vscode";
import { LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import { version } from "../../../package.json";
import { DART_SELECTOR } from "../documents.ts";

export interface DartLanguageClient {
  start(): Promise<void>;
  /** Never rejects, and kills the server even if it has crashed or is unresponsive. */
  stop(): Promise<void>;
}

/** The client restarts the server after a crash, and shows an error after repeated crashes. */
export function createLanguageClient(dart: string, outputChannel: LogOutputChannel): DartLanguageClient {
  let server: ChildProcess | undefined;
  const client = new LanguageClient("hotdart", "Dart", () => Promise.resolve((server = spawnServer(dart))), {
    documentSelector: [DART_SELECTOR, { scheme: "file", pattern: "**/{pubspec,analysis_options}.yaml" }],
    initializationOptions: { suggestFromUnimportedLibraries: true },
    outputChannel,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
  });
  return {
    start: () => client.start(),
    async stop() {
      await Promise.allSettled([client.dispose()]);
      // vscode-languageclient kills only a server that it spawned itself.
      server?.kill("SIGKILL");
    },
  };
}

/** The server exits when its stdin closes, so it cannot outlive the editor. */
function spawnServer(dart: string): ChildProcess {
  const args = ["language-server", "--client-id=hotdart", `--client-version=${version}`];
  const server = spawn(dart, args, { windowsHide: true });
  // The same keystrokes and saves trigger analysis and reloads, and the reload must get the CPU first.
  if (server.pid !== undefined) setPriority(server.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  return server;
}
