import { EventEmitter, once } from "node:events";
import * as v from "valibot";
import type WebSocket from "ws";
import { createVmCapabilities } from "../sdk/capabilities.ts";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { appendLog } from "../system/log.ts";
import type { VmEvent } from "./objects.ts";
import { ErrorCode, RpcError, type StreamId, type VmMethods } from "./protocol.ts";

const CONNECT_TIMEOUT_MS = 3000;
const MAX_MESSAGE_BYTES = 512 * 1024 * 1024;

/**
 * With asserts enabled, the VM service crashes when a client that created an id zone disconnects, as on a
 * detach or a switch to DDS. The VM parses this name up to the NUL, but the service does not track the zone.
 */
const UNTRACKED_ZONE_METHOD = "createIdZone\0";

const RpcMessage = v.object({
  id: v.nullish(v.union([v.string(), v.number()])),
  method: v.optional(v.string()),
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  error: v.optional(
    v.object({
      code: v.number(),
      message: v.string(),
      data: v.fallback(v.object({ details: v.optional(v.string()) }), {}),
    }),
  ),
});
const StreamNotification = v.object({ streamId: v.string(), event: v.looseObject({ kind: v.string() }) });

/** `ws` imports HTTP and TLS, which are slow to load, so a launch spawns its processes first. */
export const loadWebSocket = (): Promise<{ default: typeof WebSocket }> => import("ws");

type ServiceHandler = (params: unknown) => Promise<object>;
type PendingCall = PromiseWithResolvers<unknown> & { method: string; params: object };
type RpcParams<M extends keyof VmMethods> = VmMethods[M]["params"];

export class ConnectionClosedError extends UserError {}

