import type { FileCache, FileSnapshot } from "../system/file-cache.ts";
import type { CompileSpec } from "./compiler-session.ts";
import { ProgramEdit } from "./program-edit.ts";
import { planRebuild, WIDE_REBUILD, type RebuildPlan } from "./rebuild-plan.ts";
import { hasUnknownExperiment } from "./experiments.ts";
import { findChanges, type ReadText, type SourceChanges, type TextOverrides } from "./sources.ts";
import { PLACEHOLDER_PROGRAM, type PendingVersion, type ProgramVersion } from "./versions.ts";
import { findMisclassifiedParts } from "./workarounds/misclassified-parts.ts";

export interface CompileOptions {
  /** Forbids first-read overrides, so that the compiler's own rules decide what is rebuilt. */
  isExact?: boolean;
  /** Files to rebuild even if they are unchanged. They imply `isExact`. */
  forcedPaths?: string[];
  /** Unchanged files that the delta must have too. They do not prevent a narrow rebuild. */
  includedPaths?: string[];
}

/** The difference between `base`, a version that the compiler has, and a file snapshot with `overrides` applied. */
interface VersionDiff extends CompileOptions {
  base: ProgramVersion;
  overrides: TextOverrides;
  readText: ReadText;
  changes: SourceChanges;
}

export type CompilePlan = VersionDiff & RebuildPlan;

export function isUpToDate({ base, changes, forcedPaths, includedPaths }: VersionDiff): boolean {
  return changes.size === 0 && base.errors.length === 0 && !forcedPaths?.length && !includedPaths?.length;
}

/** Decides what to request from the compiler. It sends no request itself. */
export class CompilePlanner {
  /** The files that had warnings in the last successful compile. */
  warnedFiles = new Set<string | undefined>();
  private readonly spec: CompileSpec;
  private readonly fileCache: FileCache;

  constructor(spec: CompileSpec, fileCache: FileCache) {
    this.spec = spec;
    this.fileCache = fileCache;
  }

  diffVersion(
    base: ProgramVersion,
    snapshot: FileSnapshot,
    overrides: TextOverrides,
    { isExact, forcedPaths, includedPaths }: CompileOptions = {},
  ): VersionDiff {
    const readText: ReadText = (path) => overrides.get(path) ?? snapshot.readFile(path);
    const changes = findChanges(base.sources, readText);
    this.fileCache.internTexts(base.sources);
    return { base, overrides, readText, changes, isExact, forcedPaths, includedPaths };
  }

  createPlan(diff: VersionDiff): CompilePlan {
    const { base, changes, readText } = diff;
    if (diff.forcedPaths?.length) return { ...diff, ...WIDE_REBUILD };
    // The compiler skips the comparison for a library that had problems, and would compile its first-read override.
    if (base.errors.length > 0 || base.sources.get(this.spec.entry)?.text === PLACEHOLDER_PROGRAM)
      return { ...diff, ...WIDE_REBUILD };
    const plan = planRebuild(this.spec, base.sources, [...changes.keys()], readText);
    const hasWarnings = [...changes.keys(), ...plan.dependents, ...(diff.includedPaths ?? [])].some((path) =>
      this.warnedFiles.has(path),
    );
    const { sdk, flags } = this.spec;
    const canOverride = !diff.isExact && sdk.capabilities.firstReadOverrides && !hasUnknownExperiment(flags);
    const isWide = hasWarnings || (plan.firstReadOverrides.size > 0 && !canOverride);
    return { ...diff, ...(isWide ? WIDE_REBUILD : plan) };
  }

  /** Returns a replacement plan if `result`, the outcome of `plan`, is invalid. */
  planRetry(accepted: ProgramVersion, plan: CompilePlan, result: PendingVersion): CompilePlan | undefined {
    const { overrides, changes, firstReadOverrides } = plan;
    const compiled = result.delta.sources;
    // The files may have changed during the compile.
    const snapshot = this.fileCache.captureSnapshot();
    // The compiler compiled a first-read override, or the file changed after planning.
    const hasUnplannedText = firstReadOverrides
      .keys()
      .some((path) => compiled.has(path) && compiled.get(path)?.text !== changes.get(path));
    const readText: ReadText = (path) => overrides.get(path) ?? snapshot.readFile(path);
    const dependents = findMisclassifiedParts(result.errors, readText, this.spec.packages);
    if (hasUnplannedText || dependents.length > 0 || this.hasUnreachableError(plan, result))
      return { ...this.diffVersion(accepted, snapshot, overrides, plan), ...WIDE_REBUILD, dependents };
    // Deltas accumulate, so this one can contain a file that only a superseded version imported.
    if (compiled.keys().every((path) => result.sources.has(path))) return undefined;
    return this.createPlan(this.diffVersion(accepted, snapshot, overrides, plan));
  }

  /** A narrow rebuild can include a library that nothing imports any more, and whose errors do not count. */
  private hasUnreachableError(
    { base, readText, isNarrow }: CompilePlan,
    { errors }: PendingVersion,
  ): boolean {
    if (!isNarrow || errors.length === 0) return false;
    const paths = new ProgramEdit(this.spec, base.sources, readText).listReachablePaths(this.spec.entry);
    return errors.some(({ path }) => path !== undefined && !paths.includes(path));
  }
}
