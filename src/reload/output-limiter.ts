import type { Writable } from "node:stream";
import type { OwnedProcess } from "../system/processes.ts";

const PAUSE_THRESHOLD_BYTES = 256 * 1024;
const DISCARD_THRESHOLD_BYTES = 8 * 1024 * 1024;

interface OutputLimiterHost {
  /** Returns the running program's process, if it has one. */
  getProcess(): OwnedProcess | undefined;
  printMessage(message: string): void;
}

/**
 * Bounds the output that is buffered for a client that has stopped reading `destination`. A program with
 * piped streams blocks in its write, and loses nothing. Output that cannot be paused is discarded, and counted.
 */
export class OutputLimiter {
  private readonly destination: Writable;
  private readonly host: OutputLimiterHost;
  private readonly observedProcesses = new WeakSet<OwnedProcess>();
  private readonly exitedProcesses = new WeakSet<OwnedProcess>();
  private pausedProcess: OwnedProcess | undefined;
  private discardedLength = 0;

  constructor(destination: Writable, host: OutputLimiterHost) {
    this.destination = destination;
    this.host = host;
    destination.on("drain", () => this.handleDrain());
  }

  /** Returns whether the caller may write `text`, which is output of the program. */
  acceptOutput(text: string): boolean {
    const { writableLength } = this.destination;
    if (writableLength > PAUSE_THRESHOLD_BYTES) this.pauseProcess();
    if (writableLength <= DISCARD_THRESHOLD_BYTES) return true;
    this.discardedLength += text.length;
    return false;
  }

  private pauseProcess(): void {
    const child = this.host.getProcess();
    if (!child || this.exitedProcesses.has(child)) return;
    this.pausedProcess = child;
    for (const stream of [child.stdout, child.stderr]) stream?.pause();
    if (this.observedProcesses.has(child)) return;
    this.observedProcesses.add(child);
    // The rest of its pipes must be read before its exit is reported.
    void Promise.allSettled([child.exited]).then(() => {
      this.exitedProcesses.add(child);
      resumeStreams(child);
    });
  }

  private handleDrain(): void {
    const { pausedProcess, discardedLength } = this;
    this.pausedProcess = undefined;
    this.discardedLength = 0;
    if (pausedProcess) resumeStreams(pausedProcess);
    if (discardedLength > 0)
      this.host.printMessage(
        `${discardedLength} characters of output were discarded, because the client did not read them.`,
      );
  }
}

function resumeStreams({ stdout, stderr }: OwnedProcess): void {
  for (const stream of [stdout, stderr]) stream?.resume();
}
