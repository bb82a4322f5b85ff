import type { VmCapabilities } from "../sdk/capabilities.ts";

/** The subset of the VM service's types that hotdart reads. A `Ref` suffix is the protocol's `@` form. */

export interface Sentinel {
  type: "Sentinel";
  kind: "Collected" | "Expired" | "NotInitialized" | "BeingInitialized" | "OptimizedOut" | "Free";
  valueAsString: string;
}

export interface ErrorRef {
  type: "@Error" | "Error";
  id: string;
  kind: "UnhandledException" | "LanguageError" | "InternalError" | "TerminationError";
  message: string;
  exception?: InstanceRef;
}

export interface IsolateRef {
  id: string;
  name: string;
  number: string;
  isSystemIsolate: boolean;
  isolateGroupId: string;
}

export interface Isolate extends IsolateRef {
  runnable: boolean;
  rootLib?: LibraryRef;
  libraries: LibraryRef[];
  breakpoints: Breakpoint[];
  exceptionPauseMode: string;
  extensionRPCs?: string[];
}

export interface LibraryRef {
  type: "@Library";
  id: string;
  name: string;
  uri: string;
}

export interface Library extends Omit<LibraryRef, "type"> {
  type: "Library";
  debuggable: boolean;
  dependencies: { isImport: boolean; prefix?: string; target: LibraryRef }[];
  scripts: ScriptRef[];
  variables: FieldRef[];
  functions: FunctionRef[];
  classes: ClassRef[];
}

export interface ScriptRef {
  type: "@Script";
  id: string;
  uri: string;
}

/**
 * Returns false only for a script that is known to be current. One that a reload has replaced belongs to no
 * library, so the VM assigns it a temporary id. A script with an empty `id` is not an object of the VM.
 */
export function mayBeReplaced({ id }: ScriptRef, { objectIds }: VmCapabilities): boolean {
  return id !== "" && !(objectIds && id.startsWith("libraries/"));
}

export interface Script extends Omit<ScriptRef, "type"> {
  type: "Script";
  library: LibraryRef;
  source?: string;
  /** Each row is a line number, then pairs of token position and column. */
  tokenPosTable?: number[][];
}

export interface VmSourceLocation {
  script: ScriptRef;
  tokenPos: number;
  endTokenPos?: number;
  line?: number;
  column?: number;
}

export interface ClassRef {
  type: "@Class";
  id: string;
  name: string;
  library: LibraryRef;
  location?: VmSourceLocation;
}

export interface Class extends Omit<ClassRef, "type"> {
  type: "Class";
  super?: ClassRef;
  fields: FieldRef[];
  functions: FunctionRef[];
}

export interface FunctionRef {
  type: "@Function";
  id: string;
  name: string;
  owner: LibraryRef | ClassRef | FunctionRef;
  static: boolean;
  implicit: boolean;
  isGetter?: boolean;
  location?: VmSourceLocation;
}

export interface VmFunction extends Omit<FunctionRef, "type"> {
  type: "Function";
  /** A `Stub` until the function is first called. */
  code?: { kind: string };
}

export interface FieldRef {
  type: "@Field";
  id: string;
  name: string;
  owner: LibraryRef | ClassRef;
  const: boolean;
  final: boolean;
  static: boolean;
  location?: VmSourceLocation;
}

export interface Field extends Omit<FieldRef, "type"> {
  type: "Field";
  staticValue?: InstanceRef | Sentinel;
}

export interface InstanceRef {
  type: "@Instance";
  id: string;
  kind: string;
  class: ClassRef;
  valueAsString?: string;
  valueAsStringIsTruncated?: boolean;
  length?: number;
  name?: string;
  closureFunction?: FunctionRef;
  typeClass?: ClassRef;
  pattern?: InstanceRef;
  debugName?: string;
  allocationLocation?: InstanceRef;
}

export interface Instance extends Omit<InstanceRef, "type"> {
  type: "Instance";
  offset?: number;
  count?: number;
  fields?: { decl?: FieldRef; name: string | number; value: InstanceRef | Sentinel }[];
  elements?: (InstanceRef | Sentinel)[];
  associations?: { key: InstanceRef | Sentinel; value: InstanceRef | Sentinel }[];
  bytes?: string;
}

/** An instance or a compiled code object. */
export type HeapObject = InstanceRef & { function?: FunctionRef };

export interface Frame {
  index: number;
  kind?: "Regular" | "AsyncCausal" | "AsyncSuspensionMarker";
  function?: FunctionRef;
  code?: { name: string };
  location?: VmSourceLocation;
  vars?: { name: string; value: InstanceRef | Sentinel | { type: "@TypeArguments" } }[];
}

export interface Stack {
  frames: Frame[];
  asyncCausalFrames?: Frame[];
  truncated: boolean;
}

/** One function in a source report, or a whole class that has not been used. */
export interface SourceRange {
  startPos: number;
  endPos: number;
  /** The VM compiles a function at its first call. */
  compiled: boolean;
  possibleBreakpoints?: number[];
  callSites?: { tokenPos: number; cacheEntries: { count: number }[] }[];
}

export interface Breakpoint {
  id: string;
  resolved: boolean;
  location: Partial<VmSourceLocation> & { scriptUri?: string };
}

export interface VmEvent {
  kind: string;
  timestamp: number;
  isolateGroup?: { id: string };
  isolate?: IsolateRef;
  breakpoint?: Breakpoint;
  pauseBreakpoints?: Breakpoint[];
  topFrame?: Frame;
  exception?: InstanceRef;
  inspectee?: InstanceRef;
  atAsyncSuspension?: boolean;
  bytes?: string;
  extensionRPC?: string;
  extensionKind?: string;
  extensionData?: Record<string, unknown>;
  service?: string;
  method?: string;
  uri?: string;
  logRecord?: Record<"message" | "loggerName" | "error" | "stackTrace", InstanceRef>;
}
