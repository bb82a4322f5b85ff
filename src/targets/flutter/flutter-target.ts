import { dirname, join } from "node:path";
import type { LoadResult } from "../../reloaders/reloader.ts";
import type { Task } from "../../reloaders/task.ts";
import { parseCompileErrors } from "../../reloaders/tool-errors.ts";
import { PACKAGE_CONFIG, Packages } from "../../sdk/packages.ts";
import { getErrorMessage, UserError } from "../../system/errors.ts";
import { findNearestFile } from "../../system/paths.ts";
import { detachVm, inspectVm, stopPausingNewIsolates } from "../attached-vm.ts";
import { connectToVm } from "../connect-vm.ts";
import type { Run, StopMode, Target, TargetCapabilities, TargetFactory, TargetHost } from "../target.ts";
import { FlutterApp } from "./app.ts";
import { AssetTracker } from "./assets.ts";
import { FlutterReloader } from "./flutter-reloader.ts";
import { createFlutterCommand, createRunArguments, getBuildMode } from "./tool.ts";

export const createTarget: TargetFactory = (host) => new FlutterTarget(host);

/** Runs an app through the `flutter` tool, which builds, installs and compiles. We debug, watch and report. */
export class FlutterTarget implements Target {
  readonly capabilities: TargetCapabilities = { canDetach: true, canRestart: true };
  private readonly host: TargetHost;
  private readonly runArguments: string[];
  private readonly assets: AssetTracker;
  private readonly directory: string;
  private app: FlutterApp | undefined;
  private reloader: FlutterReloader | undefined;
  private hasRun = false;

  constructor(host: TargetHost, attachUri?: string) {
    const { cwd, program, mode } = host.options;
    if (mode !== "jit")
      throw new UserError(
        `"mode" is "${mode}", but applies only to Dart programs. Set "flutterMode" instead.`,
      );
    const pubspec = findNearestFile(program || cwd, "pubspec.yaml") ?? join(cwd, "pubspec.yaml");
    this.host = host;
    this.runArguments = createRunArguments(host.options, attachUri);
    this.assets = new AssetTracker(pubspec, host.fileCache);
    this.directory = dirname(pubspec);
    const buildMode = getBuildMode(host.options);
    const message = `A Flutter ${buildMode} build cannot be reloaded or debugged. Restart builds it again.`;
    if (buildMode !== "debug") this.capabilities.reloadError = { outcome: "rejected", message };
  }

  /** A build that cannot hot restart is stopped, and built again. */
  get isClosed(): boolean {
    return !this.reloader || this.app?.hasExited !== false;
  }

  *listInputs(): Iterable<[string, string | undefined]> {
    yield* this.reloader?.inputs ?? [];
    yield* this.assets.inputs;
  }

  async startRun(task: Task): Promise<LoadResult> {
    const { host, reloader, app: runningApp } = this;
    if (reloader && runningApp)
      return reloader.restartProgram(task, () => runningApp.sendRestart(true, false));
    await host.endRun();
    let launchTask: Task | undefined = task;
    const { reloadError } = this.capabilities;
    const setup = { ...host.options, sdk: host.sdk, cwd: this.directory };
    const app = (this.app = new FlutterApp(createFlutterCommand(setup, this.runArguments), {
      onOutput: (text, isError) => host.printOutput(text, isError ? "stderr" : "stdout"),
      onProgress: (message) => launchTask?.reportProgress(message),
      onDevTools: (uri) => reloadError && host.printOutput(`DevTools: ${uri}\n`, "console"),
    }));
    try {
      await task.stopwatch.timePhase("build", () => app.started);
      const run = reloadError ? { release: this.endApp.bind(this) } : await this.connectVm(app, task);
      this.hasRun = true;
      await host.beginRun({ ...run, process: app.process });
      return { outcome: "restarted" };
    } catch (error) {
      await this.endApp("stop");
      return this.explainLaunchError(error, app.errorOutput);
    } finally {
      launchTask = undefined;
    }
  }

  async dispose(stopMode: StopMode): Promise<void> {
    // Once there is a run, its end stops the tool.
    if (!this.hasRun) await this.endApp(stopMode);
  }

  /** An app that we attached to is never stopped. */
  private shouldDetach(stopMode: StopMode): boolean {
    return stopMode === "detach" || this.host.options.request === "attach";
  }

  private async endApp(stopMode: StopMode): Promise<void> {
    await this.app?.endApp(this.shouldDetach(stopMode) ? "detach" : "stop");
  }

  private async connectVm(app: FlutterApp, task: Task): Promise<Run> {
    const attached = await inspectVm(await connectToVm({ vmServiceUri: await app.serviceUri }, task));
    const { vm } = attached;
    const reloader = new FlutterReloader(this.host, this.assets, {
      vm,
      packages: this.loadPackages(),
      directory: this.directory,
      canRestartUnpaused: this.host.options.request === "attach",
      sendReload: (pause) => app.sendRestart(false, pause),
    });
    await task.stopwatch.timePhase("sources", () => reloader.readInitialState());
    this.reloader = reloader;
    return {
      vm,
      listReloaders: () => [reloader],
      prepareIsolate: (isolate) => reloader.prepareIsolate(isolate),
      release: async (stopMode) => {
        if (this.shouldDetach(stopMode)) await detachVm(attached, () => stopPausingNewIsolates(vm));
        await this.endApp(stopMode);
      },
    };
  }

  private explainLaunchError(error: unknown, errorOutput: string): LoadResult {
    const { options, fileCache } = this.host;
    const problems = parseCompileErrors(errorOutput, this.directory, this.loadPackages());
    for (const { path } of [...problems, { path: options.program }])
      if (path) this.assets.inputs.set(path, fileCache.readFile(path));
    if (problems.length > 0) return { outcome: "compileError", problems };
    const message = `${getErrorMessage(error)} ${errorOutput.trim().split("\n").at(-1) ?? ""}`.trim();
    return { outcome: "failed", problems: [{ message }] };
  }

  private loadPackages(): Packages {
    return Packages.loadConfig(findNearestFile(this.directory, PACKAGE_CONFIG));
  }
}
