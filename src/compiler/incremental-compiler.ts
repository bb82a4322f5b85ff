import { renameSync } from "node:fs";
import { canHaveDirective } from "../syntax/directives.ts";
import { retainText } from "../syntax/text-cache.ts";
import type { FileCache, FileSnapshot } from "../system/file-cache.ts";
import { appendLog, logRejection } from "../system/log.ts";
import { removeTempPath } from "../system/temp-directory.ts";
import { CompilePlanner, isUpToDate, type CompileOptions, type CompilePlan } from "./compile-planner.ts";
import { CompilerSession, type CompileSpec } from "./compiler-session.ts";
import type { Problem } from "./diagnostics.ts";
import type { CompiledExpression, ExpressionRequest } from "./expression.ts";
import type { FrontendServer } from "./frontend-server.ts";
import { mergeLibraries, type KernelContents } from "./kernel-file.ts";
import { NO_REBUILD } from "./rebuild-plan.ts";
import { applyChanges, findChangedPaths, NO_OVERRIDES } from "./sources.ts";
import type { SourceFile, Sources, TextOverrides } from "./sources.ts";
import { findSyntaxErrors } from "./syntax-errors.ts";
import { createVersion, getVerifiedKernel, PLACEHOLDER_PROGRAM } from "./versions.ts";
import type { PendingVersion, ProgramVersion, VerifiedKernel } from "./versions.ts";
import { needsCleanState } from "./workarounds/cached-supertypes.ts";
import { findUnreferencedFiles } from "./workarounds/unreferenced-files.ts";
import { findRetainedParts } from "./workarounds/omitted-parts.ts";
import { findUnlinkedFiles } from "./workarounds/unlinked-files.ts";

const MAX_HISTORY_LENGTH = 32;

/** A full kernel to initialize from. `readContents` is called while the compiler process starts. */
export interface InitialKernel {
  path: string;
  readContents: () => KernelContents;
  /** `path` is deleted once the compiler has loaded it. */
  isTemporary?: boolean;
}

/** One compiler process, its accepted version, and at most one pending version. Calls must not overlap. */
export class IncrementalCompiler {
  /** The path of the full kernel of the first version. */
  readonly firstKernel: Promise<string>;
  /** Set when the first version was compiled from source, and is not the placeholder. */
  firstVerifiedKernel: VerifiedKernel | undefined;
  accepted = createVersion({ sources: new Map(), hasMain: false });
  pending: PendingVersion | undefined;
  /** The files of each accepted delta, oldest first, except those of a delta that a later one contains. */
  rebuildHistory: ReadonlySet<string>[] = [];
  /** The files that `removeRejectedNames` has rebuilt. No VM has received that result. */
  readonly undeliveredPaths = new Set<string>();
  /** A pending delta accumulates several compiles. These are the files of the narrow ones after the first. */
  private laterGroups: ReadonlySet<string>[] = [];
  private readonly planner: CompilePlanner;
  private readonly session: CompilerSession;
  /** Settles when the compiler can process the next request. */
  private ready: Promise<unknown>;
  /** The files of each compile that was rejected since the last `removeRejectedNames`. */
  private readonly rejectedPaths = new Set<string>();
  /** Files that the next compile or full kernel must rebuild. See `findUnlinkedFiles`. */
  private readonly unlinkedPaths = new Set<string>();
  /** Whether the compiler has cached nothing since it last reloaded its state. */
  private isClean = false;
  private readonly spec: CompileSpec;
  private readonly fileCache: FileCache;

  constructor(spec: CompileSpec, fileCache: FileCache, kernelDirectory: string, initial?: InitialKernel) {
    this.spec = spec;
    this.fileCache = fileCache;
    this.planner = new CompilePlanner(spec, fileCache);
    this.session = new CompilerSession(spec, kernelDirectory, initial?.path);
    this.firstKernel = initial ? Promise.resolve(initial.path) : this.startCold();
    this.ready = initial ? this.startWarm(initial) : this.firstKernel;
    logRejection("compiler", this.ready);
  }

