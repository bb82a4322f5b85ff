import { DYNAMIC_PREFIX, SUPER_PREFIX, type Reference } from "../../compiler/kernel/code-reader.ts";
import { getSimpleName } from "../../compiler/kernel/component.ts";
import type { KernelMember } from "../../compiler/kernel/declarations.ts";
import { mayBeReplaced, type FunctionRef } from "../../vm/objects.ts";
import { MAX_OBJECT_COUNT } from "../isolate-reader.ts";
import { isClosure } from "../stale-functions.ts";
import type { Change, DeclarationDiff } from "./declaration-diff.ts";
import type { HeapInspector } from "./heap-inspector.ts";
import { getUnitKey, type RetainedUnit } from "./retained-code.ts";

/** The tear-off of an extension's method is a closure of this name, at the position of the method. */
const ANONYMOUS_NAME = "<anonymous closure>";

/** Code that is alive, and uses a declaration that an edit makes incompatible. */
export interface CodeUse {
  /** The key of that declaration in `DeclarationDiff.incompatible`. */
  id: string;
  /** A `tear-off` is of the declaration itself. */
  holder: "closure" | "tear-off" | "running call" | "suspended call";
  unit: RetainedUnit;
  /** The VM looks the member up by name, and throws if it has none. */
  isDynamic: boolean;
  /** False if the heap is too large to confirm that `holder` exists. */
  isConfirmed: boolean;
}

/** The code that is no longer current once a load has replaced its library. */
export interface OldCode {
  /** That of the libraries in the VM. */
  loaded: RetainedUnit[];
  /** That of their earlier versions. */
  retired: RetainedUnit[];
  resolveUri(uri: string): string | undefined;
}

/** Finds the uses of incompatible declarations in old code. */
export class CodeUseFinder {
  private readonly code: OldCode;
  private readonly incompatible: DeclarationDiff["incompatible"];
  private readonly units: RetainedUnit[];
  private readonly indirectChanges: [id: string, Change<unknown>][];
  /** The members that a call on a `dynamic` receiver can no longer reach, by the id of such a call. */
  private readonly dynamicTargets: Map<string, KernelMember[]>;

  constructor(code: OldCode, { incompatible }: DeclarationDiff) {
    this.code = code;
    this.incompatible = incompatible;
    this.units = [...code.loaded, ...code.retired];
    this.indirectChanges = [...incompatible].filter(([, change]) => "affectsCode" in change);
    const targets = [...incompatible.values()].flatMap(({ old, current }) =>
      "kind" in old && !old.isStatic && (current ? old.kind === "method" : old.kind !== "field") ? old : [],
    );
    this.dynamicTargets = Map.groupBy(targets, ({ name }) => DYNAMIC_PREFIX + name);
  }

  /** Returns the uses that need a search of the heap, as if every closure, tear-off and suspended call existed. */
  listPossibleUses(): CodeUse[] {
    const tornOffNames = new Set(
      this.units.flatMap(({ references }) =>
        references.filter(({ isTearOff }) => isTearOff).map(({ id }) => getSimpleName(id)),
      ),
    );
    return this.units.flatMap((unit) => [
      ...(unit.isClosure ? this.listUses(unit, "closure", 0) : []),
      ...(unit.suspendOffset === undefined ? [] : this.listUses(unit, "suspended call", unit.suspendOffset)),
      ...(unit.isClosure || !tornOffNames.has(getSimpleName(unit.memberId))
        ? []
        : this.listTearOffUses(unit)),
    ]);
  }

  async findRunningUses({ readers }: HeapInspector): Promise<CodeUse[]> {
    const frames = (await Promise.all(readers.map((reader) => reader.getFrames()))).flat();
    const findUnits = this.createUnitFinder(readers[0].capabilities, this.units);
    return frames
      .flatMap((frame) =>
        findUnits(frame.function).flatMap((unit) =>
          this.listUses(unit, "running call", frame.location?.tokenPos ?? 0),
        ),
      )
      .map((use) => ({ ...use, isConfirmed: true }));
  }

