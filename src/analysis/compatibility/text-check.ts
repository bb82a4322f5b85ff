import type { Problem } from "../../compiler/diagnostics.ts";
import type { Edit } from "../../compiler/sources.ts";
import { hasModifier, type Outline } from "../../syntax/declaration.ts";
import { getOutline } from "../../syntax/outline.ts";
import { findReferences } from "../../syntax/references.ts";
import {
  formatHeader,
  getCodeSpan,
  getRegionKey,
  getRegionName,
  isStaticVariable,
  listRegions,
  type CodeRegion,
} from "../code-region.ts";

const UNCHECKED =
  "a declaration was removed or changed, and without hotdart's own kernels it was not checked against live objects";
const NOT_CHECKED = "hotdart cannot check this VM, which could crash. Restart, or undo the edit.";

type RegionChange = [path: string, old: CodeRegion, current: CodeRegion | undefined];

/** Without resolved declarations, finds by their text the edits that are known to crash a VM. */
export function findCrashingEdits(edits: Edit[]): Problem[] {
  return pairRegions(edits).flatMap(([path, old, current]): Problem | [] => {
    const name = getRegionName(old);
    if (
      current &&
      isStaticVariable(current) &&
      hasLiteralValue(current) &&
      !(isStaticVariable(old) && hasLiteralValue(old))
    ) {
      const position = current.outline.tokens.getPosition(current.declaration.nameIndex);
      return {
        path,
        ...position,
        message: `${name} is now a variable with a literal value, and ${NOT_CHECKED}`,
      };
    }
    const isHeld =
      !current &&
      old.declaration.kind === "function" &&
      edits.some(({ before }) => mayHoldFunction(getOutline(before), old));
    return isHeld
      ? { path, message: `${name} was removed or renamed, but a closure may hold it, and ${NOT_CHECKED}` }
      : [];
  });
}

/** Returns the reason for the report, if `edits` need a check that requires resolved declarations. */
export function listUncheckedEdits(edits: Edit[]): string[] {
  return pairRegions(edits).some(
    ([, old, current]) => !current || formatHeader(old) !== formatHeader(current),
  )
    ? [UNCHECKED]
    : [];
}

function pairRegions(edits: Edit[]): RegionChange[] {
  return edits.flatMap(({ path, before, after }) => {
    const current = new Map(listRegions(getOutline(after)).map((region) => [getRegionKey(region), region]));
    return listRegions(getOutline(before)).map((old): RegionChange => [
      path,
      old,
      current.get(getRegionKey(old)),
    ]);
  });
}

function hasLiteralValue(region: CodeRegion): boolean {
  const { declaration, outline } = region;
  if (hasModifier(declaration, "const") || hasModifier(declaration, "late")) return false;
  return /^(|- \S+|true|false|null|[\d.]\S*|r?['"].*)$/.test(
    outline.tokens.normalizeSpan(getCodeSpan(region)),
  );
}

/** Whether `outline` tears off a function of that name, or calls a method of that name from a closure. */
function mayHoldFunction(outline: Outline, { owner, declaration }: CodeRegion): boolean {
  const isMember = owner !== undefined && !hasModifier(declaration, "static");
  const name = { identifier: declaration.name, ...(isMember ? { isMember } : { owner: owner?.name }) };
  const prefixes = outline.directives.flatMap(({ prefix }) => prefix ?? []);
  return listRegions(outline)
    .flatMap((region) => findReferences(region, name, prefixes))
    .some(({ isCall, isDirect }) => !isCall || (isMember && !isDirect));
}