  get server(): FrontendServer {
    return this.session.server;
  }

  get isUsable(): boolean {
    return this.server.isUsable;
  }

  /** Returns the fastest plan for `snapshot` with `overrides`. It has no `changes` if that is compiled. */
  async planCompile(
    snapshot: FileSnapshot,
    overrides: TextOverrides,
    options: CompileOptions = {},
  ): Promise<CompilePlan> {
    const { accepted, planner } = this;
    const mustRebuild = options.forcedPaths?.length || (options.isExact && this.pending?.guessedPaths.size);
    const pending = mustRebuild ? undefined : this.pending;
    const acceptedDiff = planner.diffVersion(accepted, snapshot, overrides, options);
    if (isUpToDate(acceptedDiff)) return { ...acceptedDiff, ...NO_REBUILD };
    const pendingDiff = pending && planner.diffVersion(pending, snapshot, overrides, options);
    if (pendingDiff && isUpToDate(pendingDiff)) return { ...pendingDiff, ...NO_REBUILD };
    await this.ready;
    if (!pendingDiff || pending.hasCopiedExports) return planner.createPlan(acceptedDiff);
    const pendingPlan = planner.createPlan(pendingDiff);
    if (needsCleanState(pendingPlan)) return planner.createPlan(acceptedDiff);
    if (pendingPlan.isNarrow && pending.isNarrow) return pendingPlan;
    // After an error or a reverted declaration change, a compile from `pending` rebuilds all importers.
    const acceptedPlan = planner.createPlan(acceptedDiff);
    return acceptedPlan.isNarrow ? acceptedPlan : pendingPlan;
  }

  /** Whether the compile from `sources` to the files on disk, with `overrides` applied, is a narrow rebuild. */
  isNarrowRebuild(sources: Sources, overrides: TextOverrides): boolean {
    const snapshot = this.fileCache.captureSnapshot();
    const diff = this.planner.diffVersion({ ...this.accepted, sources }, snapshot, overrides);
    return this.planner.createPlan(diff).isNarrow;
  }

  async executePlan(plan: CompilePlan): Promise<ProgramVersion> {
    const { base, changes, overrides } = plan;
    if (isUpToDate(plan)) return base;
    const errors = overrides.size > 0 ? [] : await findSyntaxErrors(this.spec, changes, plan.readText);
    if (errors.length > 0)
      return createVersion({ ...base, sources: applyChanges(base.sources, changes) }, errors);

    const firstResult = await this.compileDelta(plan);
    const retryPlan = this.planner.planRetry(this.accepted, plan, firstResult);
    const version = retryPlan ? await this.compileDelta(retryPlan) : firstResult;
    // The corrected text will compile fastest from `accepted`, so roll back while the user reads the errors.
    if (version.errors.length > 0 && version.isNarrow) void this.rejectPending();
    return version;
  }

  /** Compiles `sources`, regardless of the files on disk. */
  async compileSources(sources: Sources, options?: CompileOptions): Promise<ProgramVersion> {
    await this.ready;
    const snapshot = this.fileCache.captureSnapshot();
    const changedPaths = findChangedPaths(sources, snapshot.readFile);
    const overrides = new Map(changedPaths.map((path) => [path, sources.get(path)?.text ?? ""]));
    return this.executePlan(await this.planCompile(snapshot, overrides, options));
  }

  /**
   * Compiles `sources` as a delta that has at least the files `paths`, and moves it to `outputPath`. The compiler then
   * returns to the accepted version.
   */
  async compileTransient(sources: Sources, paths: string[], outputPath: string): Promise<Problem[]> {
    await this.rejectPending();
    const { errors, delta } = await this.compileSources(sources, { includedPaths: paths });
    if (errors.length === 0 && delta) renameSync(delta.path, outputPath);
    void this.rejectPending();
    return errors;
  }

  /** Accepts the pending version if it has no errors, and deletes its delta. */
  acceptWithoutDelta(): void {
    const { pending } = this;
    if (pending?.errors.length !== 0) return;
    this.deletePending();
    this.acceptVersion(pending);
  }

