import type { Problem } from "../../compiler/diagnostics.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { formatType } from "../../compiler/kernel/dart-type.ts";
import { getOutline } from "../../syntax/outline.ts";
import type { Change } from "./declaration-diff.ts";
import { convertOffset, formatName, type ProgramModel } from "./program-model.ts";

/** Something alive that an edit would break. */
export interface Blocker {
  /** The message has no final period, and no remedy. */
  problem: Problem;
  /** Whether the result of loading the edit anyway is at worst an exception or lost data. */
  canForce: boolean;
}

export function createBlocker(
  model: ProgramModel,
  subject: KernelClass | KernelMember,
  message: string,
  canForce: boolean,
): Blocker {
  return { problem: { ...locateDeclaration(model, subject), message }, canForce };
}

/** For a declaration of an earlier version, returns the nearest position in the file, if `model` has that. */
export function locateDeclaration(
  { sources }: ProgramModel,
  { path, offset }: KernelClass | KernelMember,
): Omit<Problem, "message"> {
  const text = sources.get(path)?.text;
  if (text === undefined) return {};
  const { tokens } = getOutline(text);
  const start = convertOffset(text, offset);
  return {
    path,
    ...tokens.getPosition(
      Math.max(
        0,
        tokens.offsets.findLastIndex((other) => other <= start),
      ),
    ),
  };
}

export function describeChange({ old, current, cause }: Change<KernelClass | KernelMember>): string {
  const name = formatName(old);
  if (!current) return `${name} was removed, renamed or moved`;
  if (cause !== undefined || !("type" in old && "type" in current)) return `${name} ${cause ?? "changed"}`;
  if (old.isStatic !== current.isStatic) return `${name} is ${current.isStatic ? "now" : "no longer"} static`;
  const [before, after] = [old, current].map(({ type, owner }) =>
    formatType(type, owner?.typeParameterNames),
  );
  return before === after
    ? `${name} has the type ${after ?? ""}, in which a class has moved or a type parameter has changed`
    : `${name} changed its type from ${before ?? ""} to ${after ?? ""}`;
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