/** A JSON-RPC client of a VM service, or of the DDS that proxies it. */
export class VmService extends EventEmitter<{
  event: [VmEvent, StreamId];
  response: [method: string, params: object, result: unknown];
  /** A message with a binary payload, such as a chunk of a heap snapshot. */
  binary: [data: Buffer];
  close: [reason: string];
}> {
  private readonly pendingCalls = new Map<string | number, PendingCall>();
  private readonly streams = new Set<StreamId>();
  private readonly services = new Map<string, ServiceHandler>();
  capabilities = createVmCapabilities(true);
  hasAsserts = false;
  /** An event for which one of these returns true is not emitted. */
  readonly eventInterceptors = new Set<(event: VmEvent) => boolean>();
  uri: string;
  private socket!: WebSocket;
  /** Outgoing messages that are buffered during a reconnection to DDS. */
  private sendBuffer: string[] | undefined;
  private closeReason: string | undefined;
  private lastId = 0;

  /** `uri` is the service's HTTP root, with its auth code and a trailing slash. */
  private constructor(uri: string) {
    super();
    this.uri = uri;
    this.setMaxListeners(0);
  }

  static async connect(uri: string): Promise<VmService> {
    const service = new VmService(uri);
    await service.openSocket();
    return service;
  }

  get socketUri(): string {
    return `${this.uri.replace(/^http/, "ws")}ws`;
  }

  get isClosed(): boolean {
    return this.closeReason !== undefined;
  }

  call<M extends keyof VmMethods>(method: M, params: RpcParams<M>): Promise<VmMethods[M]["result"]> {
    return this.callUntyped(method, params);
  }

  /** For service extensions, and services that other clients have registered. */
  callUntyped(method: string, params: object): Promise<unknown> {
    if (this.closeReason !== undefined)
      return Promise.reject(new ConnectionClosedError(`${this.closeReason} (${method}).`));
    const call = { ...Promise.withResolvers<unknown>(), method, params };
    const id = String(++this.lastId);
    this.pendingCalls.set(id, call);
    const wireMethod = method === "createIdZone" && this.hasAsserts ? UNTRACKED_ZONE_METHOD : method;
    this.sendMessage({ id, method: wireMethod, params });
    return call.promise;
  }

  async subscribeStreams(...streams: StreamId[]): Promise<void> {
    const added = streams.filter((stream) => !this.streams.has(stream));
    for (const stream of added) this.streams.add(stream);
    await Promise.all(added.map((streamId) => this.call("streamListen", { streamId })));
  }

  async unsubscribeStreams(...streams: StreamId[]): Promise<void> {
    const removed = streams.filter((stream) => this.streams.delete(stream));
    await Promise.all(removed.map((streamId) => this.call("streamCancel", { streamId })));
  }

  /** Registers `service` with the VM and its other clients. A repeated name replaces the handler. */
  async registerService(service: string, handler: ServiceHandler): Promise<void> {
    const isNew = !this.services.has(service);
    this.services.set(service, handler);
    if (isNew) await this.call("registerService", { service, alias: "hotdart" });
  }

  close(reason = "The connection to the VM was closed"): void {
    if (this.closeReason !== undefined) return;
    this.closeReason = reason;
    this.socket.terminate();
    this.rejectCalls(reason);
    this.emit("close", reason);
  }

  private async openSocket(): Promise<void> {
    const { default: WebSocket } = await loadWebSocket();
    const socket = new WebSocket(this.socketUri, {
      perMessageDeflate: false,
      followRedirects: true,
      handshakeTimeout: CONNECT_TIMEOUT_MS,
      maxPayload: MAX_MESSAGE_BYTES,
    });
    this.socket = socket;
    socket.on("message", (data: Buffer, isBinary) =>
      isBinary ? this.emit("binary", data) : this.handleMessage(data.toString()),
    );
    socket.on("error", (error) => appendLog("vm", error.message));
    await once(socket, "open");
    // A VM that has a DDS redirects to it.
    this.uri = socket.url.replace(/^ws/, "http").replace(/ws$/, "");
    socket.on("close", () => {
      if (this.socket === socket) this.close("The connection to the VM was lost");
    });
  }

  /** The VM disconnects its direct clients when a DDS connects, and they must reconnect to `uri`. */
  private async reconnectToDds(uri: string): Promise<void> {
    this.uri = uri.endsWith("/") ? uri : `${uri}/`;
    this.rejectCalls("The connection to the VM switched to DDS");
    const sendBuffer: string[] = (this.sendBuffer = []);
    await this.openSocket();
    this.sendBuffer = undefined;
    const resubscribed = Promise.all([
      ...this.streams.values().map((streamId) => this.call("streamListen", { streamId })),
      ...this.services.keys().map((service) => this.call("registerService", { service, alias: "hotdart" })),
    ]);
    for (const text of sendBuffer) this.socket.send(text);
    await resubscribed;
  }

  private rejectCalls(reason: string): void {
    for (const { method, reject } of this.pendingCalls.values())
      reject(new ConnectionClosedError(`${reason} (${method}).`));
    this.pendingCalls.clear();
  }

  private sendMessage(message: object): void {
    const text = JSON.stringify({ jsonrpc: "2.0", ...message });
    appendLog("vm <-", text);
    if (this.sendBuffer) this.sendBuffer.push(text);
    else this.socket.send(text);
  }

  private handleMessage(text: string): void {
    appendLog("vm ->", text);
    let message: v.InferOutput<typeof RpcMessage>;
    try {
      message = v.parse(RpcMessage, JSON.parse(text));
      if (message.method === "streamNotify") v.assert(StreamNotification, message.params);
    } catch (error) {
      this.close(`The VM service sent a malformed message: ${getErrorMessage(error)}`);
      return;
    }
    const { id, method, params, result, error } = message;
    if (method === "streamNotify") this.handleStreamEvent(params as { streamId: StreamId; event: VmEvent });
    else if (id === undefined || id === null) return;
    else if (method !== undefined) void this.handleRequest(id, method, params);
    else {
      const call = this.pendingCalls.get(id);
      this.pendingCalls.delete(id);
      if (error) {
        // `details` is the cause in an error from the VM, but a stack trace in one from a Dart service.
        const { details = "" } = error.data;
        call?.reject(new RpcError(error.code, /^(#0 |$)/.test(details) ? error.message : details));
      } else if (call) {
        this.emit("response", call.method, call.params, result);
        call.resolve(result);
      }
    }
  }

  private handleStreamEvent({ streamId, event }: { streamId: StreamId; event: VmEvent }): void {
    if (event.kind === "DartDevelopmentServiceConnected" && event.uri) {
      this.reconnectToDds(event.uri).catch((error: unknown) => {
        this.close(`Could not reconnect to DDS: ${getErrorMessage(error)}`);
      });
    }
    if (!this.eventInterceptors.values().some((intercept) => intercept(event)))
      this.emit("event", event, streamId);
  }

  private async handleRequest(id: string | number, method: string, params: unknown): Promise<void> {
    try {
      const handler = this.services.get(method);
      if (!handler) throw new RpcError(ErrorCode.methodNotFound, `Unknown service ${method}`);
      this.sendMessage({ id, result: await handler(params) });
    } catch (error) {
      const code = error instanceof RpcError ? error.code : ErrorCode.internal;
      const message = getErrorMessage(error);
      this.sendMessage({ id, error: { code, message, data: { details: message } } });
    }
  }
}
