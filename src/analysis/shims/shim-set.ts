import { getLibraryUri } from "../../compiler/kernel/component.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { isPreinitialized } from "../compatibility/declaration-diff.ts";
import { getSelector, type ProgramModel } from "../compatibility/program-model.ts";
import type { Rename } from "../compatibility/renames.ts";
import { isSubtype } from "../compatibility/subtyping.ts";
import { addForwarder, addRetainedClass, type Forwarder, type RemovedDeclaration } from "./forwarders.ts";
import { SourcePatches } from "./source-patches.ts";
import { addInitializerCheck } from "./state-shims.ts";

/** The code that a VM needs beside the user's, until it is restarted. */
export interface ShimSet {
  forwarders: Forwarder[];
  retainedClasses: RemovedDeclaration<KernelClass>[];
  /** The ids of the static variables whose storage a previous version may have left without a valid value. */
  checkedVariableIds: string[];
}

export const NO_SHIMS: ShimSet = { forwarders: [], retainedClasses: [], checkedVariableIds: [] };

/** Returns those of `shims` that are possible in `next`, with their targets after `renames`. */
export function updateShims(
  shims: ShimSet,
  next: ProgramModel,
  renames: ReadonlyMap<string, Rename>,
): ShimSet {
  const forwarders = shims.forwarders
    .map((forwarder) => ({
      ...forwarder,
      targetId: renames.get(forwarder.targetId ?? "")?.to.id ?? forwarder.targetId,
    }))
    .filter((forwarder) => canForward(next, forwarder));
  const retainedClasses = shims.retainedClasses.filter(({ declaration }) => !next.getClass(declaration.id));
  const checkedVariableIds = shims.checkedVariableIds.filter((id) => {
    const variable = next.getMember(id);
    return variable?.isStatic && isPreinitialized(variable);
  });
  return { forwarders, retainedClasses, checkedVariableIds };
}

/** Returns a forwarder for each renamed or moved member, and for each removed override. */
export function listPossibleForwarders(
  previous: ProgramModel,
  next: ProgramModel,
  renames: ReadonlyMap<string, Rename>,
  removedIds: Iterable<string>,
): Forwarder[] {
  return [...removedIds].flatMap((id) => {
    const declaration = previous.getMember(id);
    const rename = renames.get(id);
    if (
      !declaration ||
      declaration.owner?.isMixinApplication ||
      (declaration.field && declaration.kind !== "field")
    )
      return [];
    const forwarder = {
      declaration,
      model: previous,
      targetId: rename?.isCertain ? rename.to.id : undefined,
    };
    return canForward(next, forwarder) ? forwarder : [];
  });
}

/** Whether one of `forwarders` provides `member`, or the member of a mixin that it is a copy of. */
export function isForwarded(forwarders: Forwarder[], { id, name, owner }: KernelMember): boolean {
  return forwarders.some(({ declaration }) => {
    const isCopy = owner?.isMixinApplication && owner.name.endsWith(`&${declaration.owner?.name ?? ""}`);
    const hasSameOwner =
      declaration.owner?.id === owner?.id && getLibraryUri(declaration.id) === getLibraryUri(id);
    // An extension's method has a second member, for its tear-offs.
    return declaration.name === name.replace("|get#", "|") && (hasSameOwner || isCopy);
  });
}

/** Returns the forwarders that `member` needs. A call of it can reach a member of the same name in any class. */
export function selectForwarders(forwarders: Forwarder[], member: KernelMember): Forwarder[] {
  const isOverride = ({ declaration }: Forwarder): boolean =>
    !member.isStatic && !declaration.isStatic && getSelector(declaration) === getSelector(member);
  return isForwarded(forwarders, member)
    ? forwarders.filter((item) => isOverride(item) || isForwarded([item], member))
    : [];
}

export function createPatches(shims: ShimSet, next: ProgramModel, entry: string): SourcePatches {
  const patches = new SourcePatches(next.sources);
  const retainedNames = shims.retainedClasses.map(({ declaration }) => declaration.name);
  for (const forwarder of shims.forwarders) addForwarder(patches, next, forwarder);
  for (const removed of shims.retainedClasses) addRetainedClass(patches, next, removed, retainedNames, entry);
  for (const variable of shims.checkedVariableIds.flatMap((id) => next.getMember(id) ?? []))
    addInitializerCheck(patches, next, variable);
  return patches;
}

function canForward(next: ProgramModel, { declaration, targetId }: Forwarder): boolean {
  const owner = declaration.owner && next.getClass(declaration.owner.id);
  // A field is needed only through its accessors, which an encapsulated one still has.
  const ids = [declaration.id, declaration.id.replace("@fields", "@getters")];
  if (ids.some((id) => next.getMember(id)) || (declaration.owner && !owner)) return false;
  const inherited = (): KernelMember | undefined =>
    owner && !declaration.isStatic ? next.findInheritedMember(owner, declaration) : undefined;
  if (targetId === undefined) return inherited() !== undefined;
  const target = next.getMember(targetId);
  return target !== undefined && isSubtype(next, target.type, declaration.type);
}
