// The watchdog process runs the source text of these functions. They must not refer to imports or constants.

export interface ProcessEntry {
  pid: number;
  parentPid: number;
  groupId: number;
  commandLine: string;
}

/** Returns every process of a POSIX system, or none if it has no `ps`. */
export function listProcesses(): Promise<ProcessEntry[]> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const args = ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "args="];
  return new Promise<string>((resolve) => {
    execFile("ps", args, { maxBuffer: Infinity, timeout: 2000 }, (_error, table) => resolve(table));
  }).then(
    (table) =>
      Array.from(
        table.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm),
        ([, pid, parentPid, groupId, commandLine = ""]) => ({
          pid: Number(pid),
          parentPid: Number(parentPid),
          groupId: Number(groupId),
          commandLine,
        }),
      ),
    () => [],
  );
}

/**
 * Ends the process `id` and its descendants, or the process group `-id` if `id` is negative. They get SIGTERM, and
 * SIGKILL after `timeoutMs`. A descendant in another process group has detached itself, and keeps running.
 *
 * Windows has no signal that a Dart program can handle, so there the tree is terminated at once.
 */
export async function stopProcessTree(id: number, timeoutMs: number): Promise<void> {
  if (process.platform === "win32") {
    const { execFile } = process.getBuiltinModule("node:child_process");
    // A bare name would be searched in the working directory first.
    const taskkill = `${process.env.SystemRoot ?? "C:\\Windows"}\\System32\\taskkill.exe`;
    await new Promise((resolve) => {
      execFile(taskkill, ["/pid", String(id), "/t", "/f"], { windowsHide: true }, resolve);
    });
    return;
  }
  const ids = new Set([id]);
  const processes = id > 0 ? await listProcesses() : [];
  const rootGroupId = processes.find(({ pid }) => pid === id)?.groupId;
  for (const ancestorPid of ids)
    for (const { pid, parentPid, groupId } of processes)
      if (parentPid === ancestorPid && groupId === rootGroupId) ids.add(pid);

  const sendSignal = (signal: NodeJS.Signals | 0): void => {
    for (const target of ids) {
      try {
        process.kill(target, signal);
      } catch {
        ids.delete(target);
      }
    }
  };
  if (timeoutMs > 0) sendSignal("SIGTERM");
  // Only a parent is notified of an exit.
  const deadlineMs = performance.now() + timeoutMs;
  while (ids.size > 0 && performance.now() < deadlineMs) {
    await new Promise((resolve) => setTimeout(resolve, 1));
    sendSignal(0);
  }
  sendSignal("SIGKILL");
}
