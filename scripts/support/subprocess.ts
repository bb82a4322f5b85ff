import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";

/** Runs `command` without a shell, and returns its stdout and stderr. On failure, the error includes them. */
export async function runSubprocess(
  command: string,
  args: string[],
  options: SpawnOptions = {},
): Promise<string> {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => (output += text));
  }
  const [exitCode, signal] = (await once(child, "close")) as [number | null, string | null];
  if (exitCode === 0) return output;
  const status = exitCode === null ? `signal ${String(signal)}` : `exit code ${exitCode}`;
  throw new Error(`${[command, ...args].join(" ")} failed with ${status}.\n${output}`.trim());
}
