import type { VmCapabilities } from "../../sdk/capabilities.ts";
import { getErrorMessage, UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import { waitForSettlement } from "../../system/promises.ts";
import { createIdZone } from "../../vm/id-zone.ts";
import type { Class, ClassRef, Instance, InstanceRef, Sentinel } from "../../vm/objects.ts";
import type { EvaluationResult, VmMethods } from "../../vm/protocol.ts";
import type { VmService } from "../../vm/service.ts";

const DEFAULT_TIMEOUT_MS = 5000;
const TYPED_DATA_VIEW = /^_(?:Unmodifiable)?(\w+)ArrayView$/;

export type VmValue = InstanceRef | Sentinel;
/** A frame index, or the id of a library, class or object. */
export type EvaluationTarget = number | string;
export type IsolateParams<M extends keyof VmMethods> = Omit<VmMethods[M]["params"], "isolateId">;
type VmObject<Type = string> = Extract<VmMethods["getObject"]["result"], { type: Type }>;
type IndexRange = { offset?: number; count: number };

/** Reads the objects of one isolate, and retains them until `releaseObjects`. */
export class ObjectInspector {
  private zonePromise: Promise<string | undefined> | undefined;
  private zoneId: string | undefined;
  private hasRetainedObjects = false;
  private readonly classCache = new Map<string, Promise<Class>>();

  constructor(
    private readonly service: VmService,
    private readonly isolateId: string,
  ) {}

  get capabilities(): VmCapabilities {
    return this.service.capabilities;
  }

  async call<M extends keyof VmMethods>(
    method: M,
    params: IsolateParams<M>,
  ): Promise<VmMethods[M]["result"]> {
    const { isolateId } = this;
    this.hasRetainedObjects = true;
    // VMs before Dart 3.6 have no id zones.
    this.zonePromise ??= createIdZone(this.service, isolateId).then(
      ({ idZoneId }) => (this.zoneId = idZoneId),
      () => undefined,
    );
    return this.service.call(method, { ...params, isolateId, idZoneId: await this.zonePromise });
  }

  async getObject<T extends VmObject["type"]>(id: string, type: T, range?: IndexRange): Promise<VmObject<T>> {
    const object = await this.call("getObject", { objectId: id, ...range });
    if (object.type !== type) throw new UserError(`objectId ${id} has expired or was garbage collected.`);
    return object as VmObject<T>;
  }

  async getInstance(value: InstanceRef, range?: IndexRange): Promise<Instance> {
    if (!range || !value.kind.endsWith("List") || !TYPED_DATA_VIEW.test(value.class.name))
      return this.getObject(value.id, "Instance", range);
    const { offset = 0, count } = range;
    const copy = await this.invokeMethod(
      value,
      "sublist",
      offset,
      Math.min(offset + count, value.length ?? 0),
    );
    return this.getObject(copy.type === "Sentinel" ? value.id : copy.id, "Instance");
  }

  /** The VM reports a typed data view as an object without fields. This sets its list `kind` and `length`. */
  async normalizeView(value: InstanceRef): Promise<InstanceRef> {
    if (!this.capabilities.objectIds) return value;
    const elementType = value.kind === "PlainInstance" && TYPED_DATA_VIEW.exec(value.class.name)?.[1];
    if (!elementType || value.class.library.uri !== "dart:typed_data") return value;
    const { valueAsString } = await this.invokeMethod(value, "get:length");
    return { ...value, kind: `${elementType}List`, length: Number(valueAsString) };
  }

  /** Returns the class and its superclasses, most derived first, excluding `Object`. */
  async getClassHierarchy({ id }: ClassRef): Promise<Class[]> {
    const request = this.classCache.get(id) ?? this.getObject(id, "Class");
    this.classCache.set(id, request);
    const type = await request;
    return type.super ? [type, ...(await this.getClassHierarchy(type.super))] : [];
  }

  evaluate(target: EvaluationTarget, expression: string, scope?: Record<string, string>): Promise<VmValue> {
    const params = { expression, scope, disableBreakpoints: true };
    return typeof target === "number"
      ? this.call("evaluateInFrame", { ...params, frameIndex: target }).then(unwrapResult)
      : this.call("evaluate", { ...params, targetId: target }).then(unwrapResult);
  }

  /** Returns the untruncated text of a string, or the result of `toString()` for any other `value`. */
  async getText(value: VmValue, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<string> {
    if (value.type === "Sentinel") return value.valueAsString;
    if (value.valueAsStringIsTruncated) return (await this.getInstance(value)).valueAsString ?? "";
    if (value.valueAsString !== undefined) return value.valueAsString;
    return this.getText(await enforceTimeout(this.invokeMethod(value, "toString"), "toString()", timeoutMs));
  }

  clearClassCache(): void {
    this.classCache.clear();
  }

  releaseObjects(): void {
    if (!this.hasRetainedObjects) return;
    this.hasRetainedObjects = false;
    const { isolateId, zoneId: idZoneId } = this;
    if (idZoneId) logRejection("id zone", this.service.call("invalidateIdZone", { isolateId, idZoneId }));
  }

  private invokeMethod({ id: targetId }: InstanceRef, selector: string, ...args: number[]): Promise<VmValue> {
    const argumentIds = args.map((integer) => `objects/int-${integer}`);
    const params = { targetId, selector, argumentIds, disableBreakpoints: true };
    return this.call("invoke", params).then(unwrapResult);
  }
}

/** Dart code may never return, but every DAP request needs a response. `label` names `task` in the error. */
export async function enforceTimeout<T>(
  task: Promise<T>,
  label: string,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<T> {
  if (await waitForSettlement(task, timeoutMs)) return task;
  throw new UserError(`${label} timed out after ${timeoutMs / 1000} s.`);
}

/** Returns the message of `error`, without the compiler's synthetic file name and source excerpt. */
export function describeEvaluationError(error: unknown): string {
  const message = getErrorMessage(error);
  const matches = [...message.matchAll(/synthetic_debug_expression:\d+:\d+: Error: (.*)/g)];
  return matches.length > 0 ? matches.map(([, text]) => text).join("\n") : message.trim();
}

function unwrapResult(result: EvaluationResult): VmValue {
  if (result.type === "@Instance" || result.type === "Sentinel") return result;
  throw new UserError(result.message.replace(/^Unhandled exception:\n/, "").replace(/\n#0 [^]*/, ""));
}
