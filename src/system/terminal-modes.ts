import { spawnSync } from "node:child_process";
import { isatty } from "node:tty";

/** Returns a function that restores stdin's terminal modes. A program may exit with echo or line mode off. */
export function saveTerminalModes(): () => void {
  const modes = isatty(0) ? runTerminalTool("stty", "-g") : undefined;
  return () => {
    if (modes) runTerminalTool("stty", modes);
  };
}

/** Runs a POSIX tool with this process's stdin. Returns its stdout, or undefined on failure. */
export function runTerminalTool(tool: string, ...args: string[]): string | undefined {
  if (process.platform === "win32") return undefined;
  const { status, stdout } = spawnSync(tool, args, {
    stdio: ["inherit", "pipe", "ignore"],
    encoding: "utf8",
  });
  return status === 0 ? stdout.trim() : undefined;
}