  acceptVersion({ id, sources, hasMain, libraries, hasCopiedExports, delta }: PendingVersion): void {
    this.server.acceptDelta();
    this.unlinkedPaths.clear();
    for (const paths of [new Set(delta.sources.keys()), ...this.laterGroups]) {
      const history = this.rebuildHistory.filter((earlier) => !earlier.isSubsetOf(paths));
      this.rebuildHistory = [...history, paths].slice(-MAX_HISTORY_LENGTH);
    }
    if (hasCopiedExports) void this.restoreAcceptedState();
    this.accepted = { id, sources, hasMain, libraries, errors: [] };
    this.pending = undefined;
  }

  /** Writes the accepted version as a full kernel, and returns its path. */
  async writeFullKernel(): Promise<string> {
    await this.rejectPending();
    if (this.unlinkedPaths.size > 0 && this.spec.sdk.capabilities.overlay) await this.removeRejectedNames();
    const { path, sources } = await this.session.recompileFull();
    const reachable = new Map([...this.accepted.sources].filter(([file]) => sources.has(file)));
    if (this.spec.sdk.capabilities.kernelSources) this.accepted = { ...this.accepted, sources: reachable };
    this.server.acceptDelta();
    return path;
  }

  /**
   * A rejected compile leaves the names that it added in every later full kernel, until their files are rebuilt.
   * This rebuilds those files with their accepted text. Returns whether there were any.
   */
  async removeRejectedNames(): Promise<boolean> {
    await this.rejectPending();
    const paths = [...this.rejectedPaths];
    this.rejectedPaths.clear();
    for (const path of paths) this.undeliveredPaths.add(path);
    return this.rebuildFiles(paths);
  }

  /**
   * The order of generated members, such as `noSuchMethod` forwarders, depends on which libraries were compiled
   * together. This rebuilds every file, and then the groups in another compiler's `rebuildHistory`, so that the two
   * have equal full kernels if both are correct.
   */
  async replayRebuilds(history: ReadonlySet<string>[]): Promise<void> {
    for (const paths of [this.accepted.sources.keys(), ...history]) await this.rebuildFiles([...paths]);
  }

  /** Rebuilds those of `paths` that the accepted version has, with their accepted text. Returns whether there were any. */
  private async rebuildFiles(paths: string[]): Promise<boolean> {
    const { id, sources } = this.accepted;
    const forcedPaths = paths.filter((path) => sources.has(path));
    if (forcedPaths.length === 0) return false;
    // See `needsCleanState`.
    if (!this.isClean && !this.pending && forcedPaths.length > 1) await this.restoreAcceptedState();
    const version = await this.compileSources(sources, { forcedPaths });
    if (findChangedPaths(version.sources, (path) => sources.get(path)?.text).length > 0)
      throw new Error("A source file changed during its verification.");
    this.acceptWithoutDelta();
    this.accepted = { ...this.accepted, id };
    await this.ready;
    return true;
  }

  /** Compiles `request` against the accepted version. */
  async compileExpression(request: ExpressionRequest): Promise<CompiledExpression> {
    await this.rejectPending();
    this.isClean = false;
    return this.session.compileExpression(request);
  }

  dispose(): Promise<void> {
    this.deletePending();
    return this.session.dispose();
  }

  private async startWarm({ path: kernelPath, readContents, isTemporary }: InitialKernel): Promise<void> {
    const response = this.session.compileInitial(NO_OVERRIDES);
    this.accepted = createVersion(readContents());
    const { errors, warnings } = this.session.getDiagnostics(await response);
    if (isTemporary) removeTempPath(kernelPath);
    if (errors.length > 0) throw this.server.failRequests(`it rejected the cached kernel ${kernelPath}.`);
    this.planner.warnedFiles = new Set(warnings.map(({ path }) => path));
    this.server.acceptDelta();
  }

