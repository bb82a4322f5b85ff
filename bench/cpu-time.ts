import { existsSync, readFileSync } from "node:fs";

export const CLOCK_TICK_MS = 10;

/** The user and system time of a Linux process. */
export function readCpuTimeMs(pid: number): number {
  const fields = existsSync(`/proc/${pid}`)
    ? readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /, "")
        .split(" ")
    : [];
  return (Number(fields[11] ?? 0) + Number(fields[12] ?? 0)) * CLOCK_TICK_MS;
}
