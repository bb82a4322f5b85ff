import { getLibraryUri, ID_SEPARATOR } from "../../compiler/kernel/component.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { readHeapSnapshot, type SnapshotObject } from "../../vm/heap-snapshot.ts";
import type { InstanceRef } from "../../vm/objects.ts";
import type { LiveIsolate, Vm } from "../../vm/vm.ts";
import { IsolateReader } from "../isolate-reader.ts";

/** One census of all classes takes about as long as this many searches for one. */
const MAX_SEARCH_COUNT = 6;
const MAX_SAMPLE_COUNT = 50;

/** The reachable instances of one class. */
export interface InstanceSet {
  count: number;
  /** Returns the id of a Dart list of them. In a large heap this starts a search. */
  getListId(): Promise<string>;
}

/** Queries the paused isolates of one group. It executes no Dart code. */
export class HeapInspector {
  readonly readers: [IsolateReader, ...IsolateReader[]];
  private readonly vm: Vm;
  private heldObjects: Promise<Map<string, number> | undefined> | undefined;

  constructor(vm: Vm, [first, ...others]: [LiveIsolate, ...LiveIsolate[]]) {
    this.vm = vm;
    this.readers = [new IsolateReader(vm, first.id), ...others.map(({ id }) => new IsolateReader(vm, id))];
  }

  /** Returns the reachable instances of each of `types` that has any, without those of subclasses. */
  async findInstances(types: KernelClass[]): Promise<Map<KernelClass, InstanceSet>> {
    const [reader] = this.readers;
    const hasLargeHeap = types.length > 0 && (await reader.hasLargeHeap());
    const countInstances = async (collectsGarbage: boolean): Promise<Map<KernelClass, number>> => {
      const counts = await reader.countInstances(collectsGarbage);
      return new Map(
        types.map((type) => [type, counts.get(type.id) ?? 0] as const).filter(([, count]) => count > 0),
      );
    };
    const listInstances = async (type: KernelClass): Promise<InstanceRef | undefined> => {
      const ref = await reader.findClass(getLibraryUri(type.id), type.name);
      return ref && reader.listInstances(ref);
    };
    const allocated =
      hasLargeHeap || types.length > MAX_SEARCH_COUNT ? [...(await countInstances(false)).keys()] : types;
    const sets = new Map<KernelClass, InstanceSet>();
    if (hasLargeHeap) {
      for (const [type, count] of allocated.length > 0 ? await countInstances(true) : []) {
        let list: Promise<InstanceRef | undefined> | undefined;
        sets.set(type, { count, getListId: async () => (await (list ??= listInstances(type)))?.id ?? "" });
      }
      return sets;
    }
    for (const type of allocated) {
      const list = await listInstances(type);
      if (list?.length) sets.set(type, { count: list.length, getListId: () => Promise.resolve(list.id) });
    }
    return sets;
  }

  /** Returns the values of the field `name` in some of `instances`. It is undefined where it is not initialized. */
  async sampleField(instances: InstanceSet, name: string): Promise<(InstanceRef | undefined)[]> {
    const [reader] = this.readers;
    if (await reader.hasLargeHeap()) return [];
    const list = await reader.getObject("Instance", { id: await instances.getListId() }, MAX_SAMPLE_COUNT);
    const refs = list?.elements?.filter((ref) => ref.type === "@Instance") ?? [];
    const objects = await Promise.all(refs.map((ref) => reader.getObject("Instance", ref)));
    return objects.map((instance) => {
      const value = instance?.fields?.find((field) => field.name === name)?.value;
      return value?.type === "@Instance" ? value : undefined;
    });
  }

  /** Returns the value of a static variable in each isolate that has initialized it. */
  async readVariable({ id, name, owner }: KernelMember): Promise<Map<IsolateReader, InstanceRef>> {
    const values = new Map<IsolateReader, InstanceRef>();
    for (const reader of this.readers) {
      const value = await reader.readStaticValue(getLibraryUri(id), owner?.name, name);
      if (value) values.set(reader, value);
    }
    return values;
  }

  /**
   * The VM keeps each constant and each tear-off of a static function for the whole run. This counts only those that
   * the program's variables and stacks reach. `key` is a class id, an enum's id and a value, or a function name.
   * Returns undefined if the heap is too large to tell.
   */
  async countHeldConstants(key: string): Promise<number | undefined> {
    const [reader] = this.readers;
    const readCounts = async (): Promise<Map<string, number> | undefined> =>
      (await reader.hasLargeHeap())
        ? undefined
        : countHeldObjects(await readHeapSnapshot(this.vm.service, reader.isolateId));
    const counts = await (this.heldObjects ??= readCounts());
    return counts && (counts.get(key) ?? 0);
  }

  releaseIds(): void {
    for (const reader of this.readers) reader.releaseIds();
  }
}

function countHeldObjects(objects: SnapshotObject[]): Map<string, number> {
  const counts = new Map<string, number>();
  const addKey = (key: string | undefined): unknown => key && counts.set(key, (counts.get(key) ?? 0) + 1);
  const reachable = new Set(
    objects[1]?.references.filter((index) => objects[index]?.type?.name === "Isolate"),
  );
  for (const index of reachable) {
    const { type, references = [] } = objects[index] ?? {};
    // Classes, functions and code lead to every constant.
    if (!type?.libraryUri && type?.name !== "Isolate" && type?.name !== "Context") continue;
    for (const reference of references) reachable.add(reference);
    const getText = (field: string): string | undefined =>
      objects[references[type.fieldIndexes.get(field) ?? -1] ?? 0]?.text;
    const classId = type.libraryUri + ID_SEPARATOR + type.name;
    // The VM creates one such object for each enum.
    if (getText("_name")?.startsWith("Deleted enum value")) continue;
    addKey(classId);
    addKey(getText("function_")?.replace(/\.$/, ""));
    if (type.fieldIndexes.has("_name")) addKey(`${classId}.${getText("_name") ?? ""}`);
  }
  return counts;
}
