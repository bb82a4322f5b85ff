import type { KernelClass } from "../../compiler/kernel/declarations.ts";
import type { CodeHazard } from "./code-hazards.ts";
import { createBlocker, formatCount } from "./blocker.ts";
import type { DeclarationDiff } from "./declaration-diff.ts";
import type { HeapInspector } from "./heap-inspector.ts";
import { CodeUseFinder, type CodeUse, type OldCode } from "./live-code.ts";
import { listAffectedClasses } from "./live-data.ts";
import { getThisType, type ProgramModel } from "./program-model.ts";
import { listUnits, type RetainedCode } from "./retained-code.ts";

export interface AllocationContext extends Pick<OldCode, "resolveUri"> {
  loaded: ProgramModel;
  next: ProgramModel;
  diff: DeclarationDiff;
  retainedCode: RetainedCode;
}

/**
 * Finds the calls in progress that will create an object of a class that gains a field. The VM lets such a call
 * allocate the old size, which corrupts the heap. That holds in every library, replaced or not.
 */
export async function findAllocationHazards(
  context: AllocationContext,
  inspector: HeapInspector,
): Promise<CodeHazard[]> {
  const { loaded, next, diff } = context;
  const types = listAffectedClasses(loaded, diff).filter(
    (type) => next.listFields(next.getClass(type.id) ?? type).size > loaded.listFields(type).size,
  );
  if (types.length === 0) return [];
  const frames = (await Promise.all(inspector.readers.map((reader) => reader.getFrames()))).flat();
  const isIdle = frames.every(({ location }) => location?.script.uri.startsWith("dart:") !== false);
  const finder = createFinder(context, types, isIdle);
  const suspendedUses = finder.listPossibleUses().filter(({ holder }) => holder === "suspended call");
  const uses = [
    ...(await finder.findRunningUses(inspector)),
    ...(suspendedUses.length > 0 ? await finder.confirmUses(inspector, suspendedUses) : []),
  ];
  const hazards: CodeHazard[] = [];
  for (const type of types) {
    const calls = uses.filter(({ id }) => type.members.some((member) => member.id === id));
    const [first] = calls;
    if (!first) continue;
    // The VM does not tell at which `await` a call is. Outside a loop, it is assumed to have passed if an object exists.
    if (!calls.some(isCertain) && (await inspector.findInstances([type])).size > 0) continue;
    const message = `${type.name} has a new field, but the program has ${formatCount(calls.length, first.holder)} of ${first.unit.memberName} whose old code allocates objects of the old size`;
    hazards.push({ ...createBlocker(next, type, message, false), id: type.id, forwarders: [] });
  }
  return hazards;
}

function isCertain({ id, holder, unit }: CodeUse): boolean {
  return (
    holder === "running call" || unit.references.some((use) => use.id === id && use.lastOffset === Infinity)
  );
}

function createFinder(context: AllocationContext, types: KernelClass[], isIdle: boolean): CodeUseFinder {
  const { loaded, diff, retainedCode } = context;
  // A call of a supertype's redirecting factory, and a dot shorthand, do not name the class.
  const supertypes = types.flatMap((type) => loaded.listSupertypes(getThisType(type)));
  const constructors = types.flatMap(({ members }) =>
    members.filter(({ id }) => id.includes("::@constructors::")),
  );
  const words = [
    ...supertypes.map(({ id }) => loaded.getClass(id)?.name ?? id),
    ...constructors.map(({ name }) => `.${name || "new"}`),
  ];
  const isRelevant = (text: string): boolean =>
    words.some((word) => text.includes(word)) && (!isIdle || /(?<!dart:)\ba?sync\b/.test(text));
  const libraries = [...loaded.libraries.values()].filter((library) =>
    library.listPaths().some((path) => isRelevant(loaded.sources.get(path)?.text ?? "")),
  );
  return new CodeUseFinder(
    { ...context, loaded: libraries.flatMap(listUnits), retired: retainedCode.listUnits(isRelevant) },
    { ...diff, incompatible: new Map(constructors.map((old) => [old.id, { old, current: old }])) },
  );
}
