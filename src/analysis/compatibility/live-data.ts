import { ID_SEPARATOR } from "../../compiler/kernel/component.ts";
import { createNamedType, areSameTypes } from "../../compiler/kernel/dart-type.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import type { InstanceRef } from "../../vm/objects.ts";
import { findFieldDefault } from "../shims/field-default.ts";
import type { StateMigration } from "../shims/state-shims.ts";
import { createBlocker, describeChange, formatCount, type Blocker } from "./blocker.ts";
import { describeInvalidation, type Change, type DeclarationDiff } from "./declaration-diff.ts";
import type { HeapInspector, InstanceSet } from "./heap-inspector.ts";
import { formatName, getSelector, type ProgramModel } from "./program-model.ts";
import type { Rename } from "./renames.ts";
import { isSubtype } from "./subtyping.ts";

const NULL_TYPE = createNamedType("Null");

export interface DataContext {
  /** The program in the VM, with its shims. */
  loaded: ProgramModel;
  /** The same without shims, as the user wrote it. */
  previous: ProgramModel;
  next: ProgramModel;
  diff: DeclarationDiff;
  renames: ReadonlyMap<string, Rename>;
  /** Whether the program replaces the instances of a class after each reload. */
  isReplaced(type: KernelClass): boolean;
}

/** A blocker, and the means to load the edit in spite of it. */
export interface DataHazard extends Blocker {
  migration?: StateMigration;
  /** A removed class that a forced load must keep, because its instances need their code. */
  retainedClass?: KernelClass;
}

type InstanceCheck = (
  inspector: HeapInspector,
  instances: InstanceSet,
) => Promise<DataHazard | undefined> | DataHazard | undefined;

/** Finds the live objects that do not fit the new version of their class. */
export async function findInstanceHazards(
  context: DataContext,
  inspector: HeapInspector,
): Promise<DataHazard[]> {
  const checks = new Map(
    listAffectedClasses(context.loaded, context.diff)
      .filter((type) => !context.isReplaced(type))
      .map((type) => [type, createInstanceChecks(context, type)]),
  );
  const types = [...checks].flatMap(([type, { length }]) => (length > 0 ? type : []));
  const hazards: (DataHazard | undefined)[] = [];
  for (const [type, instances] of await inspector.findInstances(types))
    for (const check of checks.get(type) ?? []) hazards.push(await check(inspector, instances));
  return hazards.filter((hazard) => hazard !== undefined);
}

/** Returns the hazard of a changed static variable or enum value, or `discarded` if it only loses its value. */
export async function checkVariable(
  { next, renames }: DataContext,
  inspector: HeapInspector,
  { old, current }: Change<KernelMember>,
): Promise<DataHazard | "discarded" | undefined> {
  if (!old.isStatic) {
    const message = `${describeChange({ old, current })}, and the VM would give it the storage of another variable`;
    return createBlocker(next, old, message, false);
  }
  if (old.field?.isConst) {
    const enumId = old.owner?.id ?? "";
    if (current || !next.getClass(enumId)) return undefined;
    const isHeld = (await inspector.countHeldConstants(`${enumId}.${old.name}`)) !== 0;
    const message = `${describeChange({ old, current })}, but 1 live object is that value`;
    // Code that is compiled as exhaustive has no case for it.
    return isHeld ? createBlocker(next, old, message, false) : undefined;
  }
  const rename = renames.get(old.id);
  const target = rename?.to ?? (current?.isStatic && !current.field?.isConst ? current : undefined);
  if (target && !rename && keepsValues(next, old, target)) return undefined;
  // A variable that can have only its literal value has no state.
  if (old.field?.isFinal && old.field.initializer === "literal" && target?.id !== old.id) return undefined;
  const values = await inspector.readVariable(old);
  if (values.size === 0) return undefined;
  if (!target) return "discarded";
  const isConforming = values.values().every((value) => hasType(next, value, old, target));
  if (isConforming && !rename) return undefined;
  const cause = rename ? describeRename(rename) : describeChange({ old, current });
  const blocker = createBlocker(
    next,
    target,
    `${cause}, but it is initialised: ${formatCount(values.size, "live value")} would be ${rename ? "lost" : "of the wrong type"}`,
    true,
  );
  return isConforming && rename?.isCertain
    ? { ...blocker, migration: { kind: "variable", target, values } }
    : blocker;
}

/** Returns the changed classes and their subclasses, which may be in libraries that the load does not replace. */
export function listAffectedClasses(loaded: ProgramModel, diff: DeclarationDiff): KernelClass[] {
  const types = new Map(diff.classes.entries().map(([id, { old }]) => [id, old]));
  for (const { id, name } of types.values())
    for (const type of loaded.listClassesNear(name.replace(/^_?(\w+)&.*/, "$1")))
      if (type.supertypes.some((supertype) => supertype.id === id)) types.set(type.id, type);
  return [...types.values()].filter((type) => !type.isMixinApplication);
}

