import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../system/errors.ts";
import { appendLog } from "../system/log.ts";
import type { CompileSpec } from "./compiler-session.ts";
import type { InitialKernel } from "./incremental-compiler.ts";
import type { KernelCache } from "./kernel-cache.ts";
import { KernelChain } from "./kernel-chain.ts";
import { parseKernel, type KernelContents } from "./kernel-file.ts";
import { leavesResidue } from "./residue.ts";
import { findChanges, type Sources } from "./sources.ts";
import { getVerifiedKernel, type PendingVersion, type VerifiedKernel } from "./versions.ts";

const MAX_CHAIN_LENGTH = 8;

/** The kernels from which a new VM, a new compiler or the next launch starts. */
export class KernelStore {
  readonly chain = new KernelChain();
  /** The first kernel of `chain`. */
  base!: InitialKernel;
  private readonly spec: CompileSpec;
  private readonly cache: KernelCache | undefined;
  private uncachedKernel: VerifiedKernel | undefined;
  /** A compiler that starts from `base` would need a wide rebuild to reach the accepted version. */
  private isBaseOutdated = false;

  constructor(spec: CompileSpec, cache: KernelCache | undefined) {
    this.spec = spec;
    this.cache = cache;
  }

  /** `urgent` if a new base would make the next restart faster, `deferrable` if only the next launch. */
  get refreshNeed(): "urgent" | "deferrable" | undefined {
    if (!this.cache) return undefined;
    if (!this.chain.isBootable) return "urgent";
    return this.isBaseOutdated || this.chain.kernels.length > MAX_CHAIN_LENGTH ? "deferrable" : undefined;
  }

  /** Copies the cached kernel to `directory`. */
  loadCachedKernel(directory: string): InitialKernel | undefined {
    const bytes = this.cache?.loadKernel();
    if (!bytes) return undefined;
    try {
      const contents = parseKernel(bytes, this.spec.packages);
      const path = join(directory, "cached.dill");
      writeFileSync(path, bytes);
      return { path, readContents: () => contents };
    } catch (error) {
      appendLog("cache", getErrorMessage(error));
      return undefined;
    }
  }

  appendDelta(base: Sources, pending: PendingVersion): void {
    const { delta, sources, isNarrow, guessedPaths } = pending;
    const changes = findChanges(base, (path) => sources.get(path)?.text);
    this.chain.appendDelta(delta.path, [...delta.sources.keys()], leavesResidue(this.spec, base, changes));
    this.isBaseOutdated ||= !isNarrow || guessedPaths.size > 0 || sources.size > base.size;
    const kernel = getVerifiedKernel(pending);
    if (kernel) this.replaceBase(kernel.path, pending, kernel);
  }

  /** `path` is a full kernel of the accepted version. `verifiedKernel` is the same file, if it is to be cached. */
  replaceBase(
    path: string,
    { sources, hasMain, libraries }: KernelContents,
    verifiedKernel?: VerifiedKernel,
  ): void {
    this.chain.replaceBase(path);
    this.base = { path, readContents: () => ({ sources, hasMain, libraries }) };
    this.uncachedKernel = verifiedKernel;
    this.isBaseOutdated = false;
  }

  async updateCache(): Promise<void> {
    const kernel = this.uncachedKernel;
    this.uncachedKernel = undefined;
    if (kernel) await this.cache?.storeKernel(kernel);
  }
}
