import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { basename, join } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { UserError } from "../../system/errors.ts";
import type { ExitStatus, Spawner } from "../../system/processes.ts";
import { raceAbort, waitForSettlement } from "../../system/promises.ts";
import { createTempDirectory, removeTempPath } from "../../system/temp-directory.ts";
import type { DebugClient } from "../client.ts";
import { openHostChannel, type HostRequest } from "./messages.ts";

const CONNECT_TIMEOUT_MS = 30_000;
const SIGHUP_EXIT: ExitStatus = { code: 129, signal: "SIGHUP" };

type TerminalRequest = Omit<DebugProtocol.RunInTerminalRequestArguments, "args"> & { cliPath: string };

/** The editor's executable is a GUI program, for which PowerShell does not wait. It waits for `cmd /c`, which does. */
export function createHostCommand(cliPath: string, address: string, platform = process.platform): string[] {
  // Without `call`, cmd removes the first and the last quote of a command that starts with one.
  const launcher = platform === "win32" ? ["cmd.exe", "/d", "/c", "call"] : [];
  return [...launcher, process.execPath, cliPath, "terminal-host", address];
}

/** A terminal of the client. A terminal host keeps running in it, so that every restart has the same TTY. */
export class ClientTerminal {
  private readonly pendingExits = new Map<number, PromiseWithResolvers<ExitStatus>>();
  private readonly sendRequest: (request: HostRequest) => void;
  private lastId = 0;

  private constructor(private readonly socket: Socket) {
    this.sendRequest = openHostChannel(socket, "adapter", (response) => {
      const pendingExit = this.pendingExits.get(response.id);
      this.pendingExits.delete(response.id);
      if ("exit" in response) pendingExit?.resolve(response.exit);
      else pendingExit?.reject(new UserError(response.error));
    });
    socket.once("close", () => this.pendingExits.forEach(({ resolve }) => resolve(SIGHUP_EXIT)));
  }

  static async open(
    client: DebugClient,
    request: TerminalRequest,
    signal: AbortSignal,
  ): Promise<ClientTerminal> {
    const { cliPath, ...terminalArguments } = request;
    const directory = createTempDirectory("tty");
    const address = process.platform === "win32" ? join("\\\\?\\pipe", directory) : join(directory, "host");
    const server = createServer().listen(address);
    try {
      await once(server, "listening");
      const connected = once(server, "connection") as Promise<[Socket]>;
      const args = createHostCommand(cliPath, address);
      const env = process.versions.electron ? { ELECTRON_RUN_AS_NODE: "1" } : undefined;
      const opened = client.runInTerminal({ ...terminalArguments, args, env }).then(() => connected);
      const connection = raceAbort(Promise.race([connected, opened]), signal);
      if (await waitForSettlement(connection, CONNECT_TIMEOUT_MS))
        return new ClientTerminal((await connection)[0]);
      throw new UserError(
        `The terminal did not run ${basename(cliPath)}. Check its output, or remove "console".`,
      );
    } finally {
      server.close();
      removeTempPath(directory);
    }
  }

  readonly spawnProcess: Spawner = (command) => {
    const id = ++this.lastId;
    const pendingExit = Promise.withResolvers<ExitStatus>();
    this.pendingExits.set(id, pendingExit);
    if (this.socket.destroyed) pendingExit.resolve(SIGHUP_EXIT);
    this.sendRequest({ id, spawn: command });
    return {
      pid: undefined,
      exited: pendingExit.promise,
      stdin: null,
      stdout: null,
      stderr: null,
      kill: (signal) => this.sendRequest({ id, kill: signal }),
      stopTree: async (stopTimeoutMs) => {
        this.sendRequest({ id, stopTimeoutMs });
        await Promise.allSettled([pendingExit.promise]);
      },
    };
  };

  close(): void {
    this.socket.destroy();
  }
}
