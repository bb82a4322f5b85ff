import { mkdtempDisposableSync } from "node:fs";
import { runSubprocess } from "../support/subprocess.ts";
import { findExecutables, getExecutableName } from "./installed.ts";

export function findConda(): string | undefined {
  return findExecutables(getExecutableName("micromamba"), getExecutableName("conda"))[0];
}

/** Installs the package `spec` from conda-forge into `prefix`, ignoring the user's configured channels. */
export async function installCondaPackage(conda: string, spec: string, prefix: string): Promise<void> {
  // A private package cache isolates this install from concurrent ones.
  using packageCache = mkdtempDisposableSync(`${prefix}-packages-`);
  const channelArgs = ["--override-channels", "--channel", "conda-forge"];
  await runSubprocess(conda, ["create", "--yes", "--quiet", "--prefix", prefix, ...channelArgs, spec], {
    env: { ...process.env, CONDA_PKGS_DIRS: packageCache.path },
  });
}
