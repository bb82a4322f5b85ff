import { createInterface } from "node:readline";
import { logRejection } from "../system/log.ts";
import { spawnProcess, type OwnedProcess } from "../system/processes.ts";
import { SerialQueue } from "../system/queue.ts";

/** Prints the name of each signal, and an empty line for each input line. A signal interrupts `read`. */
const MONITOR_SCRIPT = `for name in "$@"; do trap "echo SIG$name; signaled=1" "$name"; done
while signaled=; read -r line && echo || [ "$signaled" ]; do :; done`;

/**
 * Distinguishes a signal sent to the process group, such as Ctrl+C, from one sent only to this process.
 * The program has already received a group signal, so it must not be forwarded.
 *
 * Node does not expose a signal's target, so an idle shell in the group reports the group signals.
 * Without a shell, every signal is forwarded.
 */
export class GroupSignalMonitor {
  private shell: OwnedProcess | undefined;
  private lines: AsyncIterator<string, undefined> | undefined;
  /** The group signals that are not yet matched to a signal received by this process. */
  private readonly unmatchedSignals: string[] = [];
  private readonly queue = new SerialQueue();

  constructor(private readonly signals: readonly NodeJS.Signals[]) {}

  spawnShell(): void {
    // On Windows, every process attached to a console receives its Ctrl+C.
    if (process.platform === "win32") return;
    const args = ["-c", MONITOR_SCRIPT, "sh", ...this.signals.map((signal) => signal.slice("SIG".length))];
    const { stdout, exited } = (this.shell = spawnProcess({ executable: "/bin/sh", args, cwd: "/" }));
    logRejection("signals", exited);
    if (stdout) this.lines = createInterface(stdout)[Symbol.asyncIterator]();
  }

  /** Returns whether the group received `signal`. Each delivery matches one call. */
  consumeSignal(signal: NodeJS.Signals): Promise<boolean> {
    return this.queue.run(async () => {
      await this.readPendingSignals();
      const index = this.unmatchedSignals.indexOf(signal);
      if (index >= 0) this.unmatchedSignals.splice(index, 1);
      return index >= 0;
    });
  }

  private async readPendingSignals(): Promise<void> {
    this.shell?.stdin?.write("\n");
    while (this.lines) {
      const { done, value } = await this.lines.next();
      if (done) this.spawnShell();
      if (!value) return;
      this.unmatchedSignals.push(value);
    }
  }
}
