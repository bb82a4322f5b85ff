import { hash, randomUUID } from "node:crypto";
import { createReadStream, readFileSync } from "node:fs";
import { lstat, mkdir, readdir, rename, rm, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { getErrorMessage } from "../system/errors.ts";
import { logRejection, appendLog } from "../system/log.ts";
import type { VerifiedKernel } from "./versions.ts";

const MAX_BYTES = 512 * 1024 * 1024;
const CHECKSUM_BYTES = 4;

export function getCacheDirectory(env = process.env, platform = process.platform, home = homedir()): string {
  if (env.HOTDART_CACHE) return env.HOTDART_CACHE;
  if (platform === "win32") return join(env.LOCALAPPDATA ?? join(home, "AppData", "Local"), "hotdart");
  if (platform === "darwin") return join(home, "Library", "Caches", "hotdart");
  return join(env.XDG_CACHE_HOME ?? join(home, ".cache"), "hotdart");
}

/** Verified kernels of earlier runs, each followed by its checksum. A cache failure only causes a cold start. */
export class KernelCache {
  private readonly path: string;
  private readonly directory: string;
  private readonly maxBytes: number;

  /** `key` has every input of the kernel except the sources, which the kernel contains. */
  constructor(key: unknown, directory = join(getCacheDirectory(), "kernels"), maxBytes = MAX_BYTES) {
    this.directory = directory;
    this.maxBytes = maxBytes;
    this.path = join(directory, hash("sha256", JSON.stringify(key)).slice(0, 32));
  }

  loadKernel(): Buffer | undefined {
    try {
      const stored = readFileSync(this.path);
      const kernel = stored.subarray(0, -CHECKSUM_BYTES);
      if (kernel.length === 0 || crc32(kernel) !== stored.readUInt32BE(kernel.length)) return undefined;
      logRejection("cache", utimes(this.path, new Date(), new Date()));
      return kernel;
    } catch (error) {
      appendLog("cache", getErrorMessage(error));
      return undefined;
    }
  }

  async storeKernel(kernel: VerifiedKernel): Promise<void> {
    // The rename is atomic, so a concurrent run never reads a partial entry.
    const tempPath = `${this.path}.${randomUUID()}`;
    try {
      await mkdir(this.directory, { recursive: true, mode: 0o700 });
      await writeFile(tempPath, appendChecksum(kernel.path), { mode: 0o600 });
      await rename(tempPath, this.path);
      await this.evictOldest();
      appendLog("cache", `stored ${this.path}`);
    } catch (error) {
      await rm(tempPath, { force: true }).catch(() => undefined);
      appendLog("cache", getErrorMessage(error));
    }
  }

  private async evictOldest(): Promise<void> {
    const paths = (await readdir(this.directory)).map((name) => join(this.directory, name));
    // Another run may evict an entry meanwhile.
    const results = await Promise.allSettled(paths.map(async (path) => ({ path, stats: await lstat(path) })));
    const entries = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
    let totalBytes = 0;
    for (const { path, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      totalBytes += stats.size;
      if (totalBytes > this.maxBytes) await rm(path, { force: true, recursive: true });
    }
  }
}

/** Streams the file at `path`, since a kernel can be larger than the rest of the heap. */
async function* appendChecksum(path: string): AsyncIterable<Buffer> {
  let checksum = 0;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  const trailer = Buffer.alloc(CHECKSUM_BYTES);
  trailer.writeUInt32BE(checksum);
  yield trailer;
}
