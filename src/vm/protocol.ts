import type {
  Breakpoint,
  Class,
  ClassRef,
  ErrorRef,
  Field,
  HeapObject,
  Instance,
  InstanceRef,
  Isolate,
  IsolateRef,
  Library,
  LibraryRef,
  Script,
  ScriptRef,
  Sentinel,
  SourceRange,
  Stack,
  VmEvent,
  VmFunction,
} from "./objects.ts";

interface Rpc<Params, Result = unknown> {
  params: Params;
  result: Result;
}

interface IsolateParams {
  isolateId: string;
}

type IsolateRpc<Params, Result = unknown> = Rpc<IsolateParams & Params, Result>;

export interface ZoneParams extends IsolateParams {
  idZoneId: string;
}

/** Without `idZoneId`, ids are in the default zone. */
export type OptionalZoneParams = IsolateParams & Partial<ZoneParams>;

export type EvaluationResult = InstanceRef | ErrorRef | Sentinel;

interface EvaluationParams extends IsolateParams {
  expression: string;
  scope?: Record<string, string>;
  disableBreakpoints?: boolean;
  idZoneId?: string;
}

export interface ReloadReport {
  success: boolean;
  notices?: { message: string }[];
}

/** The VM service RPCs that hotdart calls. Any RPC on an exited isolate returns a `Sentinel`. */
export interface VmMethods {
  getVM: Rpc<object, { version: string; pid: number; isolates: IsolateRef[]; _features?: string }>;
  getVersion: Rpc<object, { major: number; minor: number }>;
  streamListen: Rpc<{ streamId: StreamId }>;
  streamCancel: Rpc<{ streamId: StreamId }>;
  registerService: Rpc<{ service: string; alias: string }>;
  setFlag: Rpc<{ name: string; value: string }>;
  getIsolate: Rpc<IsolateParams, (Isolate & { type: "Isolate" }) | Sentinel>;
  getIsolatePauseEvent: Rpc<IsolateParams, VmEvent | Sentinel>;
  getScripts: Rpc<IsolateParams, { type: "ScriptList"; scripts: ScriptRef[] } | Sentinel>;
  getStack: IsolateRpc<{ limit?: number; idZoneId?: string }, (Stack & { type: "Stack" }) | Sentinel>;
  getObject: IsolateRpc<
    { objectId: string; offset?: number; count?: number; idZoneId?: string },
    Instance | Library | Script | Class | Field | VmFunction | Sentinel
  >;
  evaluate: Rpc<EvaluationParams & { targetId: string }, EvaluationResult>;
  evaluateInFrame: Rpc<EvaluationParams & { frameIndex: number }, EvaluationResult>;
  invoke: Rpc<
    Omit<EvaluationParams, "expression"> & { targetId: string; selector: string; argumentIds: string[] },
    EvaluationResult
  >;
  createIdZone: IsolateRpc<
    { backingBufferKind: "Ring"; idAssignmentPolicy: "AlwaysAllocate"; capacity: number },
    { id: string }
  >;
  invalidateIdZone: Rpc<ZoneParams>;
  deleteIdZone: Rpc<ZoneParams>;
  getClassList: Rpc<IsolateParams, { classes?: ClassRef[] }>;
  getInstances: Rpc<
    OptionalZoneParams & { objectId: string; limit: number; includeImplementers?: boolean },
    { instances?: HeapObject[]; totalCount?: number }
  >;
  getInstancesAsList: Rpc<OptionalZoneParams & { objectId: string }, InstanceRef | Sentinel>;
  getAllocationProfile: IsolateRpc<
    { gc?: true },
    { members?: { class: { name: string; library?: LibraryRef }; instancesCurrent: number }[] }
  >;
  getMemoryUsage: Rpc<IsolateParams, { heapUsage?: number }>;
  requestHeapSnapshot: Rpc<IsolateParams>;
  getInboundReferences: Rpc<
    OptionalZoneParams & { targetId: string; limit: number },
    { references?: { source: { class?: ClassRef } }[] }
  >;
  addBreakpointWithScriptUri: IsolateRpc<
    { scriptUri: string; line: number; column?: number },
    (Breakpoint & { type: "Breakpoint" }) | Sentinel
  >;
  removeBreakpoint: IsolateRpc<{ breakpointId: string }>;
  setIsolatePauseMode: IsolateRpc<{
    exceptionPauseMode?: "None" | "Unhandled" | "All";
    shouldPauseOnExit?: boolean;
  }>;
  setLibraryDebuggable: IsolateRpc<{ libraryId: string; isDebuggable: boolean }>;
  getSourceReport: IsolateRpc<
    {
      /** `Coverage` crashes a VM that retains a library which the program no longer imports. */
      reports: ("PossibleBreakpoints" | "_CallSites")[];
      scriptId: string;
      forceCompile?: boolean;
      tokenPos?: number;
      endTokenPos?: number;
      idZoneId?: string;
    },
    { ranges?: SourceRange[] }
  >;
  lookupResolvedPackageUris: IsolateRpc<{ uris: string[] }, { uris: (string | null)[] }>;
  getPorts: Rpc<IsolateParams, { ports?: InstanceRef[] }>;
  getQueuedMicrotasks: Rpc<IsolateParams, { microtasks?: { id: number; stackTrace: string }[] }>;
  pause: Rpc<IsolateParams>;
  resume: IsolateRpc<{ step?: StepOption; frameIndex?: number }>;
  reloadSources: IsolateRpc<
    { rootLibUri: string; pause?: boolean; force?: boolean },
    (ReloadReport & { type: "ReloadReport" }) | Sentinel
  >;
}

type StepOption = "Into" | "Over" | "OverAsyncSuspension" | "Out" | "Rewind";
export type StreamId =
  "Isolate" | "Debug" | "Extension" | "Logging" | "Service" | "Stdout" | "Stderr" | "HeapSnapshot";

export const ErrorCode = {
  methodNotFound: -32601,
  internal: -32603,
  serviceThrew: -32000,
  featureDisabled: 100,
  cannotAddBreakpoint: 102,
  isolateMustBeRunnable: 105,
  isolateMustBePaused: 106,
  cannotResume: 107,
  isolateIsReloading: 108,
  isolateCannotBeReloaded: 109,
  expressionCompilation: 113,
  cannotGetQueuedMicrotasks: 115,
} as const;

/** A JSON-RPC error response, from the VM or from a service that hotdart registered. */
export class RpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

export function hasRpcCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof RpcError && codes.includes(error.code);
}
