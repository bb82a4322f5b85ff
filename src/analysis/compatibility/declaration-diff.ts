import { getConstantId, SUPER_PREFIX, SWITCH_ID } from "../../compiler/kernel/code-reader.ts";
import { getLibraryUri } from "../../compiler/kernel/component.ts";
import { areSameTypes, formatType, isSameType } from "../../compiler/kernel/dart-type.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { getThisType, isInstanceField, type ProgramModel } from "./program-model.ts";
import { isSubtype } from "./subtyping.ts";

/** Starts the names of the helpers in a shim, which no code of the program references. */
export const HELPER_PREFIX = "hotdart$";

export interface Change<T> {
  old: T;
  /** Undefined if it was removed. */
  current: T | undefined;
  /** What happened to a declaration that still exists, if its type is unchanged. */
  cause?: string;
  /** Set if code need not reference the key of the change: it is affected if this is true for the ids that it references. */
  affectsCode?(ids: ReadonlySet<string>): boolean;
  /** Whether a tear-off of `old` is affected, although the key of the change is not its id. */
  affectsTearOff?: boolean;
}

/** What a load changes about the declarations in a VM, by id. */
export interface DeclarationDiff {
  /** The classes and members that code which was compiled against `old` cannot use. */
  incompatible: Map<string, Change<KernelClass | KernelMember>>;
  /** The classes that were removed, or whose own instance fields or supertypes changed. */
  classes: Map<string, Change<KernelClass>>;
  /** The static variables and enum values that were removed, or whose type or storage changed. */
  variables: Change<KernelMember>[];
}

/** Compares the libraries `uris` of `loaded` with those of `next`, which may lack some. */
export function diffDeclarations(
  loaded: ProgramModel,
  next: ProgramModel,
  uris: Iterable<string>,
): DeclarationDiff {
  const diff: DeclarationDiff = { incompatible: new Map(), classes: new Map(), variables: [] };
  for (const uri of uris) {
    const { classes = [], members = [] } = loaded.libraries.get(uri)?.declarations ?? {};
    for (const [, old] of classes) if (!changesKind(old, next)) diffClass(diff, loaded, next, old);
    for (const [id, old] of members) {
      if (old.name.startsWith(HELPER_PREFIX) || (old.owner && changesKind(old.owner, next))) continue;
      const current = next.getMember(id);
      if (old.kind === "field" && (old.isStatic || current?.isStatic) && hasNewStorage(old, current))
        diff.variables.push({ old, current });
      // The compiler inlines a constant, but code from when it was a variable references it.
      const isCompatible =
        old.field?.isEnumValue ||
        (current?.isStatic === old.isStatic && isSubtype(next, current.type, old.type));
      if (!isCompatible) diff.incompatible.set(id, { old, current });
      // A tear-off and a call through `super` do not look for an override.
      else if (current?.isAbstract && !old.isAbstract)
        diff.incompatible.set(SUPER_PREFIX + id, {
          old,
          current,
          cause: "is now abstract",
          affectsTearOff: true,
        });
    }
  }
  return diff;
}

function diffClass(diff: DeclarationDiff, loaded: ProgramModel, next: ProgramModel, old: KernelClass): void {
  const { id } = old;
  const { incompatible } = diff;
  const current = next.getClass(id);
  if (!current) {
    diff.classes.set(id, { old, current });
    incompatible.set(id, { old, current });
    return;
  }
  const hasNewSupertypes = !areSameTypes(old.supertypes, current.supertypes);
  const hasNewFields = !hasSameFields(old, current);
  const invalidation = describeInvalidation(loaded, next, old, hasNewSupertypes);
  if (hasNewSupertypes || hasNewFields || invalidation) diff.classes.set(id, { old, current });
  if (hasNewFields) incompatible.set(getConstantId(id), { old, current, cause: "has different fields" });
  // Old code may create such an instance.
  for (const member of invalidation ? old.members : [])
    if (member.kind === "constructor") incompatible.set(member.id, { old, current, cause: invalidation });
  const superclassIds = new Set(
    hasNewSupertypes ? next.listSuperclasses(current).map((type) => type.id) : [],
  );
  for (const superclass of hasNewSupertypes ? loaded.listSuperclasses(old) : [])
    for (const member of superclassIds.has(superclass.id) || superclass.id.startsWith("dart:")
      ? []
      : superclass.members)
      incompatible.set(SUPER_PREFIX + member.id, {
        old,
        current,
        cause: `no longer extends ${superclass.name}`,
      });

  const [oldValues, values] = [listEnumValues(old), listEnumValues(current)];
  for (const [index, value] of oldValues.entries()) {
    // Old code has the index of each value that it names, in a constant or in a jump table.
    const change = { old: value, current: next.getMember(value.id), cause: "has a different index" };
    if (values[index]?.name !== value.name) incompatible.set(getConstantId(id, value.name), change);
  }
  const oldCases = old.isEnum
    ? oldValues.map(({ name }) => getConstantId(id, name))
    : listSealedCases(loaded, old);
  const cases = old.isEnum
    ? values.map(({ name }) => getConstantId(id, name))
    : listSealedCases(next, current);
  // An exhaustive `switch` has no branch for another case, and yields null.
  if (cases.length > oldCases.length && oldCases.length > 0)
    incompatible.set(`${SWITCH_ID} ${id}`, {
      old,
      current,
      cause: "has a new case for each switch",
      affectsCode: (ids) => ids.has(SWITCH_ID) && oldCases.every((caseId) => ids.has(caseId)),
    });
}

