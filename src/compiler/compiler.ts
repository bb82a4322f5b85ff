import { dirname, join } from "node:path";
import { PACKAGE_CONFIG, Packages, findPackageRoot } from "../sdk/packages.ts";
import type { PathMapping } from "../sdk/path-mapping.ts";
import type { Sdk } from "../sdk/sdk.ts";
import type { FileCache } from "../system/file-cache.ts";
import { getErrorCode, getErrorMessage, UserError } from "../system/errors.ts";
import { escapeDriveLetter } from "../system/file-uris.ts";
import { logRejection, appendLog } from "../system/log.ts";
import { findNearestFile } from "../system/paths.ts";
import { SerialQueue } from "../system/queue.ts";
import { Build } from "./build.ts";
import { CompilerFailure } from "./frontend-server.ts";
import { IdleWork } from "./idle-work.ts";
import { KernelCache } from "./kernel-cache.ts";

const STORAGE_ERROR_CODES = new Set(["ENOENT", "ENOSPC", "EDQUOT"]);
/** Part of the cache key. It changes with the meaning of an entry, such as the form of its URIs. */
const CACHE_VERSION = 3;

export interface CompilerOptions {
  sdk: Sdk;
  entry: string;
  flags: string[];
  /** The path of a package config that overrides the one nearest to `entry`. */
  packageConfig?: string;
  nativeAssets?: string;
  mapping?: PathMapping;
  /** The URI of `entry` in a VM that has loaded it from another compiler. */
  vmRootUri?: string;
}

/** The overlay escapes drive letters, and a VM takes a library whose URI has changed for a new one. */
export function restrictOverlay(sdk: Sdk, vmRootUri = ""): Sdk {
  if (escapeDriveLetter(vmRootUri) === vmRootUri) return sdk;
  return { ...sdk, capabilities: { ...sdk.capabilities, overlay: false, firstReadOverrides: false } };
}

/** Serializes a program's compiler jobs, and replaces the `Build` when it has failed or its config has changed. */
export class Compiler {
  private readonly queue = new SerialQueue();
  build: Build | undefined;
  /** Called when the VM may need other code. `isStateLost` means that no delta can provide it. */
  onCorrection: ((isStateLost: boolean) => void) | undefined;
  /** Called when `build.chain` has a new base kernel. */
  onRebase: (() => void) | undefined;
  private inputs: (string | undefined)[] = [];
  private readonly idleWork = new IdleWork(this.queue, this);
  private isDisposed = false;
  readonly options: CompilerOptions;
  readonly fileCache: FileCache;

  constructor(options: CompilerOptions, fileCache: FileCache) {
    this.options = { ...options, sdk: restrictOverlay(options.sdk, options.vmRootUri) };
    this.fileCache = fileCache;
  }

  /** The path of the package config, or the path at which `dart pub get` would create it. That command can move it. */
  get configPath(): string {
    const { packageConfig, entry } = this.options;
    return (
      packageConfig ??
      findNearestFile(dirname(entry), PACKAGE_CONFIG) ??
      join(findPackageRoot(entry), PACKAGE_CONFIG)
    );
  }

  /** Runs `job` with the lock. */
  async runJob<T>(job: (build: Build) => Promise<T>): Promise<T> {
    using _lock = await this.acquireLock();
    return await this.runWithRetry(job);
  }

  /** Resolves when all earlier work has finished. Later work waits until the lock is disposed. */
  async acquireLock(): Promise<Disposable> {
    const lock = await this.queue.acquireLock();
    this.idleWork.suspend();
    return {
      [Symbol.dispose]: () => {
        lock[Symbol.dispose]();
        this.idleWork.schedule();
      },
    };
  }

  /**
   * Runs `job`, and once more on a new `Build` if the compiler process or a file operation fails, as after the
   * temp directory was deleted. The caller holds the lock.
   */
  async runWithRetry<T>(job: (build: Build) => Promise<T>, isRetry = false): Promise<T> {
    try {
      return await job(this.ensureBuild(!isRetry));
    } catch (error) {
      if (!(error instanceof CompilerFailure) && !STORAGE_ERROR_CODES.has(getErrorCode(error) ?? ""))
        throw error;
      appendLog("compiler", getErrorMessage(error));
      await this.build?.dispose();
      if (isRetry) throw error;
      return this.runWithRetry(job, true);
    }
  }

  /** Errors can result from incremental state, so a retry with unchanged files gets a new compiler process. */
  resetAfterErrors(): Promise<void> {
    return this.queue.run(async () => {
      if (this.build?.hasUnchangedErrors) await this.build.dispose();
    });
  }

  /** Stores a verified kernel that is not cached yet, then kills the compiler processes. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    await this.idleWork.dispose();
    await this.build?.dispose();
  }

  private ensureBuild(useCache: boolean): Build {
    if (this.isDisposed) throw new UserError("The program has been stopped.");
    const { sdk, entry, nativeAssets, mapping } = this.options;
    const inputs = [
      this.fileCache.readFile(this.configPath),
      nativeAssets && this.fileCache.readFile(nativeAssets),
    ];
    const previous = this.build;
    if (previous?.isUsable && inputs.every((text, index) => text === this.inputs[index])) return previous;

    const packages = Packages.loadConfig(inputs[0] === undefined ? undefined : this.configPath, mapping);
    const isEqual =
      packages.fingerprint === previous?.spec.packages.fingerprint && inputs[1] === this.inputs[1];
    this.inputs = inputs;
    if (previous?.isUsable && isEqual) return previous;

    if (previous) logRejection("compiler", previous.dispose());
    if (previous?.verification.isAcceptedVerified === false) this.onCorrection?.(true);
    const flags = [...this.options.flags, ...(nativeAssets ? [`--native-assets=${nativeAssets}`] : [])];
    const compilerKey = [CACHE_VERSION, sdk.root, sdk.revision, sdk.capabilities.overlay];
    const cacheKey = [...compilerKey, entry, flags, packages.fingerprint, inputs[1]];
    const cache = sdk.capabilities.kernelCache ? new KernelCache(cacheKey) : undefined;
    this.build = new Build({ sdk, entry, packages, flags }, this.fileCache, cache, useCache);
    this.build.onCorrection = () => this.onCorrection?.(this.build?.correction !== undefined);
    return this.build;
  }
}
