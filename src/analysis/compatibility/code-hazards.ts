import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import type { Forwarder } from "../shims/forwarders.ts";
import { selectForwarders } from "../shims/shim-set.ts";
import { createBlocker, describeChange, formatCount, type Blocker } from "./blocker.ts";
import type { Change, DeclarationDiff } from "./declaration-diff.ts";
import type { HeapInspector } from "./heap-inspector.ts";
import type { CodeUse, CodeUseFinder } from "./live-code.ts";
import type { ProgramModel } from "./program-model.ts";
import { isSubtype } from "./subtyping.ts";

export interface CodeContext {
  next: ProgramModel;
  diff: DeclarationDiff;
  finder: CodeUseFinder;
  possibleForwarders: Forwarder[];
  /** Whether the program replaces this closure after each reload. */
  isReplacedUse(use: CodeUse): boolean;
}

/** A blocker, and the forwarders that remove it. */
export interface CodeHazard extends Blocker {
  /** The key in `DeclarationDiff.incompatible`. */
  id: string;
  forwarders: Forwarder[];
}

/** Finds the incompatible declarations that live old code uses. */
export async function findCodeHazards(context: CodeContext, inspector: HeapInspector): Promise<CodeHazard[]> {
  const { finder } = context;
  const runningUses = await finder.findRunningUses(inspector);
  const possibleUses = finder.listPossibleUses().filter((use) => !context.isReplacedUse(use));
  const possible = createHazards(context, [...runningUses, ...possibleUses]);
  if (possibleUses.length === 0) return possible;
  // A forwarder that nothing calls is harmless, and costs less than a search of a large heap.
  if (
    possible.every(({ forwarders }) => forwarders.length > 0) &&
    (await inspector.readers[0].hasLargeHeap())
  )
    return possible;
  return createHazards(context, [...runningUses, ...(await finder.confirmUses(inspector, possibleUses))]);
}

function createHazards({ next, diff, possibleForwarders }: CodeContext, uses: CodeUse[]): CodeHazard[] {
  return [...Map.groupBy(uses, ({ id }) => id)].flatMap(([id, group]) => {
    const change = diff.incompatible.get(id);
    const [first] = group;
    if (!change || !first) return [];
    const { old, current } = change;
    const { holder, unit, isConfirmed } = first;
    const count = group.filter((use) => use.holder === holder && use.unit.memberId === unit.memberId).length;
    const holders = isConfirmed
      ? formatCount(count, holder.endsWith("call") ? holder : `live ${holder}`)
      : `any ${holder}`;
    const effect =
      holder === "tear-off"
        ? "of it"
        : `${holder === "closure" ? "in" : "of"} ${unit.memberName} whose old code uses it`;
    const message = `${describeChange(change)}, but the program ${isConfirmed ? "has" : "may have"} ${holders.replace("any", "a")} ${effect}`;
    // Compiled code keeps the address of a static variable, and the offset of a field that it initializes.
    const usesStorage =
      "field" in old &&
      (old.kind === "field" || (old.isStatic && group.some((use) => use.holder.endsWith("call"))));
    const forwarders =
      "kind" in old && !current && !usesStorage ? selectForwarders(possibleForwarders, old) : [];
    const canForce = group.every((use) => use.isDynamic || throwsAtWorst(next, diff, change, use));
    return { ...createBlocker(next, current ?? old, message, canForce), id, forwarders };
  });
}

/** The VM throws `NoSuchMethodError` for a missing static member, and for a wrong number of arguments. */
function throwsAtWorst(
  next: ProgramModel,
  { incompatible }: DeclarationDiff,
  { old, current, cause }: Change<KernelClass | KernelMember>,
  { id, holder, unit }: CodeUse,
): boolean {
  if (!("kind" in old)) return false;
  if (old.field?.isEnumValue) return current !== undefined;
  if (cause !== undefined) return false;
  // A call in progress keeps a static target that no longer matches, and the VM compiles that from its old kernel.
  const keepsTarget = old.isStatic && holder.endsWith("call");
  if (
    keepsTarget &&
    (holder === "suspended call" || old.readCode().references.some((use) => incompatible.has(use.id)))
  )
    return false;
  const isTornOff = holder === "tear-off" || unit.references.some((use) => use.id === id && use.isTearOff);
  if (!current) return old.isStatic && old.kind === "method" && !isTornOff;
  if (!("kind" in current) || old.isStatic !== current.isStatic || old.kind === "getter") return false;
  const [before, after] = [old.type, current.type];
  if (before.kind !== "function" || after.kind !== "function") return false;
  const positional = before.positional.slice(0, after.positional.length);
  const named = before.named.filter(({ name }) => after.named.some((other) => other.name === name));
  // A new required named parameter is not checked in every kind of call.
  return isSubtype(next, { ...after, requiredCount: 0 }, { ...before, positional, named, requiredCount: 0 });
}
