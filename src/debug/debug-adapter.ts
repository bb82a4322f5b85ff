import type { Writable } from "node:stream";
import { DebugSession, Response } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { OutputLimiter } from "../reload/output-limiter.ts";
import { getErrorMessage, getErrorStack, UserError } from "../system/errors.ts";
import { appendLog, logRejection } from "../system/log.ts";
import { DebugClient } from "./client.ts";
import { SessionLifecycle, type DebugAdapterOptions } from "./lifecycle.ts";
import { BREAKPOINT_HANDLERS } from "./requests/breakpoints.ts";
import { LIFECYCLE_HANDLERS } from "./requests/lifecycle.ts";
import { THREAD_HANDLERS } from "./requests/threads.ts";
import { VALUE_HANDLERS } from "./requests/values.ts";

const HANDLERS = new Map(
  Object.entries({ ...LIFECYCLE_HANDLERS, ...BREAKPOINT_HANDLERS, ...THREAD_HANDLERS, ...VALUE_HANDLERS }),
);

/** Requests whose errors a client displays only if `showUser` is set. */
const SHOW_USER_COMMANDS = new Set(["launch", "attach", "restart", "restartFrame"]);

/** Routes DAP requests to their handlers, and converts thrown errors to failed responses. */
export class DebugAdapter extends DebugSession {
  private readonly client = new DebugClient(this);
  private readonly lifecycle: SessionLifecycle;

  constructor(options: DebugAdapterOptions) {
    super();
    this.lifecycle = new SessionLifecycle(this.client, options);
    // The library's listener ends the session on any message that is not valid JSON.
    this.removeAllListeners("error").on("error", ({ body }: DebugProtocol.Event) => {
      const cause = String(body);
      if (/^(in|out)Stream/.test(cause)) this.shutdown();
      else this.client.printMessage(`A message from the client was ignored. ${cause}`);
    });
  }

  override start(input: NodeJS.ReadableStream, output: Writable): void {
    this.client.outputLimiter = new OutputLimiter(output, {
      getProcess: () => this.lifecycle.debuggee?.program.process,
      printMessage: (message) => this.client.printMessage(message),
    });
    super.start(input, output);
  }

  /** Terminates a launched program, or detaches from an attached one. */
  stopSession(): Promise<void> {
    return this.lifecycle.stopSession();
  }

  override shutdown(): void {
    const stopped = this.stopSession().finally(() => this.emit("ended"));
    logRejection("shutdown", stopped);
  }

  override dispose(): void {
    this.shutdown();
  }

  protected override dispatchRequest(request: DebugProtocol.Request): void {
    logRejection("dap", this.handleRequest(request));
  }

  private async handleRequest(request: DebugProtocol.Request): Promise<void> {
    const { command } = request;
    const response: DebugProtocol.Response = new Response(request);
    try {
      const handler = HANDLERS.get(command);
      if (!handler) throw new UserError(`hotdart has no request named "${command}".`);
      const args = this.client.convertMessage(command, request.arguments ?? {}, 1);
      response.body = this.client.convertMessage(command, await handler(args, this.lifecycle), -1);
    } catch (error) {
      appendLog(command, getErrorStack(error));
      response.success = false;
      response.message = getErrorMessage(error);
      response.body = {
        error: { id: 1, format: response.message, showUser: SHOW_USER_COMMANDS.has(command) },
      };
    }
    this.sendResponse(response);
    if (command === "initialize" && response.success) this.client.sendEvent("initialized");
    if (command === "disconnect") this.shutdown();
  }
}
