import { ID_SEPARATOR } from "../compiler/kernel/component.ts";
import type { VmCapabilities } from "../sdk/capabilities.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { logRejection } from "../system/log.ts";
import { createIdZone, ZONE_CAPACITY } from "../vm/id-zone.ts";
import type {
  ClassRef,
  Frame,
  FunctionRef,
  HeapObject,
  InstanceRef,
  Isolate,
  Library,
  LibraryRef,
  ScriptRef,
  Sentinel,
} from "../vm/objects.ts";
import type { OptionalZoneParams, VmMethods } from "../vm/protocol.ts";
import type { Vm } from "../vm/vm.ts";

/** The VM serializes each object to 2 to 3 kB, with up to five ids. */
export const MAX_OBJECT_COUNT = ZONE_CAPACITY / 10;
const MAX_SEARCHED_HEAP_BYTES = 128 * 2 ** 20;
const VM_CLASS_NAMES = ["_Closure", "_SuspendState", "Code"] as const;

type VmObject = Exclude<VmMethods["getObject"]["result"], Sentinel>;

/** The classes of `VM_CLASS_NAMES`, whose ids are the same in all isolates of a VM. */
const vmClassCache = new WeakMap<Vm, ClassRef[]>();

/**
 * Reads an isolate without executing Dart code. Object ids are allocated in a separate id zone,
 * so that they neither evict the debugger's ids nor keep objects alive after `releaseIds`.
 */
export class IsolateReader {
  responseCount = 0;
  /** The limits that its queries have reached, each as a clause. */
  readonly limits = new Set<string>();
  private zone: Promise<OptionalZoneParams> | undefined;
  private scripts: Promise<VmMethods["getScripts"]["result"]> | undefined;
  private isolate: Promise<VmMethods["getIsolate"]["result"]> | undefined;
  private heapUsage: Promise<VmMethods["getMemoryUsage"]["result"]> | undefined;
  private readonly libraries = new Map<string, Promise<Library | undefined>>();
  private readonly vm: Vm;
  readonly isolateId: string;

  constructor(vm: Vm, isolateId: string) {
    this.vm = vm;
    this.isolateId = isolateId;
  }

  get capabilities(): VmCapabilities {
    return this.vm.service.capabilities;
  }

  get isMainIsolate(): boolean {
    return this.vm.mainIsolate?.id === this.isolateId;
  }

  releaseIds(): void {
    const deletion = this.zone?.then(
      ({ isolateId, idZoneId }) => idZoneId && this.vm.service.call("deleteIdZone", { isolateId, idZoneId }),
    );
    if (deletion) logRejection("stale code", deletion);
    this.zone = undefined;
  }

  /** Sends the cheapest request available. A blocked isolate does not respond to it. */
  async hasFrames(): Promise<boolean> {
    const stack = await this.sendRequest("getStack", { isolateId: this.isolateId, limit: 0 });
    return stack.type === "Stack" && stack.truncated;
  }

  async getFrames(): Promise<Frame[]> {
    const stack = await this.sendRequest("getStack", await this.getZone());
    return stack.type === "Stack" ? stack.frames : [];
  }

  async getStackFunctions(): Promise<FunctionRef[]> {
    return (await this.getFrames()).flatMap((frame) => frame.function ?? []);
  }

  /** A search of such a heap pauses the program for a large part of the time that a reload does. */
  async hasLargeHeap(): Promise<boolean> {
    this.heapUsage ??= this.sendRequest("getMemoryUsage", { isolateId: this.isolateId });
    return ((await this.heapUsage).heapUsage ?? 0) > MAX_SEARCHED_HEAP_BYTES;
  }

  /** Returns false, and records the limit, if the heap is too large for a search that only improves a report. */
  async canSearchHeap(): Promise<boolean> {
    if (!(await this.hasLargeHeap())) return true;
    this.limits.add(
      `the heap is larger than ${MAX_SEARCHED_HEAP_BYTES / 2 ** 20} MB, so it was not searched`,
    );
    return false;
  }

  async getObject<T extends VmObject["type"]>(
    type: T,
    ref: { id: string } | undefined,
    count?: number,
  ): Promise<Extract<VmObject, { type: T }> | undefined> {
    if (!ref) return undefined;
    const object = await this.sendRequest("getObject", {
      ...(await this.getZone()),
      objectId: ref.id,
      count,
    });
    return object.type === type ? (object as Extract<VmObject, { type: T }>) : undefined;
  }

  async findScript(uri: string): Promise<ScriptRef | undefined> {
    const list = await (this.scripts ??= this.sendRequest("getScripts", { isolateId: this.isolateId }));
    return list.type === "ScriptList" ? list.scripts.find((script) => script.uri === uri) : undefined;
  }

  async getRootUri(): Promise<string | undefined> {
    return (await this.getIsolate())?.rootLib?.uri;
  }

