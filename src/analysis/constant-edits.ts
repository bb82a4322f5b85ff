import { crc32 } from "node:zlib";
import type { KernelMember, MemberCode } from "../compiler/kernel/declarations.ts";
import { hasConstConstructor } from "../syntax/declaration.ts";
import { getNormalizedCode, isConstant, type CodeRegion } from "./code-region.ts";
import type { ProgramModel } from "./compatibility/program-model.ts";
import type { LocatedRegion } from "./usage-finder.ts";

/** One load, as the compiler resolved it. */
export interface CompiledChange {
  before: ProgramModel;
  after: ProgramModel;
  replacedUris: string[];
  /** The old and the new spelling of each renamed declaration. */
  renamedNames: [string, string][];
}

/** Code in which the compiler has inlined a different constant, or resolved a name to different code. */
export interface ConstantEdit extends LocatedRegion {
  oldHash: number;
  hash: number;
}

/** Whether an edit of `region` can change the value of a constant in other code. */
export function canChangeConstants(region: CodeRegion): boolean {
  const { owner, declaration } = region;
  const isConstClassPart =
    /^(variable|constructor)$/.test(declaration.kind) && owner && hasConstConstructor(owner);
  return isConstant(region) || declaration.kind === "enumValue" || isConstClassPart === true;
}

export function findConstantEdits({ before, after, replacedUris }: CompiledChange): ConstantEdit[] {
  const members = replacedUris.flatMap((uri) => [
    ...(after.libraries.get(uri)?.declarations.members.values() ?? []),
  ]);
  return members.flatMap((member) => {
    const oldCode = member.field?.isConst ? undefined : before.getMember(member.id)?.readCode();
    if (!oldCode) return [];
    const code = member.readCode();
    const hasNewConstant =
      oldCode.constantHash !== code.constantHash && oldCode.constantHash !== 0 && code.constantHash !== 0;
    const hasNewTarget = oldCode.references.some(({ id }, index) =>
      isOtherCode(before.getMember(id), after.getMember(code.references[index]?.id ?? "")),
    );
    const region = (hasNewConstant || hasNewTarget) && after.findSource(member);
    if (!region) return [];
    return {
      path: member.path,
      uri: after.sources.get(member.path)?.uri ?? "",
      region,
      oldHash: hashCode(oldCode),
      hash: hashCode(code),
    };
  });

  /** Whether one name now resolves to different code, in another library. */
  function isOtherCode(old: KernelMember | undefined, current: KernelMember | undefined): boolean {
    if (!old?.isStatic || old.name !== current?.name || old.id === current.id) return false;
    const [oldRegion, region] = [before.findSource(old), after.findSource(current)];
    return (oldRegion && getNormalizedCode(oldRegion)) !== (region && getNormalizedCode(region));
  }
}

function hashCode({ constantHash, references }: MemberCode): number {
  return crc32(references.map(({ id }) => id).join(), constantHash);
}
