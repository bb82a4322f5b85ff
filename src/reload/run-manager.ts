import type { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import type { Sources } from "../compiler/sources.ts";
import { forwardFlutterErrors } from "../reloaders/flutter-framework.ts";
import type { LoadResult } from "../reloaders/reloader.ts";
import type { Task } from "../reloaders/task.ts";
import { mergeSources } from "../reloaders/vm-state.ts";
import { detectVmCapabilities } from "../sdk/capabilities.ts";
import { findPackageRoot } from "../sdk/packages.ts";
import { registerDefines } from "../system/defines.ts";
import { UserError } from "../system/errors.ts";
import { containsPath } from "../system/paths.ts";
import { describeExit } from "../system/processes.ts";
import type { ProgramOptions } from "../targets/options.ts";
import { importTarget } from "../targets/registry.ts";
import type { Run, StopMode, Target, TargetCapabilities, TargetHost } from "../targets/target.ts";
import type { Vm } from "../vm/vm.ts";
import type { ProgramEvents } from "./program-events.ts";
import type { ReloadServices } from "./reload-services.ts";
import { RunMonitor } from "./run-monitor.ts";

export interface RunManagerHost extends Omit<TargetHost, "beginRun" | "endRun" | "printOutput"> {
  events: EventEmitter<ProgramEvents>;
  services: ReloadServices;
  /** The run has exited by itself, or its VM has disconnected. */
  onRunLost(hasExited: boolean): void;
}

/** Owns a program's target and its current run. */
export class RunManager {
  readonly options: ProgramOptions;
  target: Target | undefined;
  private readonly host: RunManagerHost & TargetHost;
  private readonly projectDirectory: string;
  private monitor: RunMonitor | undefined;
  private lastRun: Run | undefined;
  private isStopped = false;

  constructor(host: RunManagerHost) {
    const { program, localRoot, cwd, vmAdditionalArgs, toolArgs } = (this.options = host.options);
    registerDefines([...vmAdditionalArgs, ...toolArgs], cwd);
    this.projectDirectory = program ? findPackageRoot(program) : (localRoot ?? cwd);
    // A file change that cannot be reloaded has no report.
    host.events.on("status", (status) => {
      const message = status === "outdated" && this.describeMissingProject();
      if (message) this.printMessage(message);
    });
    this.host = {
      ...host,
      beginRun: (run) => this.beginRun(run),
      endRun: (nextVm) => this.endRun("stop", nextVm),
      printOutput: (text, category) => host.events.emit("output", text, category),
    };
  }

  /** Undefined while the program is not running. */
  get run(): Run | undefined {
    return this.monitor?.run;
  }

  /** The code of the current run, or of the last one. */
  get sources(): Sources {
    return mergeSources(this.lastRun?.listReloaders?.() ?? []);
  }

  get capabilities(): TargetCapabilities | undefined {
    const capabilities = this.target?.capabilities;
    const message = capabilities && this.describeMissingProject();
    return message ? { ...capabilities, reloadError: { outcome: "failed", message } } : capabilities;
  }

  /** The next start attaches again, which restarts nothing. */
  get isReattachNeeded(): boolean {
    return this.options.request === "attach" && this.lastRun !== undefined && this.target?.isClosed === true;
  }

  async startRun(task: Task): Promise<LoadResult> {
    const missingProject = this.describeMissingProject();
    if (missingProject) throw new UserError(missingProject);
    if (!this.target || this.target.isClosed) {
      const target = await (await importTarget(this.options)).createTarget(this.host, task);
      await this.target?.dispose?.("stop");
      this.target = target;
      if (task.signal.aborted) await target.dispose?.("stop");
      task.signal.throwIfAborted();
    }
    const isFirstRun = !this.lastRun;
    const result = await this.target.startRun(task);
    const { reloadError } = this.target.capabilities;
    if (result.outcome === "restarted" && isFirstRun && reloadError) this.printMessage(reloadError.message);
    return result;
  }

  async stopProgram(stopMode: StopMode): Promise<void> {
    this.isStopped = true;
    await Promise.all([this.target?.dispose?.(stopMode), this.endRun(stopMode)]);
  }

  printMessage(message: string): void {
    this.host.printOutput(`${message}\n`, "console");
  }

  private describeMissingProject(): string | undefined {
    const { projectDirectory, options } = this;
    if (existsSync(projectDirectory)) return undefined;
    // An attach may start in a directory that has none of the program's sources.
    if (!options.program && !this.sources.keys().some((path) => containsPath(projectDirectory, path)))
      return undefined;
    return `The project directory ${projectDirectory} has been renamed or deleted. Restore it, or stop and start again in its new location.`;
  }

  private async beginRun(run: Run): Promise<void> {
    if (this.isStopped) throw new UserError("The program has been stopped.");
    const { host } = this;
    this.lastRun = run;
    this.monitor = new RunMonitor(run, {
      onOutput: (text, category) => host.printOutput(text, category),
      onExit: (exit) => {
        this.monitor = undefined;
        if (exit?.signal)
          this.printMessage(`The Dart VM was ended by ${describeExit(exit)}. Restart to run it again.`);
        host.onRunLost(true);
        host.events.emit("exit", exit);
      },
      onDisconnect: (reason) => {
        this.printMessage(`${reason}, so the program cannot be reloaded. Restart it to continue.`);
        host.onRunLost(false);
      },
    });
    const { vm } = run;
    if (!vm) return;
    vm.service.capabilities = detectVmCapabilities(host.sdk.capabilities, vm.protocolVersion);
    forwardFlutterErrors(vm, (text) => host.printOutput(text, "stderr"));
    host.events.emit("vm", vm);
    await host.debugger?.attachVm(vm);
    await vm.resumeNewIsolates(async (isolate) => {
      await run.prepareIsolate?.(isolate);
      await host.debugger?.prepareIsolate(isolate);
    });
    if (!run.release) host.services.registerServices(vm);
  }

  private async endRun(stopMode: StopMode, nextVm?: Vm): Promise<void> {
    const { monitor } = this;
    this.monitor = undefined;
    await monitor?.endRun(stopMode, () => this.host.services.respondToRestarts(monitor.run.vm, nextVm));
  }
}
