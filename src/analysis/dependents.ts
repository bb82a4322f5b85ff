import { hasModifier } from "../syntax/declaration.ts";
import { findRunOnceCalls, getCallNames, isInvocation } from "./call-graph.ts";
import { isConstant, isMain, isStaticVariable } from "./code-region.ts";
import type { Finding } from "./finding.ts";
import { getRegionId, type LocatedRegion, type UsageFinder } from "./usage-finder.ts";

const MAX_DEPENDENT_COUNT = 10;
/** The limit on the constants, and functions that use them, that are traced from one edited constant. */
const MAX_WORKLIST_SIZE = 10;

type Trace = Pick<Finding, "cause" | "dependent" | "calls">;

/**
 * Traces the declaration `edited` to run-once code that retains its result: a static variable, or `main`.
 * The caller checks in the VM whether that code has executed.
 */
export function traceDependents(edited: LocatedRegion, finder: UsageFinder): Trace[] {
  const traces = isConstant(edited.region) ? traceConstant(edited, finder) : traceCalls(edited, finder);
  if (traces.length > MAX_DEPENDENT_COUNT)
    finder.limits.add(`only ${MAX_DEPENDENT_COUNT} dependents of one declaration are listed`);
  return traces.slice(0, MAX_DEPENDENT_COUNT);
}

/** Skips usages in the file of `constant`, because `OutlineDiff` reports those as changed. */
function traceConstant(constant: LocatedRegion, finder: UsageFinder): Trace[] {
  const traces: Trace[] = [];
  const worklist = new Map([[getRegionId(constant), constant]]);
  for (const item of worklist.values()) {
    if (!isConstant(item.region)) {
      traces.push(...traceCalls(item, finder));
      continue;
    }
    const name = { identifier: item.region.declaration.name, owner: item.region.owner?.name };
    for (const usage of finder.findUsages(name, item.path)) {
      if (!usage || usage.isAmbiguous || usage.path === constant.path) continue;
      if (isMain(usage.region)) traces.unshift({ cause: "main", dependent: usage });
      else if (isStaticVariable(usage.region) && !isConstant(usage.region))
        traces.unshift({ cause: "derivedValue", dependent: usage });
      else if (usage.isDirect && worklist.size < MAX_WORKLIST_SIZE) worklist.set(getRegionId(usage), usage);
      else if (usage.isDirect)
        finder.limits.add(`only ${MAX_WORKLIST_SIZE} uses of one constant were traced`);
    }
  }
  return traces;
}

function traceCalls(callee: LocatedRegion, finder: UsageFinder): Trace[] {
  const calls = findRunOnceCalls(callee, finder);
  // A member is matched by name only, which is too imprecise when other code also calls it.
  const directCalls = getCallNames(callee.region)
    .flatMap((name) => (name.isMember ? [] : finder.findRunOnceUsages(name, callee.path)))
    .filter((usage) => isInvocation(usage, callee.region));
  const variables = [...calls, ...directCalls]
    .filter(({ region }) => isStaticVariable(region) && hasModifier(region.declaration, "final"))
    .map((dependent): [string, Trace] => [getRegionId(dependent), { cause: "derivedValue", dependent }]);
  const traces = [...new Map(variables).values()];
  const isCalledByMain = calls.some(({ region }) => isMain(region));
  return isCalledByMain ? [{ cause: "calledByMain", dependent: callee, calls }, ...traces] : traces;
}
