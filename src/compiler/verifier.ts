import { linkSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { FileCache } from "../system/file-cache.ts";
import { SerialQueue } from "../system/queue.ts";
import type { CompileSpec } from "./compiler-session.ts";
import { IncrementalCompiler, type InitialKernel } from "./incremental-compiler.ts";
import { findChanges, type Sources } from "./sources.ts";
import type { ProgramVersion } from "./versions.ts";

export interface VerifierSetup {
  spec: CompileSpec;
  fileCache: FileCache;
  kernelDirectory: string;
  getBaseKernel(): InitialKernel;
}

/** A program's second compiler, which compiles only by the compiler's own rules. It starts on first use. */
export class Verifier {
  private readonly setup: VerifierSetup;
  private readonly queue = new SerialQueue();
  private compiler: IncrementalCompiler | undefined;
  private startCount = 0;
  private isDisposed = false;

  constructor(setup: VerifierSetup) {
    this.setup = setup;
  }

  /**
   * Compiles `sources`, accepts them if they have no errors, and runs `job` before any other use of the verifier.
   * Returns undefined without running `job` if the compiler read a file that changed meanwhile.
   */
  runJob<T>(
    sources: Sources,
    job: (compiler: IncrementalCompiler, version: ProgramVersion) => Promise<T> | T,
  ): Promise<T | undefined> {
    return this.queue.run(async () => {
      if (!this.compiler?.isUsable) await this.stopCompiler();
      const compiler = (this.compiler ??= this.startCompiler());
      const version = await compiler.compileSources(sources, { isExact: true });
      const changes = findChanges(
        version.sources,
        (path) => (sources.get(path) ?? version.sources.get(path))?.text,
      );
      if (changes.size > 0) return undefined;
      compiler.acceptWithoutDelta();
      return job(compiler, version.errors.length > 0 ? version : compiler.accepted);
    });
  }

  /** A suspended verifier leaves the CPUs to a save. */
  setSuspended(isSuspended: boolean): void {
    this.compiler?.server.setSuspended(isSuspended);
  }

  /** Transfers `compiler` to the caller, from within a job. The next job starts another. */
  releaseCompiler(compiler: IncrementalCompiler): IncrementalCompiler {
    compiler.server.setSuspended(false);
    compiler.server.setPriority(constants.priority.PRIORITY_NORMAL);
    this.compiler = undefined;
    return compiler;
  }

  async stopCompiler(): Promise<void> {
    const { compiler } = this;
    this.compiler = undefined;
    await compiler?.dispose();
  }

  dispose(): Promise<void> {
    this.isDisposed = true;
    return this.stopCompiler();
  }

  private startCompiler(): IncrementalCompiler {
    if (this.isDisposed) throw new Error("The verifier has been disposed.");
    const { spec, fileCache, kernelDirectory } = this.setup;
    const base = this.setup.getBaseKernel();
    // The chain may delete its base while the process starts.
    const path = join(kernelDirectory, `verifier-${++this.startCount}.dill`);
    linkSync(base.path, path);
    const initial = { ...base, path, isTemporary: true };
    const compiler = new IncrementalCompiler(
      { ...spec, isBackground: true },
      fileCache,
      kernelDirectory,
      initial,
    );
    compiler.server.setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
    return compiler;
  }
}