/** Returns why the instances of `old` are not valid instances of its new version, if that is so. */
export function describeInvalidation(
  loaded: ProgramModel,
  next: ProgramModel,
  old: KernelClass,
  hasNewSupertypes = true,
): string | undefined {
  const current = next.getClass(old.id) ?? old;
  if (current.isAbstract && !old.isAbstract) return "is now abstract";
  if (
    old.typeParameterBounds.some(
      (bound, index) => !isSubtype(next, bound, current.typeParameterBounds[index] ?? bound),
    )
  )
    return "has a narrower bound on a type parameter";
  const type = getThisType(old);
  const lostType = (hasNewSupertypes ? loaded.listSupertypes(type) : []).find(
    (supertype) =>
      next.getClass(supertype.id)?.isMixinApplication === false && !isSubtype(next, type, supertype),
  );
  return lostType && `is no longer a ${formatType(lostType, old.typeParameterNames)}`;
}

/** Returns the ids of the direct subtypes of `type`, if it is sealed. They are in its library. */
function listSealedCases(model: ProgramModel, type: KernelClass): string[] {
  const classes = type.isSealed
    ? [...(model.libraries.get(getLibraryUri(type.id))?.declarations.classes.values() ?? [])]
    : [];
  const listSubtypes = (id: string): string[] =>
    classes.flatMap((other) => {
      if (!other.supertypes.some((supertype) => supertype.id === id)) return [];
      return other.isMixinApplication ? listSubtypes(other.id) : other.id;
    });
  return listSubtypes(type.id);
}

export function isEmptyDiff({ incompatible, classes, variables }: DeclarationDiff): boolean {
  return incompatible.size + classes.size + variables.length === 0;
}

/** The VM reads such a variable without a check, because it stores the value when it first loads the variable. */
export function isPreinitialized({ field }: KernelMember): boolean {
  if (!field || field.isConst) return false;
  return field.initializer === "literal" || (field.initializer === "none" && !field.isLate);
}

function hasNewStorage(old: KernelMember, current: KernelMember | undefined): boolean {
  if (!current?.isStatic) return !old.field?.isConst || old.field.isEnumValue;
  if (current.field?.isConst) return old.isStatic && !old.field?.isConst;
  return (
    !old.isStatic ||
    !isSameType(old.type, current.type) ||
    (isPreinitialized(current) && !isPreinitialized(old))
  );
}

/** The VM itself rejects a class that becomes an enum, and the reverse. */
function changesKind(old: KernelClass, next: ProgramModel): boolean {
  return old.isEnum !== (next.getClass(old.id) ?? old).isEnum;
}

function listEnumValues(type: KernelClass | undefined): KernelMember[] {
  return type?.members.filter(({ kind, field }) => kind === "field" && field?.isEnumValue) ?? [];
}

function hasSameFields(old: KernelClass, current: KernelClass): boolean {
  const [oldFields, fields] = [old.members.filter(isInstanceField), current.members.filter(isInstanceField)];
  const formatStorage = ({ name, field }: KernelMember): string =>
    [name, field?.initializer === "none", field?.isLate].join();
  return (
    oldFields.map(formatStorage).join() === fields.map(formatStorage).join() &&
    areSameTypes(
      oldFields.map(({ type }) => type),
      fields.map(({ type }) => type),
    )
  );
}
