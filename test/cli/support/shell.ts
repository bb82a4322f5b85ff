import { waitForSettlement } from "../../../src/system/promises.ts";
import { CLI_PATH, spawnPiped } from "./command.ts";

const OUTPUT_TIMEOUT_MS = 60_000;
const PROMPT = /ready> /;

/** Opens an interactive shell on a pseudo-terminal, which the system's `script` provides. */
export async function openShell(cwd: string) {
  // On macOS, `script` reads from a pipe but not from the socket that Node uses for stdin.
  const script =
    process.platform === "darwin" ? "cat | script -q /dev/null sh -i" : "exec script -qc 'sh -i' /dev/null";
  const { child } = spawnPiped("sh", ["-c", script], {
    cwd,
    env: { SHELL: "/bin/sh", TERM: "xterm", NODE: process.execPath, CLI_PATH },
  });
  let unreadOutput = "";
  let nextChunk = Promise.withResolvers<void>();
  child.stdout.on("data", (text: string) => {
    unreadOutput += text;
    nextChunk.resolve();
    nextChunk = Promise.withResolvers<void>();
  });

  /** Consumes and returns the terminal output up to the point where all `patterns` have matched, in any order. */
  async function waitForOutput(...patterns: RegExp[]) {
    for (;;) {
      const matches = patterns.map((pattern) => pattern.exec(unreadOutput));
      if (matches.every((match) => match !== null)) {
        const output = unreadOutput.slice(
          0,
          Math.max(...matches.map((match) => match.index + match[0].length)),
        );
        unreadOutput = unreadOutput.slice(output.length);
        return output;
      }
      if (!(await waitForSettlement(nextChunk.promise, OUTPUT_TIMEOUT_MS)))
        throw new Error(`Timed out waiting for ${patterns}. Unread output: ${JSON.stringify(unreadOutput)}`);
    }
  }
  const typeText = (text: string) => void child.stdin.write(text);
  const waitForPrompt = () => waitForOutput(PROMPT);

  /** Runs `command` and returns its output. */
  async function runCommand(command: string) {
    typeText(`${command}\n`);
    return (await waitForPrompt()).split("\r\n").slice(1, -1).join("\n");
  }

  await runCommand(`stty rows 24 cols 120; PS1='ready''> '; hotdart() { "$NODE" "$CLI_PATH" "$@"; }`);
  return { pid: child.pid!, waitForOutput, typeText, waitForPrompt, runCommand };
}
