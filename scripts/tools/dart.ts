import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { runSubprocess } from "../support/subprocess.ts";
import { provisionTool } from "./cache.ts";
import { installCondaPackage, findConda } from "./conda.ts";
import { downloadArchive } from "./download.ts";
import { getExecutableName, meetsMinimumVersion, findExecutables } from "./installed.ts";

const PINNED_VERSION = "3.12.1";
const MINIMUM_VERSION = "3.11";
const DART_ARCHIVE_URL = "https://storage.googleapis.com/dart-archive";

/**
 * Returns the root of a Dart SDK, and installs one if necessary. `HOTDART_TEST_DART` selects an exact
 * version.
 */
export async function ensureDartSdk(archiveUrl = DART_ARCHIVE_URL): Promise<string> {
  const requestedVersion = process.env.HOTDART_TEST_DART;
  if (requestedVersion && !/^3\.\d+\.\d+$/.test(requestedVersion)) {
    throw new Error(
      `HOTDART_TEST_DART is "${requestedVersion}". Set it to a Dart 3 version, such as ${PINNED_VERSION}.`,
    );
  }
  const installed = findInstalledSdks().find((root) => {
    const version = readFileSync(path.join(root, "version"), "utf8").trim();
    return requestedVersion ? version === requestedVersion : meetsMinimumVersion(version, MINIMUM_VERSION);
  });
  if (installed) return installed;

  const version = requestedVersion || PINNED_VERSION;
  const directory = await provisionTool(`dart-${version}`, (installDirectory) =>
    installSdk(version, installDirectory, archiveUrl),
  );
  return resolveSdkRoot(directory);
}

export function getDartArchivePath(version: string, platform: NodeJS.Platform, arch: string): string {
  const osName = platform === "darwin" ? "macos" : platform === "win32" ? "windows" : platform;
  return `/channels/stable/release/${version}/sdk/dartsdk-${osName}-${arch}-release.zip`;
}

/** Skips an SDK that has no `version` file, because its language server does not start. */
function findInstalledSdks(): string[] {
  return [process.env.DART_SDK ?? [], findExecutables("dart").map((dart) => path.resolve(dart, "../.."))]
    .flat()
    .flatMap((root) => [path.resolve(root, "bin/cache/dart-sdk"), path.resolve(root)])
    .filter((root) => existsSync(getDartExecutable(root)) && existsSync(path.join(root, "version")));
}

async function installSdk(version: string, directory: string, archiveUrl: string): Promise<void> {
  const conda = findConda();
  const prefix = path.join(directory, "sdk");
  if (conda) {
    await installCondaPackage(conda, `dart-sdk==${version}`, prefix);
    // conda-forge's build omits the `version` file.
    await writeFile(path.join(resolveSdkRoot(directory), "version"), `${version}\n`);
  } else {
    await downloadArchive(archiveUrl + getDartArchivePath(version, process.platform, process.arch), prefix);
  }
  await runSubprocess(getDartExecutable(resolveSdkRoot(directory)), ["--version"]);
}

/** On Windows, conda installs native programs under `Library`. */
function resolveSdkRoot(directory: string): string {
  const windowsRoot = path.join(directory, "sdk", "Library");
  return existsSync(getDartExecutable(windowsRoot)) ? windowsRoot : path.dirname(windowsRoot);
}

function getDartExecutable(root: string): string {
  return path.join(root, "bin", getExecutableName("dart"));
}
