import { isDeepStrictEqual } from "node:util";
import { isSameType } from "../../compiler/kernel/dart-type.ts";
import type { KernelMember } from "../../compiler/kernel/declarations.ts";
import { getOrCompute } from "../../syntax/memoize.ts";
import { getNormalizedCode } from "../code-region.ts";
import type { ProgramModel } from "./program-model.ts";

export interface Rename {
  from: KernelMember;
  to: KernelMember;
  /** False for a field that may instead have been replaced by a different one. */
  isCertain: boolean;
}

/** Stands for the members that only one version has. */
const UNPAIRED_USER = "";

/** How often each member references one declaration, by the id of that member in the new version. */
type UseCounts = Map<string, number>;
type MatchRule = (from: KernelMember, to: KernelMember) => boolean;

/** Pairs the members that an edit removed with those that it added. The keys are the ids of the removed ones. */
export function findRenames(
  before: ProgramModel,
  after: ProgramModel,
  editedUris: string[],
): Map<string, Rename> {
  const removed = new Set(listOwnMembers(before, after, editedUris));
  const added = new Set(removed.size > 0 ? listOwnMembers(after, before, editedUris) : []);
  const renames = new Map<string, Rename>();
  if (added.size === 0) return renames;
  let [oldUses, newUses] = [new Map<string, UseCounts>(), new Map<string, UseCounts>()];
  const getCode = (model: ProgramModel, member: KernelMember): string | undefined => {
    const region = model.findSource(member);
    return region && getNormalizedCode(region);
  };
  const hasSameCode: MatchRule = (from, to) => getCode(before, from) === getCode(after, to);
  const isReplacement: MatchRule = (from, to) =>
    isSameType(from.type, to.type) && (from.isStatic || from.owner?.id === to.owner?.id);
  const hasSameUses: MatchRule = (from, to) =>
    omitUnpaired(oldUses.get(getUseKey(from))).size > 0 &&
    isDeepStrictEqual(omitUnpaired(oldUses.get(getUseKey(from))), omitUnpaired(newUses.get(getUseKey(to))));
  const isMoved: MatchRule = (from, to) =>
    from.isStatic && from.name === to.name && (from.owner?.name === to.owner?.name || hasSameCode(from, to));
  /** The field is now read through a getter of its old name, or the reverse. */
  const isEncapsulated: MatchRule = (from, to) => {
    const hasUser = (uses: UseCounts | undefined, name: string): boolean =>
      uses?.keys().some((id) => after.getMember(id)?.name === name) ?? false;
    return (
      from.field !== undefined &&
      (hasUser(newUses.get(getUseKey(to)), from.name) || hasUser(oldUses.get(getUseKey(from)), to.name))
    );
  };
  const getIndex = (member: KernelMember): number | undefined =>
    member.owner?.members.filter(({ kind }) => kind === member.kind).indexOf(member);
  const isRenamedOverride: MatchRule = (from, to) =>
    !from.isStatic &&
    renames.values().some((other) => other.from.name === from.name && other.to.name === to.name);
  const hasSharedUser: MatchRule = (from, to) =>
    oldUses
      .get(getUseKey(from))
      ?.keys()
      .some(
        (id) => newUses.get(getUseKey(to))?.has(id) && (id !== UNPAIRED_USER || hasSameCode(from, to)),
      ) === true;
  const rules: MatchRule[] = [
    isMoved,
    (from, to) => isReplacement(from, to) && (hasSameUses(from, to) || isEncapsulated(from, to)),
    (from, to) =>
      isReplacement(from, to) && !from.field && Boolean(getCode(before, from)) && hasSameCode(from, to),
    (from, to) => isReplacement(from, to) && hasSameUses(from, to) && getIndex(from) === getIndex(to),
    (from, to) => from.owner?.id === to.owner?.id && isRenamedOverride(from, to),
  ];
  const applyRule = (rule: MatchRule, isCertain: boolean): void => {
    const pairs = [...removed].flatMap((from) =>
      [...added]
        .filter((to) => from.kind === to.kind && from.isStatic === to.isStatic && rule(from, to))
        .map((to) => ({ from, to })),
    );
    const unique = pairs.filter(
      (pair) =>
        !isCertain ||
        pairs.every((other) => other === pair || (other.from !== pair.from && other.to !== pair.to)),
    );
    for (const { from, to } of unique) {
      renames.set(from.id, { from, to, isCertain: isCertain && (!from.field || hasSameCode(from, to)) });
      removed.delete(from);
      added.delete(to);
    }
  };
  // A member can be renamed together with its users, so each new pair can identify more.
  for (let previousCount = -1; previousCount < renames.size && added.size > 0;) {
    previousCount = renames.size;
    const newIds = new Set(renames.values().map(({ to }) => to.id));
    oldUses = countUses(before, editedUris, (id) => (after.getMember(id) ? id : renames.get(id)?.to.id));
    newUses = countUses(after, editedUris, (id) => (before.getMember(id) || newIds.has(id) ? id : undefined));
    for (const rule of rules) applyRule(rule, true);
  }
  const isSimilar: MatchRule = (from, to) =>
    isReplacement(from, to)
      ? hasSharedUser(from, to)
      : from.owner?.id === to.owner?.id && hasSameUses(from, to);
  applyRule((from, to) => from.field !== undefined && isSimilar(from, to), false);
  return renames;
}

/** Returns the functions and fields that `model` declares in the libraries `uris`, and `other` does not. */
function listOwnMembers(model: ProgramModel, other: ProgramModel, uris: string[]): KernelMember[] {
  return listMembers(model, uris).filter(({ id, name, kind, field, owner }) => {
    const isDeclared =
      (kind === "field" ? !field?.isConst : !field) && !owner?.isMixinApplication && !name.includes("get#");
    return isDeclared && kind !== "constructor" && !other.getMember(id);
  });
}

/** The accessors of a field, and the copies of a mixin's member, have the position of the original. */
function getUseKey({ path, offset }: KernelMember): string {
  return `${path} ${offset}`;
}

function countUses(
  model: ProgramModel,
  uris: string[],
  getNewId: (id: string) => string | undefined,
): Map<string, UseCounts> {
  const uses = new Map<string, UseCounts>();
  for (const user of listMembers(model, uris)) {
    const userId = getNewId(user.id) ?? UNPAIRED_USER;
    for (const { id } of user.readCode().references) {
      const member = model.getMember(id);
      const counts = getOrCompute(uses, member ? getUseKey(member) : id, (): UseCounts => new Map());
      counts.set(userId, (counts.get(userId) ?? 0) + 1);
    }
  }
  return uses;
}

function omitUnpaired(counts: UseCounts | undefined): UseCounts {
  return new Map([...(counts ?? [])].filter(([id]) => id !== UNPAIRED_USER));
}

function listMembers({ libraries }: ProgramModel, uris: string[]): KernelMember[] {
  return uris.flatMap((uri) => [...(libraries.get(uri)?.declarations.members.values() ?? [])]);
}
