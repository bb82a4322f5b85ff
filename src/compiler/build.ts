import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { FileCache, FileSnapshot } from "../system/file-cache.ts";
import { appendLog, logRejection } from "../system/log.ts";
import { createTempDirectory, removeTempPath } from "../system/temp-directory.ts";
import type { CompilePlan } from "./compile-planner.ts";
import type { CompileSpec, KernelOutput } from "./compiler-session.ts";
import type { Problem } from "./diagnostics.ts";
import type { CompiledExpression, ExpressionRequest } from "./expression.ts";
import { IncrementalCompiler } from "./incremental-compiler.ts";
import type { KernelCache } from "./kernel-cache.ts";
import type { KernelChain } from "./kernel-chain.ts";
import { parseKernel } from "./kernel-file.ts";
import { KernelStore } from "./kernel-store.ts";
import { replaceStrings } from "./kernel/string-table.ts";
import { leavesResidue } from "./residue.ts";
import { applyChanges, findChanges, NO_OVERRIDES, type Sources, type TextOverrides } from "./sources.ts";
import { Verification, type AcquireLock, type Correction } from "./verification.ts";
import { Verifier } from "./verifier.ts";
import { getVerifiedKernel, type ProgramVersion } from "./versions.ts";

/** The sources of a program with shims, and the name that each placeholder identifier in them stands for. */
export interface ShimProgram {
  sources: Sources;
  placeholders: ReadonlyMap<string, string>;
}

/**
 * The versions of a program under one package config, and the two compilers that build them. The caller holds the
 * compiler lock, except where a method takes `acquireLock`.
 */
export class Build {
  readonly spec: CompileSpec;
  readonly kernels: KernelStore;
  readonly verifier: Verifier;
  readonly verification: Verification;
  /** Settles once the chain has a kernel. */
  readonly bootable: Promise<void>;
  primary: IncrementalCompiler;
  /** Set by a verification that found a difference, until it is loaded or the next compile replaces it. */
  correction: Correction | undefined;
  onCorrection: (() => void) | undefined;
  private readonly fileCache: FileCache;
  private readonly directory = createTempDirectory("build");
  private fullKernelPath: string | undefined;
  private slowSpeculation: { sources: Sources; cancel: () => void } | undefined;
  private failedSources: Sources | undefined;
  /** A narrow rebuild hid a compile error, so the same edit must not get another. */
  private needsExactCompile = false;

  constructor(spec: CompileSpec, fileCache: FileCache, cache: KernelCache | undefined, useCache: boolean) {
    const kernelDirectory = this.directory;
    const kernels = (this.kernels = new KernelStore(spec, cache));
    const initial = useCache ? kernels.loadCachedKernel(kernelDirectory) : undefined;
    this.spec = spec;
    this.fileCache = fileCache;
    this.primary = new IncrementalCompiler(spec, fileCache, kernelDirectory, initial);
    this.verifier = new Verifier({ spec, fileCache, kernelDirectory, getBaseKernel: () => kernels.base });
    this.verification = new Verification(this, spec.packages);
    this.bootable = this.primary.firstKernel.then((path) => {
      kernels.replaceBase(path, this.accepted, this.primary.firstVerifiedKernel);
      if (this.accepted.errors.length > 0) this.chain.invalidate();
    });
    logRejection("compiler", this.bootable);
  }

  get accepted(): ProgramVersion {
    return this.primary.accepted;
  }

  get chain(): KernelChain {
    return this.kernels.chain;
  }

  get isUsable(): boolean {
    return this.primary.isUsable;
  }

  /** Whether the last compile failed, and no file has changed since. */
  get hasUnchangedErrors(): boolean {
    const { failedSources, fileCache } = this;
    return (
      failedSources !== undefined && findChanges(failedSources, (path) => fileCache.readFile(path)).size === 0
    );
  }

  /** Compiles `snapshot` for a reload. Returns `accepted` if no file has changed. */
  async compileVersion(snapshot: FileSnapshot): Promise<ProgramVersion> {
    await this.bootable;
    return this.executePlan(
      await this.primary.planCompile(snapshot, NO_OVERRIDES, { isExact: this.needsExactCompile }),
    );
  }

