import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describeReport } from "../reload/describe-report.ts";
import type { Program } from "../reload/program.ts";
import { isFailure, type Report } from "../reload/report.ts";
import { findSdk } from "../sdk/find-sdk.ts";
import { UserError } from "../system/errors.ts";
import { logRejection } from "../system/log.ts";
import type { ExitStatus } from "../system/processes.ts";
import type { WarmPool } from "../targets/local/warm-pool.ts";
import { parseArguments, parseOptions, ProgramArgumentsSchema } from "../targets/options.ts";
import { DebugArguments } from "./arguments.ts";
import type { DebugClient } from "./client.ts";
import { ClientConfiguration } from "./configuration.ts";
import { forwardCustomEvents } from "./custom-events.ts";
import { Debuggee } from "./debuggee.ts";
import { ClientDocuments } from "./sources/documents.ts";
import { ClientTerminal } from "./terminal/terminal.ts";

/** Signals with which a user terminates a program. After any other, the session stays open for a restart. */
const USER_SIGNALS = new Set(["SIGINT", "SIGTERM", "SIGHUP"]);

export interface DebugAdapterOptions {
  /** The script of the `hotdart` command, which a terminal runs to host the program. */
  cliPath: string;
  warmPool?: WarmPool;
  /** Called before the launch. */
  onProgram?: (program: Program) => void;
  /** Returns the editor's text of `path` if it has unsaved changes. Breakpoints then refer to that text. */
  getUnsavedText?: (path: string) => string | undefined;
}

/** Converts a failed `report` to an error, because standard DAP responses have no field for a report. */
export function createReportError(report: Report, { options, isRunning }: Program): UserError {
  const { headline, details } = describeReport(report, options.cwd, isRunning);
  return new UserError([headline, ...details.map(({ text }) => text)].join("\n"));
}

/** The state of a debug session, from launch or attach to termination. */
export class SessionLifecycle {
  readonly configuration: ClientConfiguration;
  /** Undefined until a launch or attach request has been validated. */
  debuggee: Debuggee | undefined;
  private readonly abortController = new AbortController();
  private debuggeePromise: Promise<Debuggee> | undefined;
  private launchArguments: Record<string, unknown> = {};
  private terminal: ClientTerminal | undefined;
  private restartPromise: Promise<Report> | undefined;
  private stopPromise: Promise<void> | undefined;

  constructor(
    readonly client: DebugClient,
    private readonly adapterOptions: DebugAdapterOptions,
  ) {
    this.configuration = new ClientConfiguration(client, new ClientDocuments(adapterOptions.getUnsavedText));
  }

  async getDebuggee(): Promise<Debuggee> {
    if (!this.debuggeePromise)
      throw new UserError("The session has no program. Send launch or attach first.");
    return this.debuggeePromise;
  }

  async startProgram(args: Record<string, unknown>): Promise<void> {
    if (this.debuggeePromise)
      throw new UserError(
        "This session already has a program. Start another session for a second launch or attach.",
      );
    this.launchArguments = args;
    this.debuggeePromise = this.createDebuggee(args);
    const { program, breakpoints } = await this.debuggeePromise.catch((error: unknown) => {
      this.debuggeePromise = undefined;
      throw error;
    });
    // The program waits for configurationDone, which some clients send only after this response.
    const blocked = Promise.withResolvers<void>();
    program.once("vm", () => !this.configuration.isDone && blocked.resolve());
    const launched = program.launch().then((report) => {
      if (program.isRunning && !program.vm) breakpoints.updateSites();
      if (!isFailure(report.outcome) || this.stopPromise) return;
      logRejection("stop", this.stopSession());
      throw createReportError(report, program);
    });
    await Promise.race([launched, blocked.promise]);
  }

  /** Clients resend the launch `args` with a restart request, but a hot restart keeps the original ones. */
  reportChangedArguments(args: Record<string, unknown>): void {
    const changedNames = Object.keys({ ...ProgramArgumentsSchema.entries, ...DebugArguments.entries })
      .filter((name) => name !== "request" && name in args)
      .filter((name) => !isDeepStrictEqual(args[name], this.launchArguments[name]));
    if (changedNames.length === 0) return;
    this.client.printMessage(
      `The launch configuration has changed (${changedNames.join(", ")}). Stop and start again to apply that.`,
    );
  }

  async restartProgram(reason: string): Promise<Report> {
    return (this.restartPromise = (await this.getDebuggee()).program.restart(reason));
  }

  /** An attached program always keeps running. With `mode` "detach", so does a launched Flutter app. */
  stopSession(mode: "stop" | "detach" = "stop"): Promise<void> {
    return (this.stopPromise ??= (async (): Promise<void> => {
      this.abortController.abort(new UserError("The session was stopped."));
      const debuggee = await this.debuggeePromise?.catch(() => undefined);
      if (debuggee) debuggee.isDisconnecting = true;
      await debuggee?.program.stop(mode);
      this.terminal?.close();
      this.client.sendEvent("terminated");
    })());
  }

  private async createDebuggee(args: object): Promise<Debuggee> {
    const { client } = this;
    const { cliPath, warmPool, onProgram } = this.adapterOptions;
    const { signal } = this.abortController;
    const debugOptions = parseArguments(DebugArguments, args);
    const options = parseOptions(args);
    if (debugOptions.traceMicrotasks)
      options.vmAdditionalArgs = [...options.vmAdditionalArgs, "--profile-microtasks"];
    const override = options.sdkPath ? { path: options.sdkPath, optionName: "sdkPath" } : undefined;
    const sdk = await findSdk({
      override,
      projectDirectory: options.cwd,
      packagePath: options.program || undefined,
      reportProgress: (message) => client.printMessage(message),
    });

    if (debugOptions.console !== "debugConsole" && options.request === "launch") {
      const kind = debugOptions.console === "terminal" ? "integrated" : "external";
      const request = { kind, title: basename(options.program), cwd: options.cwd, cliPath } as const;
      if (client.capabilities.supportsRunInTerminalRequest)
        this.terminal = await ClientTerminal.open(client, request, signal);
      else
        client.printMessage("This editor cannot open a terminal, so the program runs in the Debug Console.");
    }
    signal.throwIfAborted();
    const setup = { sdk, options, warmPool, spawn: this.terminal?.spawnProcess };
    const debuggee = (this.debuggee = new Debuggee(client, this.configuration, debugOptions, setup));
    forwardCustomEvents(debuggee.program, client);
    if (options.noDebug) debuggee.breakpoints.updateSites();
    debuggee.program.on("exit", (exit) => logRejection("exit", this.handleExit(debuggee, exit)));
    onProgram?.(debuggee.program);
    return debuggee;
  }

  private async handleExit({ program, console }: Debuggee, exit: ExitStatus | undefined): Promise<void> {
    await Promise.all([console.flushOutput(), this.restartPromise]);
    if (program.isRunning) return;
    if (exit) this.client.sendEvent("exited", { exitCode: exit.code });
    if (!exit?.signal || USER_SIGNALS.has(exit.signal)) await this.stopSession();
  }
}
