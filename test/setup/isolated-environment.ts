import { mkdir, mkdtempDisposable, symlink } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { beforeEach, vi } from "vitest";
import which from "which";

/** Gives each test an empty tools cache, and a `PATH` with no Dart, editor, browser or package manager. */
export function useIsolatedEnvironment() {
  beforeEach(async () => {
    const tempDirectory = await mkdtempDisposable(path.join(os.tmpdir(), "hotdart-"));
    const binDirectory = path.join(tempDirectory.path, "bin");
    await mkdir(binDirectory);
    for (const tool of process.platform === "win32" ? [] : ["tar", "gzip"])
      await symlink(await which(tool), path.join(binDirectory, tool));
    vi.stubEnv("PATH", binDirectory).stubEnv("XDG_CACHE_HOME", tempDirectory.path);
    vi.stubEnv("DART_SDK", undefined).stubEnv("HOTDART_TEST_DART", undefined);
    return async () => {
      vi.unstubAllEnvs();
      await tempDirectory.remove();
    };
  });
}
