import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { PassThrough, type Readable, type Writable } from "node:stream";
import type { DebugSession } from "@vscode/debugadapter";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { EventQueue, LineQueue } from "./event-queue.ts";

// oxlint-disable-next-line typescript/no-explicit-any -- callers name the type of a body when it matters
type ResponseBody = any;

/** A Debug Adapter Protocol client for any adapter. Tests and benchmarks both use it. */
export class DapClient {
  /** The program's stdout and stderr, and the adapter's own console, as lines. */
  readonly output = new LineQueue();
  /** Every message from the adapter, in order. */
  readonly receivedMessages: Dap.ProtocolMessage[] = [];
  /** Handles the adapter's reverse requests, such as `runInTerminal`. */
  onRequest: (request: Dap.Request) => unknown = ({ command }) => {
    throw new Error(`Unexpected reverse request "${command}". Set onRequest to handle it.`);
  };
  private readonly eventQueues = new Map<string, EventQueue<ResponseBody>>();
  private readonly pendingRequests = new Map<number, PromiseWithResolvers<Dap.Response>>();
  private buffer = Buffer.alloc(0);
  private seq = 0;
  readonly input: Writable;
  readonly process: ChildProcess | undefined;

  private constructor(adapterOutput: Readable, input: Writable, process?: ChildProcess) {
    this.input = input;
    this.process = process;
    adapterOutput.on("data", (chunk: Buffer) => this.handleChunk(chunk));
    adapterOutput.on("close", () => {
      for (const { reject } of this.pendingRequests.values())
        reject(new Error("The adapter's output closed before its response."));
    });
    input.on("error", () => undefined);
  }