function createInstanceChecks(context: DataContext, old: KernelClass): InstanceCheck[] {
  const { loaded, next } = context;
  const current = next.getClass(old.id);
  const formatInstances = (count: number): string => `${formatCount(count, "live object")} of ${old.name}`;
  if (!current) {
    const checkRemoval: InstanceCheck = async (inspector, instances) => {
      const heldCount = old.hasConstConstructor ? await inspector.countHeldConstants(old.id) : undefined;
      const count = heldCount ?? instances.count;
      const message = `${describeChange({ old, current })}, but the program has ${formatInstances(count)}`;
      return count === 0 ? undefined : { ...createBlocker(next, old, message, true), retainedClass: old };
    };
    return [checkRemoval];
  }
  const createHazard = (
    subject: KernelClass | KernelMember,
    cause: string,
    effect: string,
    count: number,
  ): DataHazard =>
    createBlocker(
      next,
      subject,
      `${cause}, but the program has ${formatInstances(count)} ${effect}`,
      subject !== current,
    );
  const invalidation = describeInvalidation(loaded, next, old);
  if (invalidation)
    return [
      (_, { count }) => createHazard(current, `${old.name} ${invalidation}`, "from before that", count),
    ];
  const oldFields = loaded.listFields(old);
  const fields = next.listFields(current);
  return [...fields].flatMap(([selector, field]): InstanceCheck | [] => {
    const oldField = oldFields.get(selector);
    if (oldField) {
      const needsValue =
        field.field?.initializer === "none" &&
        oldField.field?.initializer !== "none" &&
        !isSubtype(next, NULL_TYPE, field.type);
      if (!needsValue && keepsValues(next, oldField, field)) return [];
      return async (inspector, instances) => {
        const values = await inspector.sampleField(instances, field.name);
        const { count } = instances;
        if (needsValue && values.includes(undefined))
          return createHazard(
            field,
            `${formatName(field)} lost its initialiser`,
            "on which that has not run",
            count,
          );
        const isConforming =
          keepsValues(next, oldField, field) ||
          (values.length === count &&
            values.every((value) => !value || hasType(next, value, oldField, field)));
        const cause = describeChange({ old: oldField, current: field });
        return isConforming ? undefined : createHazard(field, cause, "with a value of the old type", count);
      };
    }
    const rename = context.renames
      .values()
      .find(
        ({ from, to }) =>
          !to.isStatic &&
          to.kind === "field" &&
          to.path === field.path &&
          to.offset === field.offset &&
          oldFields.has(getSelector(from)),
      );
    if (rename)
      return (_, instances) => ({
        ...createHazard(field, describeRename(rename), "whose value would be lost", instances.count),
        ...(rename.isCertain && {
          migration: { kind: "renamedField", target: field, oldName: rename.from.name, instances },
        }),
      });
    // A private name belongs to its library, so the VM takes such a field for a new one.
    if (oldFields.values().some((other) => other.name === field.name && !fields.has(getSelector(other))))
      return (_, { count }) =>
        createHazard(
          field,
          `${formatName(field)} was moved to another file`,
          "whose value would be lost",
          count,
        );
    if (field.field?.initializer !== "none") return [];
    const expression = findFieldDefault(context.previous, next, current, field);
    const isNullByDefault = !field.field.isLate && isSubtype(next, NULL_TYPE, field.type);
    if (isNullByDefault && (expression ?? "null") === "null") return [];
    return (_, instances) => ({
      ...createHazard(
        field,
        `${formatName(field)} is new and has no constant default`,
        "without a value for it",
        instances.count,
      ),
      ...(expression && { migration: { kind: "newField", target: field, expression, instances } }),
    });
  });
}

function describeRename({ from, to, isCertain }: Rename): string {
  const change = formatName(from) === formatName(to) ? "moved" : `renamed to ${formatName(to)}`;
  return isCertain
    ? `${formatName(from)} was ${change}`
    : `${formatName(from)} may have been ${change}, and its type, uses or initialiser changed too`;
}

/** Whether `value`, which the field `old` holds, is known to have the type of `current`. */
function hasType(model: ProgramModel, value: InstanceRef, old: KernelMember, current: KernelMember): boolean {
  if (keepsValues(model, old, current)) return true;
  if (value.kind === "Null") return isSubtype(model, NULL_TYPE, current.type);
  const type = model.getClass(value.class.library.uri + ID_SEPARATOR + value.class.name);
  return type?.typeParameterNames.length === 0 && isSubtype(model, createNamedType(type.id), current.type);
}

/** Whether every value of `old` works as one of `current`. A `List<int>` is a `List<num>`, but accepts no double. */
function keepsValues(model: ProgramModel, { type: oldType }: KernelMember, { type }: KernelMember): boolean {
  const isSameClass = oldType.kind === "named" && type.kind === "named" && oldType.id === type.id;
  // The VM itself rejects a class whose number of type parameters changes.
  if (isSameClass && oldType.typeArguments.length !== type.typeArguments.length) return true;
  if (!isSubtype(model, oldType, type)) return false;
  if (oldType.kind !== "named" || type.kind !== "named" || type.typeArguments.length === 0) return true;
  const match = model.listSupertypes(oldType).find(({ id }) => id === type.id);
  return areSameTypes(match?.typeArguments ?? type.typeArguments, type.typeArguments);
}
