import { existsSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { runSubprocess } from "../support/subprocess.ts";
import { provisionTool } from "./cache.ts";
import { installCondaPackage, findConda } from "./conda.ts";
import { downloadArchive } from "./download.ts";
import { meetsMinimumVersion, findExecutables } from "./installed.ts";

const PINNED_VERSION = "4.114.0";
const MINIMUM_VERSION = "4.101";
const RELEASES_URL = "https://github.com/coder/code-server/releases/download";

export interface CodeServer {
  kind: "server";
  command: string;
  args: string[];
}

export async function ensureCodeServer(releasesUrl = RELEASES_URL): Promise<CodeServer> {
  const installed = await findInstalledCodeServer();
  if (installed) return installed;
  const directory = await provisionTool(`code-server-${PINNED_VERSION}`, async (installDirectory) => {
    const conda = findConda();
    const prefix = path.join(installDirectory, "editor");
    const archiveUrl = releasesUrl + getCodeServerReleasePath(PINNED_VERSION, process.platform, process.arch);
    await (conda
      ? installCondaPackage(conda, `code-server==${PINNED_VERSION}`, prefix)
      : downloadArchive(archiveUrl, prefix));
  });
  return resolveCodeServer(path.join(directory, "editor"));
}

export async function findInstalledCodeServer(): Promise<CodeServer | undefined> {
  for (const command of findExecutables("code-server")) {
    // Even `--version` creates a configuration file unless `--config` is set.
    const output = await runSubprocess(command, ["--config", os.devNull, "--version"]).catch(() => "");
    const version = /^\d+\.\d+\.\d+/m.exec(output)?.[0] ?? "";
    if (meetsMinimumVersion(version, MINIMUM_VERSION)) return { kind: "server", command, args: [] };
  }
  return undefined;
}

export function getCodeServerReleasePath(version: string, platform: NodeJS.Platform, arch: string): string {
  const osName = platform === "darwin" ? "macos" : platform;
  return `/v${version}/code-server-${version}-${osName}-${arch === "x64" ? "amd64" : arch}.tar.gz`;
}

/** conda-forge's launcher uses the first `node` on `PATH`, so run the `node` in `prefix` directly. */
function resolveCodeServer(prefix: string): CodeServer {
  const entryPoint = path.join(prefix, "share/code-server/out/node/entry.js");
  return existsSync(entryPoint)
    ? { kind: "server", command: path.join(prefix, "bin/node"), args: [entryPoint] }
    : { kind: "server", command: path.join(prefix, "bin/code-server"), args: [] };
}
