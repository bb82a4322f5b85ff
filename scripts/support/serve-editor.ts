import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import type { CodeServer } from "../tools/code-server.ts";
import { getProfileArgs } from "./editor-profile.ts";
import { runSubprocess } from "./subprocess.ts";

export interface ServeOptions {
  profile: string;
  /** `null` disables authentication. Only for tests. */
  password: string | null;
  vsix?: string | undefined;
  env?: NodeJS.ProcessEnv;
  /** By default, every workspace is trusted. */
  enableWorkspaceTrust?: boolean;
}

export interface ServedEditor {
  url: string;
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

const SERVE_FLAGS = ["--disable-telemetry", "--disable-update-check"];

/** Starts code-server on a free loopback port. */
export async function serveEditor(editor: CodeServer, options: ServeOptions): Promise<ServedEditor> {
  const { profile, password, vsix } = options;
  const configPath = path.join(profile, "code-server.yaml");
  const authConfig =
    password === null ? { auth: "none", "disable-proxy": true } : { auth: "password", password };
  await writeFile(configPath, JSON.stringify(authConfig), { mode: 0o600 });
  const args = [...editor.args, `--config=${configPath}`, ...getProfileArgs(profile)];
  const env = {
    ...process.env,
    ...options.env,
    EXTENSIONS_GALLERY: "{}",
    // These would override `password`, or forward the command to the editor that hosts this terminal.
    PASSWORD: undefined,
    HASHED_PASSWORD: undefined,
    VSCODE_IPC_HOOK_CLI: undefined,
  };
  if (vsix) await runSubprocess(editor.command, [...args, "--force", `--install-extension=${vsix}`], { env });

  // Flags, unlike the configuration file, override a `PORT` variable that is set for the user's program.
  const addressFlags = ["--bind-addr=127.0.0.1:0", "--host=127.0.0.1", "--port=0"];
  const trustFlags = options.enableWorkspaceTrust ? [] : ["--disable-workspace-trust"];
  // `detached` creates a process group, so `stop` also kills the extension hosts and their children.
  const server = spawn(editor.command, [...args, ...addressFlags, ...SERVE_FLAGS, ...trustFlags], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = once(server, "exit");
  const killServer = (): void => killProcessGroup(server.pid);
  process.once("exit", killServer);

  let output = "";
  server.stderr.on("data", (text: Buffer) => (output += text.toString()));
  const listening = Promise.withResolvers<string>();
  createInterface(server.stdout).on("line", (line) => {
    output += `${line}\n`;
    const url = /listening on (http:\S+)/.exec(line)?.[1];
    if (url) listening.resolve(url);
  });
  exited.then(
    () => listening.reject(new Error(`code-server exited before it listened on a port.\n${output}`)),
    listening.reject,
  );
  return {
    url: await listening.promise,
    exited,
    async stop() {
      process.off("exit", killServer);
      killServer();
      await exited;
    },
  };
}

function killProcessGroup(leaderPid: number | undefined): void {
  try {
    if (leaderPid !== undefined) process.kill(-leaderPid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/**
 * Returns the URL that opens `workspacePath`, a directory or a `.code-workspace` file.
 * `payload` contains the equivalents of the desktop editor's command-line options.
 */
export function getWorkbenchUrl(
  baseUrl: string,
  workspacePath: string,
  payload: [string, string][] = [],
): string {
  const options = payload.length > 0 ? `&payload=${encodeURIComponent(JSON.stringify(payload))}` : "";
  const parameterName = workspacePath.endsWith(".code-workspace") ? "workspace" : "folder";
  return `${baseUrl}?${parameterName}=${encodeURIComponent(workspacePath).replaceAll("%2F", "/")}${options}`;
}