  /** Compiles `snapshot` for a new VM. The result relies on no narrow rebuild, including earlier ones. */
  async compileForStart(snapshot: FileSnapshot): Promise<ProgramVersion> {
    await this.bootable;
    const { spec, chain, verification } = this;
    const { sources } = this.accepted;
    const needsBaseKernel =
      spec.sdk.capabilities.standbyVm &&
      (!chain.isBootable || leavesResidue(spec, sources, findChanges(sources, snapshot.readFile)));
    const forcedPaths = needsBaseKernel
      ? [...sources.keys()]
      : [...verification.listAffectedFiles(sources), ...verification.resendPaths];
    return this.executePlan(
      await this.primary.planCompile(snapshot, NO_OVERRIDES, { isExact: true, forcedPaths }),
    );
  }

  /** Rebuilds every file of the accepted version, unless the chain is already one kernel. Returns its path. */
  async compileBaseKernel(): Promise<string> {
    const {
      chain,
      accepted: { sources },
    } = this;
    const hasBaseOnly = (): boolean => chain.kernels.length === 1 && chain.isBootable;
    if (!hasBaseOnly())
      this.acceptVersion(await this.primary.compileSources(sources, { forcedPaths: [...sources.keys()] }));
    if (!hasBaseOnly()) throw new Error("A source file changed during the compile of a full kernel.");
    return this.kernels.base.path;
  }

  /** Has the verifier rebuild every file, which gives the bytes of a cold compile, and makes that the base kernel. */
  async refreshBaseKernel(acquireLock: AcquireLock): Promise<void> {
    const { id, sources, errors } = this.accepted;
    if (errors.length > 0 || !this.verification.isAcceptedVerified) return;
    const rebuilt = await this.verifier.runJob(sources, async (compiler, exact) => {
      await compiler.compileSources(exact.sources, { forcedPaths: [...exact.sources.keys()] });
      const { pending } = compiler;
      if (pending?.errors.length === 0) compiler.acceptVersion(pending);
      return pending;
    });
    const kernel = rebuilt && getVerifiedKernel(rebuilt);
    if (!kernel) return;
    using _lock = await acquireLock();
    const isCurrent =
      this.accepted.id === id && findChanges(rebuilt.sources, (path) => sources.get(path)?.text).size === 0;
    if (isCurrent) this.kernels.replaceBase(kernel.path, rebuilt, kernel);
    else removeTempPath(kernel.path);
  }

  /** Compiles `sources`, which a VM runs, by the compiler's own rules. The delta has each file to be sent again. */
  async compileForResend(sources: Sources): Promise<ProgramVersion> {
    await this.bootable;
    return this.primary.compileSources(sources, {
      isExact: true,
      forcedPaths: [...this.verification.resendPaths],
    });
  }

  /** Compiles and accepts `sources`, regardless of the files on disk. */
  async restoreSources(sources: Sources): Promise<void> {
    await this.bootable;
    this.acceptVersion(await this.primary.compileSources(sources, { isExact: this.needsExactCompile }));
  }

  /**
   * Compiles the files on disk with `overrides` applied, and returns whether that succeeded.
   * Returns undefined without compiling if importers must be rebuilt and `canBeSlow` is false.
   */
  async compileSpeculatively(overrides: TextOverrides, canBeSlow: boolean): Promise<boolean | undefined> {
    await this.bootable;
    const { primary, verifier } = this;
    const options = { isExact: this.needsExactCompile };
    const plan = await primary.planCompile(this.fileCache.captureSnapshot(), overrides, options);
    if (!plan.isNarrow && !canBeSlow) return undefined;
    const success = primary.executePlan(plan).then(({ errors }) => errors.length === 0);
    // Only the primary compiler has the state that an unverified version must be compared with.
    if (plan.isNarrow || !this.verification.isAcceptedVerified) return success;

    // A compile cannot be cancelled, but the verifier can be ready to replace the primary before it finishes.
    const { promise: cancelled, resolve: cancel } = Promise.withResolvers<void>();
    const speculation = (this.slowSpeculation = {
      sources: applyChanges(plan.base.sources, plan.changes),
      cancel,
    });
    const { id, sources } = this.accepted;
    const replacePrimary = (compiler: IncrementalCompiler, { errors }: ProgramVersion): false | undefined => {
      if (this.slowSpeculation !== speculation || errors.length > 0) return undefined;
      appendLog("compiler", "replaced the compiler to cancel an obsolete speculative compile");
      // `VmState` identifies the loaded version by `id`.
      compiler.accepted = { ...compiler.accepted, id };
      this.promoteVerifier(compiler);
      return false;
    };
    const replaced = cancelled.then(() => {
      verifier.setSuspended(false);
      return verifier.runJob(sources, replacePrimary);
    });
    try {
      const finished = success.catch((error: unknown) =>
        this.primary === primary ? Promise.reject(error as Error) : false,
      );
      return await Promise.race([
        finished,
        replaced.then(
          (result) => result ?? finished,
          () => finished,
        ),
      ]);
    } finally {
      this.slowSpeculation = undefined;
    }
  }

