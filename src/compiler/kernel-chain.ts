import { removeTempPath } from "../system/temp-directory.ts";

export interface ChainedKernel {
  path: string;
  /** Increases with each accepted compile. */
  version: number;
}

/** A full kernel and the deltas accepted after it. Loading them in order gives a VM the accepted version. */
export class KernelChain {
  /** A VM that has loaded a lower version would keep residue of it, so it must not run the accepted version. */
  minimumVersion = 0;
  /** The full kernel has no `files`. */
  private entries: (ChainedKernel & { files?: string[] })[] = [];
  private version = 0;

  get kernels(): readonly ChainedKernel[] {
    return this.entries;
  }

  /** Whether a new VM that loads the chain equals one that boots from the accepted version. */
  get isBootable(): boolean {
    return (this.entries[0]?.version ?? -1) >= this.minimumVersion;
  }

  /** Replaces the chain with a full kernel of the current version. */
  replaceBase(path: string): void {
    for (const entry of this.entries) if (entry.path !== path) removeTempPath(entry.path);
    this.entries = [{ path, version: this.version }];
  }

  appendDelta(path: string, files: string[], leavesResidue: boolean): void {
    // Drop the last delta if this one replaces all of its files, so that repeated saves keep the chain short.
    const last = this.entries.at(-1);
    const replaced = new Set(files);
    if (last?.files?.every((file) => replaced.has(file))) {
      removeTempPath(last.path);
      this.entries.pop();
    }
    this.entries.push({ path, version: ++this.version, files });
    if (leavesResidue) this.minimumVersion = this.version;
  }

  /** Makes the chain unbootable until the next `rebase`. */
  invalidate(): void {
    this.minimumVersion = ++this.version;
  }
}