  async findLibraryRef(uri: string): Promise<LibraryRef | undefined> {
    return (await this.getIsolate())?.libraries.find((library) => library.uri === uri);
  }

  findLibrary(uri: string): Promise<Library | undefined> {
    return getOrCompute(this.libraries, uri, async () =>
      this.getObject("Library", await this.findLibraryRef(uri)),
    );
  }

  async findClass(libraryUri: string, name: string): Promise<ClassRef | undefined> {
    return (await this.findLibrary(libraryUri))?.classes.find((type) => type.name === name);
  }

  /** Returns undefined for a constant, and for a variable that this isolate has not initialized. */
  async readStaticValue(
    libraryUri: string,
    ownerName: string | undefined,
    name: string,
  ): Promise<InstanceRef | undefined> {
    const type = ownerName === undefined ? undefined : await this.findClass(libraryUri, ownerName);
    const fields = type
      ? (await this.getObject("Class", type))?.fields
      : (await this.findLibrary(libraryUri))?.variables;
    // The static fields of an extension are variables of its library.
    const fieldName = ((ownerName && !type ? `${ownerName}.` : "") + name).replace("|", ".");
    const field = await this.getObject(
      "Field",
      fields?.find((ref) => ref.name.replace("|", ".") === fieldName),
    );
    return field?.staticValue?.type === "@Instance" && !field.const ? field.staticValue : undefined;
  }

  /**
   * Returns the number of instances by class id. It is many times faster than a search, and includes unreachable
   * objects unless `collectsGarbage`.
   */
  async countInstances(collectsGarbage: boolean): Promise<Map<string, number>> {
    const { members = [] } = await this.sendRequest("getAllocationProfile", {
      isolateId: this.isolateId,
      ...(collectsGarbage && { gc: true }),
    });
    // A class that a reload has removed is still listed, and can have the name of a later one.
    const groups = Map.groupBy(
      members,
      ({ class: { library, name } }) => (library?.uri ?? "") + ID_SEPARATOR + name,
    );
    return new Map(
      groups.entries().map(([id, group]) => [id, Math.max(...group.map((item) => item.instancesCurrent))]),
    );
  }

  /** Searches the heap, and returns a new Dart list. */
  async listInstances({ id }: ClassRef): Promise<InstanceRef | undefined> {
    const list = await this.sendRequest("getInstancesAsList", { ...(await this.getZone()), objectId: id });
    return list.type === "@Instance" ? list : undefined;
  }

  /** Walks the heap of the whole isolate group. */
  async getInstances({ id }: ClassRef, limit: number, includeImplementers = true): Promise<HeapObject[]> {
    const params = { ...(await this.getZone()), objectId: id, limit, includeImplementers };
    return (await this.sendRequest("getInstances", params)).instances ?? [];
  }

  /** Returns the instances of the VM's internal class `name`. It needs the `heapSearch` capability. */
  async getVmObjects(name: (typeof VM_CLASS_NAMES)[number], limit = MAX_OBJECT_COUNT): Promise<HeapObject[]> {
    if (!vmClassCache.has(this.vm)) {
      const { classes } = await this.sendRequest("getClassList", { isolateId: this.isolateId });
      const vmClasses = classes?.filter((type) => VM_CLASS_NAMES.some((vmName) => vmName === type.name));
      if (vmClasses) vmClassCache.set(this.vm, vmClasses);
    }
    // The VM lists its own classes before a program's classes of the same name.
    const vmClass = vmClassCache.get(this.vm)?.find((type) => type.name === name);
    const objects = vmClass ? await this.getInstances(vmClass, limit, false) : [];
    if (objects.length >= MAX_OBJECT_COUNT)
      this.limits.add(`only ${MAX_OBJECT_COUNT} closures and compiled functions were searched`);
    return objects;
  }

  /** A `_SuspendState` has no reference to its function, but has one to the function's compiled `code`. */
  async hasSuspendedCall(code: HeapObject): Promise<boolean> {
    const params = { ...(await this.getZone()), targetId: code.id, limit: 100 };
    const { references = [] } = await this.sendRequest("getInboundReferences", params);
    return references.some(({ source }) => source.class?.name === "_SuspendState");
  }

  private async sendRequest<M extends keyof VmMethods>(
    method: M,
    params: VmMethods[M]["params"],
  ): Promise<VmMethods[M]["result"]> {
    const result = await this.vm.service.call(method, params);
    this.responseCount++;
    return result;
  }

  private async getIsolate(): Promise<Isolate | undefined> {
    const isolate = await (this.isolate ??= this.sendRequest("getIsolate", { isolateId: this.isolateId }));
    return isolate.type === "Isolate" ? isolate : undefined;
  }

  private getZone(): Promise<OptionalZoneParams> {
    return (this.zone ??= createIdZone(this.vm.service, this.isolateId));
  }
}
