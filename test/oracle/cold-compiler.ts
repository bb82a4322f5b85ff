import { readFileSync, rmSync } from "node:fs";
import { CompilerSession, type CompileSpec } from "../../src/compiler/compiler-session.ts";
import type { Problem } from "../../src/compiler/diagnostics.ts";
import { clearConstructorCoverage } from "../../src/compiler/kernel-file.ts";
import { NO_OVERRIDES } from "../../src/compiler/sources.ts";

/** A full kernel, unless there are errors. */
export interface CompileResult {
  errors: Problem[];
  kernel?: Buffer;
}

/** Compiles the files on disk with no planning and no analysis: each compile invalidates every file. */
export class ColdCompiler implements AsyncDisposable {
  private readonly session: CompilerSession;
  private readonly paths = new Set<string>();

  constructor(spec: CompileSpec, kernelDirectory: string) {
    this.session = new CompilerSession(spec, kernelDirectory);
  }

  async compileProgram(): Promise<CompileResult> {
    const { session, paths } = this;
    const output =
      paths.size === 0
        ? session.collectOutput(await session.compileInitial(NO_OVERRIDES))
        : await session.recompileFiles([...paths], NO_OVERRIDES, NO_OVERRIDES, []);
    for (const path of session.programFiles) paths.add(path);
    rmSync(output.path);
    session.server.acceptDelta();
    if (output.errors.length > 0) return { errors: output.errors };
    return this.writeFullKernel();
  }

  /** Rebuilds each group of unchanged files in `history`. See `IncrementalCompiler.replayRebuilds`. */
  async replayRebuilds(history: ReadonlySet<string>[]): Promise<CompileResult> {
    const { session } = this;
    for (const paths of history) {
      if (paths.size > 1) await session.server.rejectDelta();
      rmSync((await session.recompileFiles([...paths], NO_OVERRIDES, NO_OVERRIDES, [])).path);
      session.server.acceptDelta();
    }
    return this.writeFullKernel();
  }

  /** Only a library that was just rebuilt has call-site metadata, so a separate request gives comparable bytes. */
  private async writeFullKernel(): Promise<CompileResult> {
    const { session } = this;
    const { path } = await session.recompileFull();
    session.server.acceptDelta();
    return { errors: [], kernel: takeFile(path) };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.session.dispose();
  }
}

/** Reads the kernel at `path` in comparable form, and deletes it. */
export function takeFile(path: string): Buffer {
  const bytes = readFileSync(path);
  rmSync(path);
  return clearConstructorCoverage(bytes);
}