  static spawnAdapter(
    command: string,
    args: string[],
    options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
  ) {
    const child = spawn(command, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
    return new DapClient(child.stdout, child.stdin, child);
  }

  static connectInProcess(session: DebugSession) {
    const [toAdapter, fromAdapter] = [new PassThrough(), new PassThrough()];
    session.start(toAdapter, fromAdapter);
    return new DapClient(fromAdapter, toAdapter);
  }

  /** Returns the whole response, even if `success` is false. */
  sendRawRequest(command: string, args?: unknown): Promise<Dap.Response> {
    const response = Promise.withResolvers<Dap.Response>();
    this.pendingRequests.set(this.writeMessage({ type: "request", command, arguments: args }), response);
    return response.promise;
  }

  /** Returns the body of the response. Throws its `message` if `success` is false. */
  async sendRequest<T = ResponseBody>(command: string, args?: unknown): Promise<T> {
    const { success, message, body } = await this.sendRawRequest(command, args);
    if (!success) throw new Error(message);
    return body as T;
  }

  /** Returns the queue of the bodies of all events called `name`. */
  getEventQueue<T = ResponseBody>(name: string): EventQueue<T> {
    if (!this.eventQueues.has(name)) this.eventQueues.set(name, new EventQueue());
    return this.eventQueues.get(name)!;
  }

  /** Waits for the next event that satisfies `predicate`, and that no earlier call has consumed or skipped. */
  waitForEvent<T = ResponseBody>(name: string, predicate?: (body: T) => unknown): Promise<T> {
    return this.getEventQueue<T>(name).waitForNext(predicate);
  }

  async initialize(clientCapabilities: object = {}): Promise<Dap.Capabilities> {
    const defaults = { adapterID: "hotdart", pathFormat: "path", linesStartAt1: true, columnsStartAt1: true };
    const capabilities = await this.sendRequest<Dap.Capabilities>("initialize", {
      ...defaults,
      ...clientCapabilities,
    });
    await this.waitForEvent("initialized");
    return capabilities;
  }

  /** Performs the handshake in VS Code's order. Set breakpoints in `configure`. */
  async startSession(
    args: { request?: string } & Record<string, unknown>,
    configure?: () => Promise<unknown>,
    clientCapabilities?: object,
  ) {
    await this.initialize(clientCapabilities);
    const configured = Promise.resolve(configure?.()).then(() => this.sendRequest("configurationDone"));
    await Promise.all([this.sendRequest(args.request ?? "launch", args), configured]);
  }

  async setBreakpoints(path: string, ...locations: (number | Dap.SourceBreakpoint)[]) {
    const breakpoints = locations.map((location) =>
      typeof location === "number" ? { line: location } : location,
    );
    const args = { source: { path }, breakpoints };
    return (await this.sendRequest<Dap.SetBreakpointsResponse["body"]>("setBreakpoints", args)).breakpoints;
  }

  /** Waits for the next stop, and gets its stack. */
  async waitForStop() {
    const stop = await this.waitForEvent<Dap.StoppedEvent["body"] & { threadId: number }>("stopped");
    const frames = await this.getStackFrames(stop.threadId);
    return { ...stop, frames, frame: frames[0]! };
  }

  async getStackFrames(threadId: number, levels = 20) {
    const args = { threadId, startFrame: 0, levels };
    return (await this.sendRequest<Dap.StackTraceResponse["body"]>("stackTrace", args)).stackFrames;
  }

  async getVariables(variablesReference: number, extraArgs: object = {}) {
    const args = { variablesReference, ...extraArgs };
    return (await this.sendRequest<Dap.VariablesResponse["body"]>("variables", args)).variables;
  }

  async getScope(frameId: number, name = "Locals") {
    const { scopes } = await this.sendRequest<Dap.ScopesResponse["body"]>("scopes", { frameId });
    const scope = scopes.find((candidate) => candidate.name === name);
    if (!scope)
      throw new Error(`frameId ${frameId} has no scope "${name}". Its scopes are ${JSON.stringify(scopes)}.`);
    return { ...scope, variables: await this.getVariables(scope.variablesReference) };
  }

  evaluateExpression(expression: string, frameId?: number, context = "repl") {
    return this.sendRequest<Dap.EvaluateResponse["body"]>("evaluate", { expression, frameId, context });
  }

  /** Disconnects, and waits for a spawned adapter to exit. */
  async close() {
    const { process } = this;
    if (this.input.writableEnded && !process) return;
    if (process && (process.exitCode !== null || process.signalCode !== null)) return;
    const exited = process && once(process, "exit");
    await this.sendRawRequest("disconnect", {}).catch(() => undefined);
    this.input.end();
    await exited;
  }

  private writeMessage(message: object) {
    const json = JSON.stringify({ seq: ++this.seq, ...message });
    this.input.write(`Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
    return this.seq;
  }

  private handleChunk(chunk: Buffer) {
    this.buffer = Buffer.concat([this.buffer, chunk]);
    for (let headerEnd; (headerEnd = this.buffer.indexOf("\r\n\r\n")) >= 0;) {
      const bodyEnd =
        headerEnd + 4 + Number(/Content-Length: (\d+)/.exec(this.buffer.toString("ascii", 0, headerEnd))![1]);
      if (this.buffer.length < bodyEnd) return;
      const message = JSON.parse(this.buffer.toString("utf8", headerEnd + 4, bodyEnd)) as Dap.ProtocolMessage;
      this.buffer = this.buffer.subarray(bodyEnd);
      this.handleMessage(message);
    }
  }

  private handleMessage(message: Dap.ProtocolMessage) {
    this.receivedMessages.push(message);
    if (message.type === "response") {
      const response = message as Dap.Response;
      this.pendingRequests.get(response.request_seq)?.resolve(response);
      this.pendingRequests.delete(response.request_seq);
    } else if (message.type === "event") {
      const { event, body = {} } = message as Dap.Event;
      if (event === "output") this.output.write((body as Dap.OutputEvent["body"]).output);
      this.getEventQueue(event).add(body);
    } else {
      const request = message as Dap.Request;
      const { seq, command } = request;
      this.writeMessage({
        type: "response",
        request_seq: seq,
        command,
        success: true,
        body: this.onRequest(request),
      });
    }
  }
}
