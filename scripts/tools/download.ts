import { mkdtempDisposableSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { runSubprocess } from "../support/subprocess.ts";

/** Extracts the `.zip` or `.tar.gz` at `url` into `outputDirectory`, without its top-level directory. */
export async function downloadArchive(url: string, outputDirectory: string): Promise<void> {
  const archive = await fetchBytes(url);
  await mkdir(outputDirectory, { recursive: true });
  await (url.endsWith(".zip")
    ? extractZip(archive, outputDirectory)
    : extractTarball(archive, outputDirectory));
}

/** `fetch` follows redirects. It uses `HTTP_PROXY` and `HTTPS_PROXY` only if `NODE_USE_ENV_PROXY` is 1. */
async function fetchBytes(url: string): Promise<Uint8Array> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    const remedy = "Check the network, or install the tool yourself and put it on PATH.";
    throw new Error(`Could not download ${url} (${(cause as Error).message}). ${remedy}`, { cause });
  }
}

async function extractZip(archive: Uint8Array, outputDirectory: string): Promise<void> {
  const { default: JSZip } = await import("jszip");
  for (const entry of Object.values((await JSZip.loadAsync(archive)).files)) {
    if (entry.dir) continue;
    const file = path.join(outputDirectory, ...entry.name.split("/").slice(1));
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, await entry.async("nodebuffer"), {
      mode: Number(entry.unixPermissions ?? 0o644) & 0o777,
    });
  }
}

async function extractTarball(archive: Uint8Array, outputDirectory: string): Promise<void> {
  using tempDirectory = mkdtempDisposableSync(`${outputDirectory}-archive-`);
  const file = path.join(tempDirectory.path, "archive.tar.gz");
  await writeFile(file, archive);
  await runSubprocess("tar", ["-xzf", file, "--strip-components=1", "-C", outputDirectory]);
}
