import { EventEmitter } from "node:events";
import { createInterface } from "node:readline";
import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import { appendLog } from "../../system/log.ts";
import { describeExit, spawnTool, type ProcessCommand, type OwnedProcess } from "../../system/processes.ts";
import { waitForSettlement } from "../../system/promises.ts";

/** A device's own processes can keep the tool's streams open after it has exited. */
const DRAIN_TIMEOUT_MS = 250;

const ToolEvent = v.variant("event", [
  v.object({
    event: v.literal("daemon.logMessage"),
    params: v.object({ level: v.string(), message: v.string() }),
  }),
  v.object({ event: v.literal("app.start"), params: v.object({ appId: v.string() }) }),
  v.object({ event: v.literal("app.debugPort"), params: v.object({ wsUri: v.string() }) }),
  v.object({ event: v.literal("app.started"), params: v.object({}) }),
  v.object({ event: v.literal("app.devTools"), params: v.object({ uri: v.string() }) }),
  v.object({
    event: v.literal("app.log"),
    params: v.object({ log: v.string(), error: v.nullish(v.boolean()) }),
  }),
  v.object({ event: v.literal("app.progress"), params: v.object({ message: v.nullish(v.string()) }) }),
  v.object({ event: v.literal("app.stop"), params: v.object({ error: v.optional(v.unknown()) }) }),
]);
export type ToolEvent = v.InferOutput<typeof ToolEvent>;

const MessageLine = v.pipe(
  v.string(),
  v.startsWith("[{"),
  v.parseJson(),
  v.strictTuple([v.record(v.string(), v.unknown())]),
);
const RESPONSE_KEYS = new Set(["id", "result", "error", "trace"]);
const TOOL_EVENT_NAME = /^(app|daemon|device)\./;

/** The `flutter` tool under `--machine`: JSON messages, one per line, among ordinary output. */
export class FlutterMachine extends EventEmitter<{
  event: [ToolEvent];
  output: [text: string, isError: boolean];
}> {
  readonly process: OwnedProcess;
  /** Rejects once the tool has exited, and all of its output has been emitted. */
  readonly exited: Promise<never>;
  private readonly pendingRequests = new Map<unknown, PromiseWithResolvers<unknown>>();
  private lastRequestId = 0;

  constructor(command: ProcessCommand) {
    super();
    const { stdout, stderr, exited } = (this.process = spawnTool(command));
    const drained = Promise.withResolvers<void>();
    if (stdout) createInterface(stdout).on("line", (line) => this.handleLine(line));
    stderr
      ?.setEncoding("utf8")
      .on("data", (chunk: string) => this.emit("output", chunk, true))
      .on("close", drained.resolve);
    this.exited = exited.then(async (exit) => {
      await waitForSettlement(drained.promise, DRAIN_TIMEOUT_MS);
      throw new UserError(`The flutter tool ended with ${describeExit(exit)}.`);
    });
    this.exited.catch(() => undefined);
  }

  sendRequest(method: string, params: object): Promise<unknown> {
    const response = Promise.withResolvers<unknown>();
    const id = ++this.lastRequestId;
    this.pendingRequests.set(id, response);
    const line = JSON.stringify([{ id, method, params }]);
    appendLog("flutter <-", line);
    this.process.stdin?.write(`${line}\n`);
    return Promise.race([response.promise, this.exited]);
  }

  private handleLine(line: string): void {
    appendLog("flutter ->", line);
    const parsed = v.safeParse(MessageLine, line.trim());
    const message = parsed.success ? parsed.output[0] : {};
    const request =
      Object.keys(message).every((key) => RESPONSE_KEYS.has(key)) && this.pendingRequests.get(message.id);
    if (request) {
      this.pendingRequests.delete(message.id);
      if (message.error === undefined) request.resolve(message.result);
      else request.reject(new UserError(`The flutter tool failed: ${describeError(message.error)}`));
    } else if (v.is(ToolEvent, message)) this.emit("event", message);
    // Apps print JSON too.
    else if (!TOOL_EVENT_NAME.test(String(message.event))) this.emit("output", `${line}\n`, false);
  }
}

export function describeError(error: unknown): string {
  return typeof error === "string" ? error : JSON.stringify(error);
}