  /**
   * Cancels a slow speculative compile, unless its result makes the compile of `nextOverrides` narrow.
   * It may be called without the lock.
   */
  cancelSpeculation(nextOverrides?: TextOverrides): void {
    const { slowSpeculation, primary } = this;
    if (!slowSpeculation) return;
    const enablesNarrowRebuild =
      nextOverrides &&
      primary.isNarrowRebuild(slowSpeculation.sources, nextOverrides) &&
      !primary.isNarrowRebuild(this.accepted.sources, nextOverrides);
    if (!enablesNarrowRebuild) slowSpeculation.cancel();
  }

  /** Does nothing unless `version` is pending, and has no errors. */
  acceptVersion(version: ProgramVersion): void {
    const { pending, accepted } = this.primary;
    if (version !== pending || pending.errors.length > 0) return;
    this.primary.acceptVersion(pending);
    this.kernels.appendDelta(accepted.sources, pending);
    this.verification.recordAccept(accepted.sources, pending);
    this.needsExactCompile = false;
  }

  /** Writes the accepted version as a full kernel for a reload. The next call deletes it. */
  async writeFullKernel(): Promise<string> {
    if (this.fullKernelPath) removeTempPath(this.fullKernelPath);
    return (this.fullKernelPath = await this.primary.writeFullKernel());
  }

  /**
   * Compiles a variant of the accepted version for one VM, with at least the files `paths`. It reaches neither the
   * chain nor the cache. Returns the errors, or a kernel that the next call with the same `name` replaces.
   */
  async compileShim(name: string, shim: ShimProgram, paths: string[]): Promise<KernelOutput | Problem[]> {
    const path = join(this.directory, `${name}.dill`);
    const errors = await this.primary.compileTransient(shim.sources, paths, path);
    if (errors.length > 0) return errors;
    const bytes = readFileSync(path);
    replaceStrings(bytes, shim.placeholders);
    writeFileSync(path, bytes);
    return { path, ...parseKernel(bytes, this.spec.packages), errors, warnings: [] };
  }

  /** Compiles `request` against the accepted version. */
  compileExpression(request: ExpressionRequest): Promise<CompiledExpression> {
    return this.primary.compileExpression(request);
  }

  applyCorrection(compiler: IncrementalCompiler, correction: Correction): void {
    const { errors, sources } = correction.version;
    this.promoteVerifier(compiler);
    this.chain.invalidate();
    this.needsExactCompile = errors.length > 0;
    this.failedSources = errors.length > 0 ? sources : undefined;
    this.correction = correction;
    this.onCorrection?.();
  }

  async dispose(): Promise<void> {
    await Promise.all([this.primary.dispose(), this.verifier.dispose()]);
    removeTempPath(this.directory);
  }

  private async executePlan(plan: CompilePlan): Promise<ProgramVersion> {
    const version = await this.primary.executePlan(plan);
    this.verification.recordCompile(version);
    this.failedSources = version.errors.length > 0 ? version.sources : undefined;
    this.correction = undefined;
    return version;
  }

  private promoteVerifier(compiler: IncrementalCompiler): void {
    const previous = this.primary;
    this.primary = this.verifier.releaseCompiler(compiler);
    logRejection("compiler", previous.dispose());
  }
}
