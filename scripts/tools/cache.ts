import { existsSync } from "node:fs";
import { link, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";

export function getToolsDirectory(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const defaultCachePath = process.platform === "darwin" ? "Library/Caches" : ".cache";
  return path.join(
    XDG_CACHE_HOME ?? LOCALAPPDATA ?? path.join(os.homedir(), defaultCachePath),
    "hotdart-tools",
  );
}

/**
 * Returns the cached install directory of the tool `name`. On a cache miss, calls `install` with an empty
 * directory.
 *
 * Each attempt has its own directory, which is never moved, because conda embeds the prefix in the files that
 * it installs. An attempt is valid once the `ready` file names it, so an interrupted attempt is never used,
 * and the first of two concurrent attempts to finish wins. There is no lock that could become stale.
 */
export async function provisionTool(
  name: string,
  install: (directory: string) => Promise<unknown>,
): Promise<string> {
  const toolDirectory = path.join(getToolsDirectory(), name);
  const readyFile = path.join(toolDirectory, "ready");
  if (!existsSync(readyFile)) {
    console.error(`Installing ${name} in ${toolDirectory}`);
    await mkdir(toolDirectory, { recursive: true });
    await removeOrphanedAttempts(toolDirectory, readyFile);
    const attemptDirectory = await mkdtemp(path.join(toolDirectory, `${process.pid}-`));
    try {
      await install(attemptDirectory);
      await publishAttempt(attemptDirectory, readyFile);
    } catch (error) {
      await rm(attemptDirectory, { recursive: true, force: true });
      if (!existsSync(readyFile)) throw error;
    }
  }
  return path.join(toolDirectory, await readFile(readyFile, "utf8"));
}

/** Creating a hard link is atomic, and fails if another attempt has already created `readyFile`. */
async function publishAttempt(attemptDirectory: string, readyFile: string): Promise<void> {
  const claimFile = path.join(attemptDirectory, ".claim");
  await writeFile(claimFile, path.basename(attemptDirectory));
  await link(claimFile, readyFile);
}

async function removeOrphanedAttempts(toolDirectory: string, readyFile: string): Promise<void> {
  for (const entryName of await readdir(toolDirectory)) {
    const ownerPid = Number.parseInt(entryName);
    // The owner may have published just before it exited, so check `readyFile` after `ownerPid`.
    if (!(ownerPid > 0) || isProcessRunning(ownerPid) || existsSync(readyFile)) continue;
    // An orphaned installer may still be writing. A failed removal only wastes disk space.
    await rm(path.join(toolDirectory, entryName), { recursive: true, force: true }).catch(() => undefined);
  }
}

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
