import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { UserError } from "../system/errors.ts";
import { appendLogOnce } from "../system/log.ts";
import { getCanonicalPath } from "../system/paths.ts";
import { describeExit, runTool } from "../system/processes.ts";
import { getFvmCacheDirectory, listPinnedSdkPaths } from "./fvm.ts";
import { getSdkExecutable, loadSdk, type Sdk } from "./sdk.ts";

const FLUTTER_DART_SDK = join("bin", "cache", "dart-sdk");
const CORE_LIBRARY = join("lib", "core", "core.dart");
const LAUNCHER_NAMES = ["dart", "dart.exe", "dart.bat", "flutter"];
const HOME_INSTALLS = [
  "flutter",
  "develop/flutter",
  "development/flutter",
  "snap/flutter/common/flutter",
  "scoop/apps/dart/current",
  "scoop/apps/flutter/current",
];
const WINDOWS_INSTALLS = [
  "C:\\tools\\dart-sdk",
  "C:\\tools\\flutter",
  "C:\\Program Files\\Dart\\dart-sdk",
  "C:\\src\\flutter",
];
const POSIX_INSTALLS = [
  ...["/opt/homebrew", "/usr/local"].flatMap((prefix) =>
    ["opt/dart", "opt/dart-sdk", "bin/flutter"].map((path) => `${prefix}/${path}`),
  ),
  "/usr/lib/dart",
  "/opt/dart-sdk",
  "/opt/flutter",
];

export interface SdkSearchOptions {
  /** A configured SDK path, and the name of the setting or flag that supplied it. */
  override?: { path: string; optionName: string };
  /** The base of a relative `override`. */
  projectDirectory?: string;
  /** The start of the search for a pinned SDK. By default, `projectDirectory`. */
  packagePath?: string;
  env?: NodeJS.ProcessEnv;
  /** Called before a download. */
  reportProgress?: (message: string) => void;
}

export async function findSdk(options: SdkSearchOptions = {}): Promise<Sdk> {
  const root = findSdkRoot(options);
  if (!isDartSdk(root)) await fetchFlutterDartSdk(root, options);
  return loadSdk(root);
}

/**
 * Executes no program, so it is safe in an untrusted workspace. For a Flutter SDK that has not fetched its Dart SDK,
 * the result does not exist yet.
 */
export function findSdkRoot(options: SdkSearchOptions): string {
  const { override, projectDirectory = ".", packagePath = projectDirectory, env = process.env } = options;
  const path = override?.path ?? (env.DART_SDK || undefined);
  const optionName = override?.optionName ?? "DART_SDK";
  const root =
    path === undefined
      ? detectSdkRoot(resolve(packagePath), env)
      : resolveSdkRoot(resolve(projectDirectory, path.trim().replace(/^~(?=$|[\\/])/, homedir())));
  if (root) return root;
  throw new UserError(
    path === undefined
      ? "No Dart SDK was found. Install one (https://dart.dev/get-dart) on PATH, or set hotdart.sdkPath or DART_SDK."
      : `${optionName} is "${path}", which is not a Dart SDK. Set it to the directory that contains bin/dart.`,
  );
}

function detectSdkRoot(packagePath: string, env: NodeJS.ProcessEnv): string | undefined {
  const findFirstRoot = (paths: string[]): string | undefined =>
    paths.values().map(resolveSdkRoot).find(Boolean);
  const home = env.HOME ?? homedir();
  const pinnedPaths = listPinnedSdkPaths(packagePath, getFvmCacheDirectory(env, home));
  const pinnedRoot = findFirstRoot(pinnedPaths);
  if (!pinnedRoot && pinnedPaths.length > 0)
    appendLogOnce("sdk", `The SDK that FVM pins is not in ${pinnedPaths.join(" or ")}. Run "fvm install".`);
  return pinnedRoot ?? findFirstRoot([...listPathLaunchers(env), ...listInstallDirectories(env, home)]);
}

/** `path` may be the SDK root, its `bin`, its `dart` executable, or the enclosing Flutter SDK or its launchers. */
function resolveSdkRoot(path: string): string | undefined {
  const existingPath =
    path.endsWith(FLUTTER_DART_SDK) && !existsSync(path) ? resolve(path, "../../..") : path;
  if (!existsSync(existingPath)) return undefined;
  const realPath = getCanonicalPath(existingPath);
  const bases = [realPath, dirname(realPath), dirname(dirname(realPath))];
  const root = bases
    .flatMap((base) => [base, join(base, FLUTTER_DART_SDK), join(base, "libexec")])
    .find(isDartSdk);
  const flutterRoot = root ? undefined : bases.find(isUnfetchedFlutterSdk);
  return root ?? (flutterRoot && join(flutterRoot, FLUTTER_DART_SDK));
}

function isDartSdk(root: string): boolean {
  return [getSdkExecutable(root, "dart"), join(root, CORE_LIBRARY)].every(existsSync);
}

/** A Dart SDK for another system, as WSL finds on its PATH, counts as fetched. */
function isUnfetchedFlutterSdk(root: string): boolean {
  const hasLaunchers = ["flutter", "dart", "internal"].every((name) => existsSync(join(root, "bin", name)));
  return hasLaunchers && !existsSync(join(root, FLUTTER_DART_SDK, CORE_LIBRARY));
}

/** Flutter's launchers download the Dart SDK at their first run. On Windows this runs `dart.bat`. */
async function fetchFlutterDartSdk(root: string, { reportProgress }: SdkSearchOptions): Promise<void> {
  const launcher = resolve(root, "../../dart");
  reportProgress?.(`Flutter is downloading its Dart SDK to ${root}.`);
  const result = await runTool({ executable: launcher, args: ["--version"] });
  if (isDartSdk(root)) return;
  throw new UserError(
    `Flutter has no Dart SDK in ${root}, and "${launcher} --version" did not download one (${describeExit(result)}). ` +
      `Run "flutter doctor".\n${result.output.trim()}`,
  );
}

function listPathLaunchers(env: NodeJS.ProcessEnv): string[] {
  // An entry may be quoted on Windows.
  const directories = (env.PATH ?? "").split(delimiter).map((entry) => entry.replace(/^"(.*)"$/, "$1"));
  return directories
    .filter(Boolean)
    .flatMap((directory) => LAUNCHER_NAMES.map((name) => join(directory, name)));
}

function listInstallDirectories(env: NodeJS.ProcessEnv, home: string): string[] {
  const asdf = join(env.ASDF_DATA_DIR ?? join(home, ".asdf"), "installs");
  return [
    ...(env.FLUTTER_ROOT ? [env.FLUTTER_ROOT] : []),
    join(getFvmCacheDirectory(env, home), "default"),
    ...HOME_INSTALLS.map((path) => join(home, path)),
    ...listVersionsDescending(join(asdf, "dart")).flatMap((path) => [join(path, "dart-sdk"), path]),
    ...listVersionsDescending(join(asdf, "flutter")),
    ...(process.platform === "win32" ? WINDOWS_INSTALLS : POSIX_INSTALLS),
  ];
}

function listVersionsDescending(parent: string): string[] {
  const paths = existsSync(parent) ? readdirSync(parent).map((version) => join(parent, version)) : [];
  return paths.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
}
