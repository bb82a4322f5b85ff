import { crc32 } from "node:zlib";
import type { CodeUnit } from "../../compiler/kernel/code-reader.ts";
import type { KernelLibrary } from "../../compiler/kernel/library.ts";
import { getOrCompute } from "../../syntax/memoize.ts";
import { formatName } from "./program-model.ts";

/** A library pins its whole kernel in memory. Beyond this size, only the references of the oldest are kept. */
const MAX_PINNED_BYTES = 16 * 2 ** 20;

/** A function that a VM may still execute after a load has replaced its library. */
export interface RetainedUnit extends CodeUnit {
  path: string;
  /** The member that it is, or that contains it. */
  memberId: string;
  memberName: string;
  ownerId: string | undefined;
  isClosure: boolean;
}

/** The VM identifies a function of any version by these. */
export function getUnitKey({
  path,
  endOffset,
  isClosure,
}: Pick<RetainedUnit, "path" | "endOffset" | "isClosure">): string {
  return `${path} ${endOffset} ${isClosure ? "closure" : "member"}`;
}

export function listUnits(library: KernelLibrary): RetainedUnit[] {
  return [...library.declarations.members.values()].flatMap((member) => {
    const { closures, endOffset, references, suspendOffset } = member.readCode();
    const origin = {
      path: member.path,
      memberId: member.id,
      memberName: formatName(member),
      ownerId: member.owner?.id,
    };
    return [
      { ...origin, endOffset, references, suspendOffset, isClosure: false },
      ...closures.map((closure) => ({ ...origin, ...closure, isClosure: true })),
    ];
  });
}

/** The references of every library version that a VM has replaced. Closures and calls keep such code. */
export class RetainedCode {
  /** Oldest first, each with the texts of its files. */
  private readonly libraries = new Map<KernelLibrary, string[]>();
  private readonly units = new Map<string, RetainedUnit>();
  /** An edit moves most functions of its file without changing them, so their versions share one list. */
  private readonly referenceLists = new Map<string, CodeUnit["references"]>();

  addLibraries(entries: [library: KernelLibrary, texts: string[]][]): void {
    for (const [library, texts] of entries) this.libraries.set(library, texts);
    const getPinnedBytes = (): number =>
      new Set(this.libraries.keys().map(({ component }) => component))
        .values()
        .reduce((sum, { bytes }) => sum + bytes.length, 0);
    for (const library of entries.length > 0 ? this.libraries.keys() : []) {
      if (getPinnedBytes() <= MAX_PINNED_BYTES) break;
      this.libraries.delete(library);
      for (const unit of listUnits(library)) this.addUnit(unit);
    }
  }

  /** The result may omit a library for none of whose files `isRelevant` is true. */
  listUnits(isRelevant: (text: string) => boolean): RetainedUnit[] {
    const libraries = [...this.libraries].filter(([, texts]) => texts.some(isRelevant));
    return [...this.units.values(), ...libraries.flatMap(([library]) => listUnits(library))];
  }

  private addUnit(unit: RetainedUnit): void {
    const ids = unit.references.map(({ id, isTearOff }) => (isTearOff ? `&${id}` : id)).join();
    // Only a call that is in progress needs the offsets, and a suspended one can last for the whole run.
    const references =
      unit.suspendOffset === undefined
        ? getOrCompute(this.referenceLists, ids, () =>
            unit.references.map((use) => ({ ...use, lastOffset: Infinity })),
          )
        : unit.references;
    this.units.set(`${getUnitKey(unit)} ${unit.memberId} ${crc32(ids)}`, { ...unit, references });
  }
}
