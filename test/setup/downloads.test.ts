/** @module-tag posix */
// A loopback server is a fake for the download sites. Its small archives have the layout of the real ones.
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import JSZip from "jszip";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { runSubprocess } from "../../scripts/support/subprocess.ts";
import { ensurePlaywrightChromium } from "../../scripts/tools/browser.ts";
import { getToolsDirectory } from "../../scripts/tools/cache.ts";
import { getCodeServerReleasePath, ensureCodeServer } from "../../scripts/tools/code-server.ts";
import { getDartArchivePath, ensureDartSdk } from "../../scripts/tools/dart.ts";
import { useIsolatedEnvironment } from "./isolated-environment.ts";

useIsolatedEnvironment();

const FAKE_EXECUTABLE = "#!/bin/sh\necho unpacked\n";

async function serveArchive(archive: Uint8Array | undefined) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url!);
    response.writeHead(archive ? 200 : 404, { "content-length": archive?.length ?? 0 }).end(archive);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

function createZip(files: Record<string, string>) {
  const archive = new JSZip();
  for (const [name, text] of Object.entries(files)) archive.file(name, text, { unixPermissions: 0o100755 });
  return archive.generateAsync({ type: "uint8array", platform: "UNIX" });
}

const createDartZip = (version: string) =>
  createZip({ "dart-sdk/bin/dart": FAKE_EXECUTABLE, "dart-sdk/version": version });

test("the archive path depends on the platform and architecture", () => {
  expect(getDartArchivePath("3.12.1", "darwin", "arm64")).toBe(
    "/channels/stable/release/3.12.1/sdk/dartsdk-macos-arm64-release.zip",
  );
  expect(getDartArchivePath("3.12.1", "win32", "x64")).toMatch(/dartsdk-windows-x64-release\.zip$/);
  expect(getCodeServerReleasePath("4.114.0", "linux", "x64")).toBe(
    "/v4.114.0/code-server-4.114.0-linux-amd64.tar.gz",
  );
  expect(getCodeServerReleasePath("4.114.0", "darwin", "arm64")).toMatch(/-macos-arm64\.tar\.gz$/);
});

test("an installed Dart is used unless it is too old or another version is requested", async () => {
  const { url, requests } = await serveArchive(await createDartZip("3.12.1"));
  const installedSdk = path.join(getToolsDirectory(), "installed sdk");
  await mkdir(path.join(installedSdk, "bin"), { recursive: true });
  await writeFile(path.join(installedSdk, "bin/dart"), FAKE_EXECUTABLE);
  vi.stubEnv("DART_SDK", installedSdk);

  await writeFile(path.join(installedSdk, "version"), "3.11.0\n");
  expect(await ensureDartSdk(url)).toBe(installedSdk);

  await writeFile(path.join(installedSdk, "version"), "3.9.4\n");
  expect(await runSubprocess(path.join(await ensureDartSdk(url), "bin/dart"), [])).toBe("unpacked\n");

  await writeFile(path.join(installedSdk, "version"), "3.12.1\n");
  vi.stubEnv("HOTDART_TEST_DART", "3.11.1");
  await ensureDartSdk(url);
  expect(requests).toEqual(
    ["3.12.1", "3.11.1"].map((version) => getDartArchivePath(version, process.platform, process.arch)),
  );
});

test("a missing or truncated archive fails, and a retry succeeds", async () => {
  const archive = await createDartZip("3.12.1");
  await expect(ensureDartSdk((await serveArchive(undefined)).url)).rejects.toThrow(
    /Could not download .*HTTP 404/,
  );
  await expect(ensureDartSdk((await serveArchive(archive.slice(0, 200))).url)).rejects.toThrow(/zip/);
  const sdk = await ensureDartSdk((await serveArchive(archive)).url);
  expect(await readFile(path.join(sdk, "version"), "utf8")).toBe("3.12.1");
});

test("code-server is extracted from its release archive", async () => {
  const sourceDirectory = path.join(getToolsDirectory(), "source");
  await mkdir(path.join(sourceDirectory, "release/bin"), { recursive: true });
  await writeFile(path.join(sourceDirectory, "release/bin/code-server"), FAKE_EXECUTABLE, { mode: 0o755 });
  await runSubprocess("tar", ["-czf", "release.tar.gz", "release"], { cwd: sourceDirectory });
  const { url, requests } = await serveArchive(await readFile(path.join(sourceDirectory, "release.tar.gz")));

  const { command, args } = await ensureCodeServer(url);
  expect(await runSubprocess(command, args)).toBe("unpacked\n");
  expect(requests).toEqual([getCodeServerReleasePath("4.114.0", process.platform, process.arch)]);
});

test("Playwright's browser is installed in the tools cache", async () => {
  const executable = chromium.executablePath().replace(/^.*chromium-\d+./, "");
  // Playwright downloads ffmpeg with every browser.
  const { url } = await serveArchive(
    await createZip({ [executable]: FAKE_EXECUTABLE, "ffmpeg-linux": "", "ffmpeg-mac": "" }),
  );
  vi.stubEnv("PLAYWRIGHT_CHROMIUM_DOWNLOAD_HOST", url).stubEnv("PLAYWRIGHT_DOWNLOAD_HOST", url);
  vi.stubEnv("PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS", "1");

  const browser = await ensurePlaywrightChromium();
  expect(browser).toContain(getToolsDirectory());
  expect(await runSubprocess(browser, [])).toBe("unpacked\n");
});