  /** Returns one entry for each object in the heap that holds one of `possibleUses`. */
  async confirmUses(inspector: HeapInspector, possibleUses: CodeUse[]): Promise<CodeUse[]> {
    const [reader] = inspector.readers;
    const usesByUnit = Map.groupBy(possibleUses, ({ unit }) => unit);
    const findUnits = this.createUnitFinder(reader.capabilities, [...usesByUnit.keys()]);
    const findUses = (ref: FunctionRef | undefined, isSuspended: boolean): CodeUse[] =>
      findUnits(ref)
        .flatMap((unit) => usesByUnit.get(unit) ?? [])
        .filter(({ holder }) => isSuspended === (holder === "suspended call"))
        .map((use) => ({ ...use, isConfirmed: true }));
    const groups = Object.groupBy(possibleUses, ({ holder }) =>
      holder === "suspended call" ? "calls" : "closures",
    );
    const closures = groups.closures ? await reader.getVmObjects("_Closure") : [];
    const hasCalls = groups.calls && (await reader.getVmObjects("_SuspendState", 1)).length > 0;
    const codeObjects = hasCalls ? await reader.getVmObjects("Code") : [];
    const uses = [
      ...(closures.length < MAX_OBJECT_COUNT ? [] : (groups.closures ?? [])),
      ...(codeObjects.length < MAX_OBJECT_COUNT ? [] : (groups.calls ?? [])),
    ];
    for (const { closureFunction: ref } of closures) {
      const matches = findUses(ref, false);
      const isConstant = ref?.static && matches[0]?.holder === "tear-off";
      if (!isConstant || (await inspector.countHeldConstants(ref.name)) !== 0) uses.push(...matches);
    }
    for (const code of codeObjects) {
      const matches = findUses(code.function, true);
      if (matches.length > 0 && (await reader.hasSuspendedCall(code))) uses.push(...matches);
    }
    return uses;
  }

  private listTearOffUses(unit: RetainedUnit): CodeUse[] {
    const ids = [unit.memberId, SUPER_PREFIX + unit.memberId];
    return ids
      .filter(
        (id) =>
          this.incompatible.has(id) && (id === unit.memberId || this.incompatible.get(id)?.affectsTearOff),
      )
      .map((id) => ({ id, holder: "tear-off", unit, isDynamic: false, isConfirmed: false }));
  }

  /** `offset` is the source offset that the code has passed. */
  private listUses(unit: RetainedUnit, holder: CodeUse["holder"], offset: number): CodeUse[] {
    const isNeeded = ({ id, lastOffset }: Reference): boolean => {
      const old = this.incompatible.get(id)?.old;
      // A reload can make the VM compile a function in progress again, which fails if an instance member is missing.
      const isLinked =
        (holder === "running call" || unit.suspendOffset !== undefined) &&
        old &&
        "kind" in old &&
        !old.isStatic &&
        !this.incompatible.get(id)?.current;
      return lastOffset >= offset || isLinked === true;
    };
    const createUse = (id: string, isDynamic: boolean): CodeUse => ({
      id,
      holder,
      unit,
      isDynamic,
      isConfirmed: false,
    });
    const references = unit.references.filter(
      ({ id }) => this.incompatible.has(id) || this.dynamicTargets.has(id),
    );
    const uses = [...new Set(references.filter(isNeeded).map(({ id }) => id))].flatMap(
      (id) =>
        this.dynamicTargets.get(id)?.map((member) => createUse(member.id, true)) ?? createUse(id, false),
    );
    if (this.indirectChanges.length === 0) return uses;
    const ids = new Set(unit.references.filter(({ lastOffset }) => lastOffset >= offset).map(({ id }) => id));
    return [
      ...uses,
      ...this.indirectChanges
        .filter(([, change]) => change.affectsCode?.(ids))
        .map(([id]) => createUse(id, false)),
    ];
  }

  /** Versions of a file can have different functions at one position. The result then has all of them. */
  private createUnitFinder(
    capabilities: Parameters<typeof mayBeReplaced>[1],
    units: RetainedUnit[],
  ): (ref: FunctionRef | undefined) => RetainedUnit[] {
    const unitsByKey = Map.groupBy(units, getUnitKey);
    const loaded = new Set(this.code.loaded);
    return (ref) => {
      if (!ref?.location) return [];
      const { script, endTokenPos: endOffset = -1 } = ref.location;
      const path = this.code.resolveUri(script.uri) ?? "";
      const matches =
        unitsByKey.get(
          getUnitKey({ path, endOffset, isClosure: isClosure(ref) || ref.name === ANONYMOUS_NAME }),
        ) ?? [];
      return mayBeReplaced(script, capabilities) ? matches : matches.filter((unit) => loaded.has(unit));
    };
  }
}
