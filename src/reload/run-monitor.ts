import { finished } from "node:stream/promises";
import { killProcess, terminateProcess, type ExitStatus } from "../system/processes.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { OutputCategory, Run, StopMode } from "../targets/target.ts";

/** A child of the program can keep its streams open after the program has exited. */
const DRAIN_TIMEOUT_MS = 250;
/** A VM closes its service shortly before it exits. */
const EXIT_TIMEOUT_MS = 1000;

interface RunListener {
  onOutput(text: string, category: OutputCategory): void;
  /** `exit` is undefined when we only know that the connection has closed. */
  onExit(exit: ExitStatus | undefined): void;
  /** The program is still running, but its VM service is unreachable. */
  onDisconnect(reason: string): void;
}

/** Forwards a run's output, and reports its end unless `endRun` caused it. */
export class RunMonitor {
  readonly run: Run;
  private isEnding = false;
  private readonly drained: Promise<unknown>;

  constructor(run: Run, listener: RunListener) {
    const { process, vm } = (this.run = run);
    const streams = (["stdout", "stderr"] as const).map(async (category) => {
      const stream = process?.[category]?.setEncoding("utf8");
      if (stream) await finished(stream.on("data", (text: string) => listener.onOutput(text, category)));
    });
    this.drained = Promise.allSettled(streams);
    const handleExit = async (exit?: ExitStatus): Promise<void> => {
      await waitForSettlement(this.drained, DRAIN_TIMEOUT_MS);
      vm?.service.close();
      if (!this.isEnding) listener.onExit(exit);
    };
    const handleClose = async (reason: string): Promise<void> => {
      if (!process) await handleExit();
      else if (!(await waitForSettlement(process.exited, EXIT_TIMEOUT_MS)) && !this.isEnding)
        listener.onDisconnect(reason);
    };
    void process?.exited.then(handleExit, () => handleExit());
    vm?.service.once("close", (reason) => void handleClose(reason));
  }

  async endRun(stopMode: StopMode, runShutdownHook: () => Promise<void>): Promise<void> {
    this.isEnding = true;
    await runShutdownHook();
    const { process, vm, release } = this.run;
    if (release) await release(stopMode);
    // A paused program cannot handle SIGTERM, so it gets no grace period.
    else if (process) await (vm?.mainIsolate?.pause ? killProcess(process) : terminateProcess(process));
    vm?.service.close();
    await waitForSettlement(this.drained, DRAIN_TIMEOUT_MS);
  }
}
