import { setImmediate } from "node:timers/promises";
import * as v from "valibot";
import type { ToolFailure } from "../../reloaders/tool-errors.ts";
import { UserError } from "../../system/errors.ts";
import { terminateProcess, type ProcessCommand, type OwnedProcess } from "../../system/processes.ts";
import { waitForSettlement } from "../../system/promises.ts";
import type { StopMode } from "../target.ts";
import { describeError, FlutterMachine, type ToolEvent } from "./machine.ts";

/** The tool must stop the app and close ports, possibly on a USB device. */
const STOP_TIMEOUT_MS = 5000;
const MAX_ERROR_OUTPUT_LENGTH = 100_000;
/** Our report replaces this line. The tool prints "Restarted" even when the restart has failed. */
const TOOL_REPORT = /^(Reloaded \d+( of \d+)? libraries|Restarted application) in [\d,]+ms\b.*\n$/;

const RestartResponse = v.object({ code: v.number(), message: v.nullish(v.string(), "") });

interface AppListener {
  onOutput(text: string, isError: boolean): void;
  onProgress(message: string): void;
  onDevTools(uri: string): void;
}

/** One app under `flutter run` or `flutter attach`, from its build to its stop. */
export class FlutterApp {
  /** The tool's process, without the streams that carry its protocol. */
  readonly process: OwnedProcess;
  readonly started: Promise<void>;
  /** Never settles for a release build. */
  readonly serviceUri: Promise<string>;
  /** The errors that the tool has printed since the last request. Compile errors have no other channel. */
  errorOutput = "";
  hasExited = false;
  private readonly machine: FlutterMachine;
  private readonly startup = Promise.withResolvers<void>();
  private readonly debugPort = Promise.withResolvers<string>();
  private appId: string | undefined;
  private readonly listener: AppListener;

  constructor(command: ProcessCommand, listener: AppListener) {
    this.listener = listener;
    this.machine = new FlutterMachine(command)
      .on("event", (event) => this.handleEvent(event))
      .on("output", (text, isError) => this.printOutput(text, isError));
    this.process = { ...this.machine.process, stdin: null, stdout: null, stderr: null };
    this.started = Promise.race([this.startup.promise, this.machine.exited]);
    this.serviceUri = Promise.race([this.debugPort.promise, this.machine.exited]);
    this.serviceUri.catch(() => undefined);
    const markExited = (): boolean => (this.hasExited = true);
    this.process.exited.then(markExited, markExited);
  }

  /** Requests a hot reload, or with `fullRestart` a hot restart. */
  async sendRestart(fullRestart: boolean, pause: boolean): Promise<ToolFailure | undefined> {
    this.errorOutput = "";
    const params = { appId: this.appId, reason: "manual", fullRestart, pause };
    const response = await this.machine.sendRequest("app.restart", params);
    // Errors that were printed before the response arrive through another pipe.
    await setImmediate();
    const { code, message } = v.parse(RestartResponse, response);
    if (code === 0) return undefined;
    return {
      message: message || `The flutter tool failed with code ${code}.`,
      errorOutput: this.errorOutput,
    };
  }

  async endApp(stopMode: StopMode): Promise<void> {
    if (this.appId && !this.hasExited) {
      // The tool may exit before it responds.
      this.machine.sendRequest(`app.${stopMode}`, { appId: this.appId }).catch(() => undefined);
      await waitForSettlement(this.process.exited, STOP_TIMEOUT_MS);
    }
    await terminateProcess(this.process);
  }

  private handleEvent({ event, params }: ToolEvent): void {
    if (event === "app.start") this.appId = params.appId;
    else if (event === "app.debugPort") this.debugPort.resolve(params.wsUri);
    else if (event === "app.started") this.startup.resolve();
    else if (event === "app.devTools") this.listener.onDevTools(params.uri);
    else if (event === "app.log") this.printOutput(`${params.log}\n`, params.error ?? false);
    else if (event === "daemon.logMessage") this.printOutput(`${params.message}\n`, params.level === "error");
    else if (event === "app.progress") {
      if (params.message) this.listener.onProgress(params.message);
    } else if (params.error) {
      this.printOutput(`${describeError(params.error)}\n`, true);
      this.startup.reject(new UserError(describeError(params.error)));
    }
  }

  private printOutput(text: string, isError: boolean): void {
    if (isError) this.errorOutput = (this.errorOutput + text).slice(-MAX_ERROR_OUTPUT_LENGTH);
    if (!TOOL_REPORT.test(text)) this.listener.onOutput(text, isError);
  }
}