  private async startCold(): Promise<string> {
    const { overlay, standbyVm } = this.spec.sdk.capabilities;
    const overrides = overlay && standbyVm ? new Map([[this.spec.entry, PLACEHOLDER_PROGRAM]]) : NO_OVERRIDES;
    const output = this.session.collectOutput(await this.session.compileInitial(overrides));
    this.accepted = createVersion(output, output.errors);
    if (overrides.size === 0)
      this.firstVerifiedKernel = getVerifiedKernel({ ...this.accepted, delta: output });
    this.server.acceptDelta();
    return output.path;
  }

  private rejectPending(): Promise<unknown> {
    for (const path of this.pending?.invalidatedPaths ?? []) this.rejectedPaths.add(path);
    for (const path of this.pending ? findUnlinkedFiles(this.pending) : []) {
      this.unlinkedPaths.add(path);
      this.rejectedPaths.add(path);
    }
    if (this.pending) void this.restoreAcceptedState();
    this.deletePending();
    return this.ready;
  }

  private restoreAcceptedState(): Promise<unknown> {
    this.isClean = true;
    this.ready = this.server.rejectDelta();
    logRejection("compiler", this.ready);
    return this.ready;
  }

  private deletePending(): void {
    if (this.pending) removeTempPath(this.pending.delta.path);
    this.pending = undefined;
  }

  private async compileDelta(plan: CompilePlan): Promise<PendingVersion> {
    const { base, changes, dependents, forcedPaths = [], includedPaths = [], retainedPaths = [] } = plan;
    if (base !== this.pending) await this.rejectPending();
    if (needsCleanState(plan) && !this.isClean && !this.pending) await this.restoreAcceptedState();
    this.isClean = false;
    const { programFiles, knownFiles } = this.session;
    const invalidated = new Set([
      ...changes.keys(),
      ...dependents,
      ...forcedPaths,
      ...includedPaths,
      ...(this.pending ? [] : this.unlinkedPaths),
      ...findUnreferencedFiles(base, changes, knownFiles),
    ]).difference(new Set(retainedPaths));
    const delta = await this.session.recompileFiles(
      [...invalidated],
      plan.overrides,
      plan.firstReadOverrides,
      base.sources.keys(),
    );
    appendLog("compiler", `changed ${changes.size}, rebuilt ${delta.sources.size}`);
    const sources = new Map<string, SourceFile>();
    for (const path of programFiles) {
      const oldFile = base.sources.get(path);
      // An invalidated file that is not in the delta is no longer imported.
      const file =
        delta.sources.get(path) ?? (invalidated.has(path) || changes.has(path) ? undefined : oldFile);
      // Versions share the object of an unchanged file, and so its text and cached syntax data.
      if (file) sources.set(path, file.text === oldFile?.text && file.uri === oldFile.uri ? oldFile : file);
      if (file && changes.has(path)) retainText(file);
    }
    for (const [path, part] of findRetainedParts(base.sources, delta.sources, sources))
      sources.set(path, part);
    if (delta.errors.length === 0) this.planner.warnedFiles = new Set(delta.warnings.map(({ path }) => path));
    this.laterGroups =
      this.pending && plan.isNarrow ? [...this.laterGroups, invalidated].slice(-MAX_HISTORY_LENGTH) : [];
    const isNarrow = plan.isNarrow && (this.pending?.isNarrow ?? true);
    const hasCopiedExports =
      invalidated.size > 1 && [...invalidated].some((path) => canHaveDirective(sources.get(path), "export"));
    const guessedPaths = new Set([...plan.firstReadOverrides.keys(), ...(this.pending?.guessedPaths ?? [])]);
    const invalidatedPaths = invalidated.union(this.pending?.invalidatedPaths ?? new Set<string>());
    this.deletePending();
    const libraries = mergeLibraries(base.libraries, delta.libraries, sources);
    const version = createVersion({ sources, hasMain: delta.hasMain, libraries }, delta.errors);
    return (this.pending = { ...version, delta, isNarrow, guessedPaths, invalidatedPaths, hasCopiedExports });
  }
}
