import { hasConstConstructor, hasModifier, type Declaration } from "../syntax/declaration.ts";
import type { SymbolName } from "../syntax/references.ts";
import { getCodeSpan, hasAnnotation, isMain, isStaticVariable, type CodeRegion } from "./code-region.ts";
import { getRegionId, type LocatedRegion, type Usage, type UsageFinder } from "./usage-finder.ts";

const MAX_CALLER_COUNT = 10;
const IMPLICITLY_CALLED_MEMBERS = new Set(["call", "hashCode", "noSuchMethod", "toJson", "toString"]);

/**
 * Finds every call that leads to `target` from run-once code: `main` and the initializers of static variables.
 * Returns none if any other code may call it.
 */
export function findRunOnceCalls(target: LocatedRegion, finder: UsageFinder): Usage[] {
  const calls: Usage[] = [];
  const worklist = new Map([[getRegionId(target), target]]);
  for (const callee of worklist.values()) {
    const { region } = callee;
    if (isMain(region) || isStaticVariable(region)) continue;
    const names = getCallNames(region);
    if (names.length === 0 || hasImplicitCallers(region)) return [];
    if (
      worklist.size > MAX_CALLER_COUNT ||
      names.some((name) => finder.isWidelyUsed(name, callee.path, MAX_CALLER_COUNT))
    ) {
      finder.limits.add(`the search for set-up code stopped after ${MAX_CALLER_COUNT} callers`);
      return [];
    }
    const previousCallCount = calls.length;
    for (const name of names) {
      // Code that references only a supertype also calls an override.
      const isOverride = name.isMember && hasAnnotation(region, "override");
      const origins = isOverride ? finder.findIntroducingFiles(callee) : [callee.path];
      for (const usage of origins.values().flatMap((origin) => finder.findUsages(name, origin))) {
        if (usage && isConstructionCode(region) && !usage.isCall) continue; // A reference to the type.
        if (!usage || !isInvocation(usage, region) || isGenerator(usage.region)) return [];
        worklist.set(getRegionId(usage), usage);
        calls.push(usage);
      }
    }
    // The SDK may call a member that the program never references.
    if (region.owner && !isConstructionCode(region) && calls.length === previousCallCount) return [];
  }
  return calls;
}

/** Whether evaluating the declaration that contains `usage` executes `callee`. */
export function isInvocation(usage: Usage, callee: CodeRegion): boolean {
  return usage.isDirect && !usage.isAmbiguous && (usage.isCall || callee.declaration.kind === "getter");
}

/** Returns the names whose call executes `region`. */
export function getCallNames(region: CodeRegion): SymbolName[] {
  const { owner, declaration } = region;
  const { kind, name: identifier } = declaration;
  if (kind === "function" || kind === "getter") {
    const isMember = owner && !hasModifier(declaration, "static");
    return [isMember ? { identifier, isMember } : { identifier, owner: owner?.name }];
  }
  if (!owner || !isConstructionCode(region)) return [];
  if (kind === "constructor") return [getConstructorName(declaration)];
  const constructors = owner.members.filter((member) => member.kind === "constructor");
  if (constructors.length === 0) return [{ identifier: owner.name }];
  return constructors.filter((constructor) => !hasModifier(constructor, "factory")).map(getConstructorName);
}

/** Whether `region` is a constructor, or a field that constructors initialize. */
function isConstructionCode(region: CodeRegion): boolean {
  if (region.declaration.kind !== "variable") return region.declaration.kind === "constructor";
  return !isStaticVariable(region) && !hasModifier(region.declaration, "late");
}

function getConstructorName({ name }: Declaration): SymbolName {
  const [typeName = "", identifier] = name.split(".");
  return identifier === undefined ? { identifier: typeName } : { identifier, owner: typeName };
}

/** The VM calls entry points, the SDK calls some members of any object, and the compiler evaluates constants. */
function hasImplicitCallers(region: CodeRegion): boolean {
  if (hasAnnotation(region, "pragma")) return true;
  if (!region.owner) return false;
  if (isConstructionCode(region)) return hasConstConstructor(region.owner);
  return IMPLICITLY_CALLED_MEMBERS.has(region.declaration.name);
}

function isGenerator(region: CodeRegion): boolean {
  return region.outline.tokens.getText(getCodeSpan(region).from + 1) === "*";
}
