import { setTimeout as delay } from "node:timers/promises";
import type { Compiler } from "../compiler/compiler.ts";
import { NO_OVERRIDES } from "../compiler/sources.ts";
import { isWellFormed } from "../syntax/well-formed.ts";

/** Cancelling a compile costs a new compiler process, so a wide rebuild starts only after typing has stopped. */
export const WIDE_REBUILD_DEBOUNCE_MS = 300;

/** Compiles unsaved text, so that its kernel is ready when it is saved. Only a compile of the disk is loaded. */
export class SpeculativeCompiler {
  private readonly compiler: Compiler;
  private latestRequestId = 0;

  constructor(compiler: Compiler) {
    this.compiler = compiler;
  }

  /**
   * Resolves with whether `text` compiled. Only `path` counts as unsaved, since it is the likeliest to be saved
   * next. No compile starts for text that is incomplete or superseded.
   */
  async compileText(path: string, text: string): Promise<boolean> {
    const requestId = ++this.latestRequestId;
    if (!this.compiler.options.sdk.capabilities.overlay || !isWellFormed(text)) return false;
    const overrides = new Map([[path, text]]);
    this.compiler.build?.cancelSpeculation(overrides);
    const tryCompile = (allowWideRebuild: boolean): Promise<boolean | undefined> =>
      this.compiler.runJob(async (build) =>
        requestId === this.latestRequestId ? build.compileSpeculatively(overrides, allowWideRebuild) : false,
      );
    const debounce = delay(WIDE_REBUILD_DEBOUNCE_MS);
    return (await tryCompile(false)) ?? (await debounce.then(() => tryCompile(true))) ?? false;
  }

  /** Frees the compiler for a save. */
  cancelPending(): void {
    this.latestRequestId++;
    this.compiler.build?.cancelSpeculation(NO_OVERRIDES);
  }
}
