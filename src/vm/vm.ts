import { logRejection } from "../system/log.ts";
import type { IsolateRef, VmEvent } from "./objects.ts";
import { ErrorCode, hasRpcCode } from "./protocol.ts";
import { ConnectionClosedError, VmService } from "./service.ts";

export interface LiveIsolate extends IsolateRef {
  /** The pause event, while the isolate is paused. */
  pause?: VmEvent;
  /** The names of its registered service extensions. */
  extensions: Set<string>;
}

export type IsolatePreparer = (isolate: LiveIsolate) => Promise<void>;

/** A connected VM, and the state of the program's isolates in it. */
export class Vm {
  /** In start order. Updated before any other listener of `service` receives an event. */
  readonly isolates = new Map<string, LiveIsolate>();
  /** The RPC method name of each service that another client has registered. */
  readonly serviceMethods = new Map<string, string>();
  /** The VM service's version, as `major.minor`. */
  protocolVersion = "";
  private preparer: IsolatePreparer | undefined;
  readonly service: VmService;

  private constructor(service: VmService) {
    this.service = service;
    service.on("event", (event) => this.handleEvent(event));
  }

  static async connect(uri: string): Promise<Vm> {
    return Vm.createFromService(await VmService.connect(uri));
  }

  /** If the VM is still compiling its program, this resolves only when that completes. */
  static async createFromService(service: VmService): Promise<Vm> {
    const vm = new Vm(service);
    try {
      await service.subscribeStreams("Isolate", "Debug", "Service");
      const [{ isolates, _features }, { major, minor }] = await Promise.all([
        service.call("getVM", {}),
        service.call("getVersion", {}),
      ]);
      vm.protocolVersion = `${major}.${minor}`;
      // Only the `idZones` capability depends on this private field.
      service.hasAsserts = _features?.split(" ").includes("asserts") ?? true;
      await Promise.all(isolates.map((ref) => vm.loadPauseState(ref)));
    } catch (error) {
      service.close();
      throw error;
    }
    return vm;
  }

  get mainIsolate(): LiveIsolate | undefined {
    return this.isolates.values().next().value;
  }

  /** Calls `findValue` now and after each event, and resolves with its first defined result. */
  async waitUntil<T>(findValue: () => T | undefined): Promise<T> {
    const result = Promise.withResolvers<T>();
    const checkValue = (): void => {
      const value = findValue();
      if (value !== undefined) result.resolve(value);
    };
    const handleClose = (reason: string): void => result.reject(new ConnectionClosedError(`${reason}.`));
    this.service.on("event", checkValue).on("close", handleClose);
    checkValue();
    if (this.service.isClosed) handleClose("The connection to the VM was lost");
    return result.promise.finally(() => this.service.off("event", checkValue).off("close", handleClose));
  }

  /** Calls `preparer` on, and then resumes, every current and future isolate that is paused at start. */
  async resumeNewIsolates(preparer: IsolatePreparer): Promise<void> {
    this.preparer = preparer;
    const pausedAtStart = [...this.isolates.values()].filter(({ pause }) => pause?.kind === "PauseStart");
    await Promise.all(pausedAtStart.map((isolate) => this.startIsolate(isolate)));
  }

  /** Ignores an isolate that is not paused. */
  async resumeIsolate(isolateId: string): Promise<void> {
    try {
      await this.service.call("resume", { isolateId });
    } catch (error) {
      // A short program can exit before the response is sent.
      if (error instanceof ConnectionClosedError) return;
      if (!hasRpcCode(error, ErrorCode.isolateMustBePaused)) throw error;
    }
  }

  private async startIsolate(isolate: LiveIsolate): Promise<void> {
    try {
      await this.preparer?.(isolate);
    } finally {
      await this.resumeIsolate(isolate.id);
    }
  }

  private addIsolate(ref: IsolateRef): LiveIsolate {
    const isolate = this.isolates.get(ref.id) ?? { ...ref, extensions: new Set<string>() };
    this.isolates.set(ref.id, isolate);
    return isolate;
  }

  // Unlike `getIsolate`, this RPC returns even when the isolate is blocked in a native call.
  private async loadPauseState(ref: IsolateRef): Promise<void> {
    const isolate = this.addIsolate(ref);
    const event = await this.service.call("getIsolatePauseEvent", { isolateId: ref.id });
    // A `Sentinel`: the exit event may have arrived before the isolate was added.
    if ("valueAsString" in event) this.isolates.delete(ref.id);
    else if (event.kind.startsWith("Pause")) isolate.pause ??= event;
  }

  private handleEvent(event: VmEvent): void {
    const { kind, isolate: ref, service, method } = event;
    if (service && kind === "ServiceRegistered" && method) this.serviceMethods.set(service, method);
    if (service && kind === "ServiceUnregistered") this.serviceMethods.delete(service);
    if (!ref || ref.isSystemIsolate) return;
    const isStartEvent = kind === "IsolateStart" || kind === "IsolateRunnable" || kind === "PauseStart";
    const isolate = isStartEvent ? this.addIsolate(ref) : this.isolates.get(ref.id);
    if (!isolate) return;
    isolate.name = ref.name;
    if (kind === "IsolateExit") this.isolates.delete(ref.id);
    else if (kind === "Resume") isolate.pause = undefined;
    else if (kind.startsWith("Pause")) isolate.pause = event;
    else if (event.extensionRPC) isolate.extensions.add(event.extensionRPC);
    if (kind === "PauseStart" && this.preparer) logRejection("isolate", this.startIsolate(isolate));
  }
}
