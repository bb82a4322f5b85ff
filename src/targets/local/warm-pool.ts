import type { Compiler } from "../../compiler/compiler.ts";
import { FileCache } from "../../system/file-cache.ts";
import { logRejection } from "../../system/log.ts";
import type { Standby } from "./standby.ts";

const IDLE_TIMEOUT_MS = 5 * 60 * 1000;

/** The processes that are slow to start at a launch. */
export interface WarmResources {
  compiler: Compiler;
  standby: Standby;
}

export async function disposeResources({ compiler, standby }: WarmResources): Promise<void> {
  await Promise.all([standby.dispose(), compiler.dispose()]);
}

/** Keeps the compiler and standby VM of the last program that was stopped, for its next launch. */
export class WarmPool {
  /** A pooled compiler keeps reading through this cache, so its next program shares it. */
  readonly fileCache = new FileCache();
  private readonly idleTimeoutMs: number;
  private entry: { key: string; resources: WarmResources; timer: NodeJS.Timeout } | undefined;

  constructor(idleTimeoutMs = IDLE_TIMEOUT_MS) {
    this.idleTimeoutMs = idleTimeoutMs;
  }

  acquireResources(key = this.entry?.key): WarmResources | undefined {
    const { entry } = this;
    if (!entry || entry.key !== key) return undefined;
    clearTimeout(entry.timer);
    this.entry = undefined;
    return entry.resources;
  }

  storeResources(key: string, resources: WarmResources): void {
    const evictEntry = (): void => logRejection("warm pool", this.dispose());
    evictEntry();
    this.entry = { key, resources, timer: setTimeout(evictEntry, this.idleTimeoutMs).unref() };
  }

  async dispose(): Promise<void> {
    const resources = this.acquireResources();
    if (!resources) return;
    this.fileCache.clear();
    await disposeResources(resources);
  }
}
