import type { Sources } from "../compiler/sources.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { deduplicateByKey } from "../system/collections.ts";
import type { Vm } from "../vm/vm.ts";
import { getRegionKey } from "./code-region.ts";
import { CoverageReader, type FileCoverage } from "./coverage-reader.ts";
import type { LocatedRegion, UsageFinder } from "./usage-finder.ts";

/** Records which declarations a run has executed. A load makes the VM forget that for its files and their importers. */
export class ExecutionTracker {
  private readonly reader = new CoverageReader();
  private readonly executedKeys = new Map<string, Set<string>>();
  /** The files whose coverage was read for the load in progress. */
  private readPaths = new Set<string>();
  /** By each file that a load has replaced, the files whose coverage was read before every such load. */
  private readonly coveredPaths = new Map<string, Set<string>>();
  /** By file, whether a load has erased coverage that was not read. */
  private readonly lostPaths = new Map<string, boolean>();
  /** By file, as of the coverage that was read for the last load. */
  private readonly unusedClasses = new Map<string, Set<string>>();

  /** Records that `coverages` were read for the load in progress. */
  recordCoverage(coverages: ReadonlyMap<string, FileCoverage[]>): void {
    this.readPaths = new Set(coverages.keys());
    for (const [path, [first, ...others]] of coverages)
      if (first && others.length === 0) this.unusedClasses.set(path, first.listUnusedClasses());
  }

  recordLoad(sources: Sources, replacedPaths: string[]): void {
    for (const path of replacedPaths)
      this.coveredPaths.set(path, this.readPaths.intersection(this.coveredPaths.get(path) ?? this.readPaths));
    for (const path of this.unusedClasses.keys())
      if (!this.readPaths.has(path)) this.unusedClasses.delete(path);
    this.readPaths = new Set();
    this.lostPaths.clear();
    this.reader.forgetScripts(replacedPaths.flatMap((path) => sources.get(path)?.uri ?? []));
  }

  /** Returns false only if `region` has certainly not executed in this run, in any version. */
  mayHaveExecuted({ path, region }: LocatedRegion, finder: UsageFinder): boolean {
    if (this.executedKeys.get(path)?.has(getRegionKey(region))) return true;
    if (this.unusedClasses.get(path)?.has(region.owner?.name ?? "")) return false;
    return getOrCompute(this.lostPaths, path, () => {
      const replacedPaths = [...this.coveredPaths].flatMap(([replaced, covered]) =>
        covered.has(path) ? [] : replaced,
      );
      return replacedPaths.length > 0 && finder.findImporters(...replacedPaths).includes(path);
    });
  }

  /** Carries the record of a renamed declaration over to its new name. */
  markExecuted({ path, region }: LocatedRegion): void {
    getOrCompute(this.executedKeys, path, () => new Set()).add(getRegionKey(region));
  }

  /** Returns the coverage of each of `paths`, in each isolate group that has the file. */
  async readCoverage(
    vm: Vm,
    sources: Sources,
    paths: string[],
    groupIds?: ReadonlySet<string>,
  ): Promise<Map<string, FileCoverage[]>> {
    const { reader } = this;
    const members = [...vm.isolates.values()].filter(
      ({ isolateGroupId }) => groupIds?.has(isolateGroupId) ?? true,
    );
    // The isolates of a group share their functions. A reload is sent to the first.
    const isolates = deduplicateByKey(members.reverse(), ({ isolateGroupId }) => isolateGroupId);
    const uris = paths.flatMap((path) => sources.get(path)?.uri ?? []);
    await Promise.all(isolates.map((isolate) => reader.preloadScripts(vm, isolate, uris, sources.size)));
    const reads = paths.map(async (path) => {
      const file = sources.get(path);
      const results = await Promise.all(
        isolates.map(async (isolate) => file && reader.readCoverage(vm, isolate, file)),
      );
      const coverages = results.filter((coverage) => coverage !== undefined);
      const keys = getOrCompute(this.executedKeys, path, () => new Set());
      for (const key of coverages.flatMap((coverage) => coverage.listExecutedKeys())) keys.add(key);
      return [path, coverages] as const;
    });
    return new Map(await Promise.all(reads));
  }
}
