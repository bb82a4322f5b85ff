import type { CompilePlan } from "../compile-planner.ts";

/**
 * Whether the compiler must reload its state before `plan`. It caches the supertypes of each class that it reuses, and
 * crashes if one compile replaces both a supertype and a subtype of such a class.
 */
export function needsCleanState(plan: CompilePlan): boolean {
  const { isNarrow, changes, dependents, includedPaths = [], firstReadOverrides } = plan;
  const paths = new Set([...changes.keys(), ...dependents, ...includedPaths]);
  return isNarrow && firstReadOverrides.size > 0 && paths.size > 1;
}
