import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

export interface ProcessInfo {
  pid: number;
  parentPid: number;
  rssKilobytes: number;
  /** A bit mask of the signals that have not been delivered yet. */
  pendingSignals: bigint;
  command: string;
}

const POSIX_LIST_COMMAND = ["ps", "-A", "-ww", "-o", "pid=,ppid=,rss=,pending=,stat=,command="];
/** Prints the same columns. */
const WINDOWS_LIST_COMMAND = [
  ...["powershell.exe", "-NoProfile", "-Command"],
  "Get-CimInstance Win32_Process | Where-Object ProcessId -NotIn 0, $PID | ForEach-Object { " +
    "($_.ProcessId, $_.ParentProcessId, ($_.WorkingSetSize -shr 10), 0, 'S', ($_.Name + ' ' + $_.CommandLine)) -join ' ' }",
];

/** Returns the variables that select a process's temp directory, on every system. */
export const createTempEnv = (directory: string) => ({ TMPDIR: directory, TEMP: directory, TMP: directory });

function listLiveProcesses(): ProcessInfo[] {
  const [executable = "", ...args] = process.platform === "win32" ? WINDOWS_LIST_COMMAND : POSIX_LIST_COMMAND;
  const table = execFileSync(executable, args, { encoding: "utf8", maxBuffer: Infinity });
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+([\da-f]+)\s+[^Z\s]\S*\s+(.*)$/gm)].map(
    ([, pid, parent, rss, pending, command]) => ({
      pid: Number(pid),
      parentPid: Number(parent),
      rssKilobytes: Number(rss),
      pendingSignals: BigInt(`0x${pending}`),
      command: command ?? "",
    }),
  );
}

/** Returns the process `pid` and all its descendants. */
export function getProcessTree(pid: number, processes = listLiveProcesses()): ProcessInfo[] {
  const children = processes.filter(
    ({ parentPid, command }) => parentPid === pid && !command.startsWith("ps "),
  );
  return [
    ...processes.filter((info) => info.pid === pid),
    ...children.flatMap((child) => getProcessTree(child.pid, processes)),
  ];
}

/** Returns the `processes` that are still alive after 10 s. It polls, because only a parent is notified of an exit. */
export async function findLeakedProcesses(processes: ProcessInfo[]): Promise<ProcessInfo[]> {
  const deadlineMs = Date.now() + 10_000;
  for (;;) {
    const alive = listLiveProcesses().filter(({ pid }) => processes.some((info) => info.pid === pid));
    if (alive.length === 0 || Date.now() > deadlineMs) return alive;
    await delay(20);
  }
}

/** The kernel coalesces a signal with a pending one of the same number, so call this before sending the next. */
export async function waitForSignalDelivery(rootPid: number): Promise<void> {
  const sighupSigintSigtermMask = 0x4003n;
  while (getProcessTree(rootPid).some(({ pendingSignals }) => pendingSignals & sighupSigintSigtermMask))
    await delay(5);
}
