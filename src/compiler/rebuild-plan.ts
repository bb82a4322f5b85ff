import { findDependents } from "../syntax/dependents.ts";
import { isPart } from "../syntax/directives.ts";
import { isBodyEdit, type LibraryDiff } from "../syntax/library-diff.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { ProgramEdit, type CompileEnvironment } from "./program-edit.ts";
import { NO_OVERRIDES, type ReadText, type Sources, type TextOverrides } from "./sources.ts";
import { findMixinUsers } from "./workarounds/mixin-users.ts";

export interface RebuildPlan {
  /** Whether the changed files can be rebuilt without their importers. */
  isNarrow: boolean;
  /** The old text of each file whose importers the compiler would rebuild unnecessarily. */
  firstReadOverrides: TextOverrides;
  /** Unchanged files that must also be rebuilt. */
  dependents: string[];
  /** Deleted files that nothing imports any more. Invalidating one would make the compiler rebuild its old importers. */
  retainedPaths?: string[];
}

/** A plan with all of its inputs. `reads` has each text that `readText` returned. */
interface CachedPlan {
  base: Sources;
  changedPaths: string[];
  reads: Map<string, string | undefined>;
  plan: RebuildPlan;
}

export const NO_REBUILD: RebuildPlan = { isNarrow: true, firstReadOverrides: NO_OVERRIDES, dependents: [] };
export const WIDE_REBUILD: RebuildPlan = { ...NO_REBUILD, isNarrow: false };

/** An edit is planned from the accepted and the pending version, and the next edit can overlap with it. */
const MAX_CACHED_PLAN_COUNT = 4;
const cachedPlans = new WeakMap<CompileEnvironment, CachedPlan[]>();

/**
 * Plans the compile from `base` to the texts that `readText` returns for `changedPaths`. A plan is reused while
 * its inputs are equal, so a speculative compile and the save that follows it share one.
 */
export function planRebuild(
  environment: CompileEnvironment,
  base: Sources,
  changedPaths: string[],
  readText: ReadText,
): RebuildPlan {
  const plans = getOrCompute(cachedPlans, environment, () => []);
  const cached = plans.find(
    (entry) =>
      entry.changedPaths.join("\0") === changedPaths.join("\0") &&
      entry.reads.entries().every(([path, text]) => readText(path) === text) &&
      entry.base.size === base.size &&
      base.entries().every(([path, { text }]) => entry.base.get(path)?.text === text),
  );
  if (cached) return cached.plan;
  const reads = new Map<string, string | undefined>();
  const plan = computePlan(environment, base, changedPaths, (path) => getOrCompute(reads, path, readText));
  if (plans.unshift({ base, changedPaths, reads, plan }) > MAX_CACHED_PLAN_COUNT) plans.pop();
  return plan;
}

function computePlan(
  environment: CompileEnvironment,
  base: Sources,
  changedPaths: string[],
  readText: ReadText,
): RebuildPlan {
  const edit = new ProgramEdit(environment, base, readText);
  const { index } = edit;
  const firstReadOverrides = new Map<string, string>();
  const diffs = new Map<string, LibraryDiff>();
  const deletedPaths = changedPaths.filter((path) => readText(path) === undefined);
  for (const path of changedPaths) {
    const [oldFile, file] = [base.get(path), edit.readFile(path)];
    if (!oldFile?.text) return WIDE_REBUILD;
    if (file && isBodyEdit(oldFile, file)) continue;
    const [library] = index.getLibraryFiles(path);
    const diff = diffs.get(library) ?? edit.diffLibrary(library);
    if (!diff || (file && isPart(file) !== isPart(oldFile))) return WIDE_REBUILD;
    diffs.set(library, diff);
    if (edit.readFile(library)) firstReadOverrides.set(path, oldFile.text);
  }
  if (edit.hasDanglingDirective(changedPaths, deletedPaths)) return WIDE_REBUILD;
  const affected = findDependents(edit.createGraph([...diffs.keys()]), diffs);
  if (!affected) return WIDE_REBUILD;
  const exported = [...diffs].flatMap(([library, { changesExports }]) => (changesExports ? library : []));
  const users = [...affected, ...index.findExporters(exported)];
  const dependents = [...users, ...findMixinUsers(index, [...changedPaths, ...users])];
  return {
    isNarrow: true,
    firstReadOverrides,
    dependents: dependents.filter((path) => !deletedPaths.includes(path)),
    retainedPaths: deletedPaths,
  };
}
