import { readFileSync } from "node:fs";
import type { Packages } from "../sdk/packages.ts";
import { getProgramIndex } from "../syntax/program-index.ts";
import { appendLog } from "../system/log.ts";
import { removeTempPath } from "../system/temp-directory.ts";
import type { IncrementalCompiler } from "./incremental-compiler.ts";
import { clearConstructorCoverage } from "./kernel-file.ts";
import type { Sources } from "./sources.ts";
import type { Verifier } from "./verifier.ts";
import type { PendingVersion, ProgramVersion } from "./versions.ts";

/** The exact result for sources whose narrow rebuild was wrong. */
export interface Correction {
  version: ProgramVersion;
  /** Whether the wrong result was a kernel that has been loaded, or a false error. */
  replaces: "kernel" | "error";
}

/** Locks the primary compiler for background work. */
export type AcquireLock = () => Promise<Disposable>;

interface VerificationHost {
  readonly primary: IncrementalCompiler;
  readonly verifier: Verifier;
  readonly hasUnchangedErrors: boolean;
  /** Makes `compiler` the primary. The caller holds the lock. */
  applyCorrection(compiler: IncrementalCompiler, correction: Correction): void;
  readonly onCorrection: (() => void) | undefined;
}

/** Tracks the results that rely on a narrow rebuild, and compares each with an exact compile. */
export class Verification {
  /** Files that had to be rebuilt for the comparison, so that it proved nothing about their code in the VM. */
  readonly resendPaths = new Set<string>();
  /** The files whose importers were not rebuilt with them. */
  private readonly unverifiedPaths = new Set<string>();
  /** The sources of the last compile, if it had errors that a narrow rebuild may have caused. */
  private unverifiedFailure: Sources | undefined;
  private readonly host: VerificationHost;
  private readonly packages: Packages;

  constructor(host: VerificationHost, packages: Packages) {
    this.host = host;
    this.packages = packages;
  }

  get isAcceptedVerified(): boolean {
    return this.unverifiedPaths.size === 0;
  }

  /** The files of `sources` that a wrong narrow rebuild could have left outdated. */
  listAffectedFiles(sources: Sources, paths: Iterable<string> = this.unverifiedPaths): string[] {
    return [...paths].flatMap((path) => getProgramIndex(sources, this.packages).findImporters(path));
  }

  recordCompile(version: ProgramVersion | PendingVersion): void {
    const isSuspect =
      "guessedPaths" in version && (version.guessedPaths.size > 0 || !this.isAcceptedVerified);
    this.unverifiedFailure = isSuspect && version.errors.length > 0 ? version.sources : undefined;
  }

  /** A file needs no verification once it and all of its importers have been rebuilt together. */
  recordAccept(base: Sources, { guessedPaths, invalidatedPaths, isNarrow }: PendingVersion): void {
    for (const path of isNarrow ? [] : this.unverifiedPaths)
      if (invalidatedPaths.isSupersetOf(new Set(this.listAffectedFiles(base, [path]))))
        this.unverifiedPaths.delete(path);
    for (const path of invalidatedPaths) this.resendPaths.delete(path);
    for (const path of guessedPaths) this.unverifiedPaths.add(path);
  }

  /** Verifies the accepted version, then the last errors. A result for an obsolete version is discarded. */
  async verifyVersion(acquireLock: AcquireLock): Promise<void> {
    const { host, unverifiedFailure } = this;
    if (!this.isAcceptedVerified) await this.verifyKernel(acquireLock);
    if (!unverifiedFailure || unverifiedFailure !== this.unverifiedFailure || !host.hasUnchangedErrors)
      return;
    await host.verifier.runJob(unverifiedFailure, async (compiler, version) => {
      using _lock = await acquireLock();
      if (unverifiedFailure !== this.unverifiedFailure) return;
      this.unverifiedFailure = undefined;
      if (version.errors.length > 0) appendLog("verifier", "an exact compile has errors too");
      else this.reportDifference(compiler, { version, replaces: "error" });
    });
  }

  private async verifyKernel(acquireLock: AcquireLock): Promise<void> {
    const { host } = this;
    const { id, sources } = host.primary.accepted;
    await host.verifier.runJob(sources, async (compiler, version) => {
      // Two correct kernels can order their generated members differently, unless both had the same rebuilds.
      for (const hasReplayed of [false, true]) {
        if (hasReplayed) await compiler.replayRebuilds(host.primary.rebuildHistory);
        const exactKernel = version.errors.length > 0 ? undefined : await readFullKernel(compiler);
        using _lock = await acquireLock();
        if (host.primary.accepted.id !== id) return;
        const isEqual = exactKernel && (await hasKernel(host.primary, exactKernel));
        if (isEqual === false && !hasReplayed) continue;
        if (isEqual) this.reportEqual(host.primary);
        else this.reportDifference(compiler, { version, replaces: "kernel" });
        return;
      }
    });
  }

  private reportEqual({ accepted: { id, sources }, undeliveredPaths }: IncrementalCompiler): void {
    appendLog("verifier", `version ${id} is equal to an exact compile`);
    for (const path of undeliveredPaths.size > 0 ? this.unverifiedPaths : []) {
      for (const importer of this.listAffectedFiles(sources, [path]))
        if (importer !== path && undeliveredPaths.has(importer)) this.resendPaths.add(importer);
    }
    undeliveredPaths.clear();
    this.unverifiedPaths.clear();
    if (this.resendPaths.size > 0) this.host.onCorrection?.();
  }

  private reportDifference(compiler: IncrementalCompiler, correction: Correction): void {
    const { sources } = this.host.primary.accepted;
    const failed = correction.version.sources
      .keys()
      .filter((path) => correction.version.sources.get(path)?.text !== sources.get(path)?.text);
    const paths = [...this.unverifiedPaths, ...failed].join(", ");
    appendLog(
      "verifier",
      `a narrow rebuild gave a wrong ${correction.replaces}, which is a bug. Edited: ${paths}`,
    );
    this.unverifiedPaths.clear();
    this.resendPaths.clear();
    this.unverifiedFailure = undefined;
    this.host.applyCorrection(compiler, correction);
  }
}

async function hasKernel(compiler: IncrementalCompiler, expected: Buffer): Promise<boolean> {
  const actual = await readFullKernel(compiler);
  // The names of a rejected compile can only make a kernel longer.
  if (actual.length <= expected.length) return actual.equals(expected);
  return (await compiler.removeRejectedNames()) && expected.equals(await readFullKernel(compiler));
}

async function readFullKernel(compiler: IncrementalCompiler): Promise<Buffer> {
  const path = await compiler.writeFullKernel();
  const bytes = readFileSync(path);
  removeTempPath(path);
  return clearConstructorCoverage(bytes);
}
