import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { UserError } from "../system/errors.ts";
import { FileCache } from "../system/file-cache.ts";
import { appendLog } from "../system/log.ts";
import { findNearestFile } from "../system/paths.ts";
import { runTool } from "../system/processes.ts";
import { PACKAGE_CONFIG, Packages, type Package } from "./packages.ts";
import { findPubspec, readDeclaredNames } from "./pubspec.ts";
import type { Sdk } from "./sdk.ts";
import { findUnresolvedImports, isPackageResolved, listReachableFiles } from "./unresolved-imports.ts";

const PACKAGE_GRAPH = "package_graph.json";
/** Relative, because `dart run` takes an argument that contains `@` for a remote package. */
const EMPTY_PROGRAM = join(".dart_tool", "hotdart_hooks.dart");
/** Pub's default of 7 attempts would block the reload queue for most of a minute when the registry is down. */
const MAX_HTTP_ATTEMPT_COUNT = "3";

const NamesSchema = v.optional(v.array(v.string()), []);
const PackageGraphSchema = v.object({
  packages: v.array(v.object({ name: v.string(), dependencies: NamesSchema, devDependencies: NamesSchema })),
});

export interface ToolContext {
  signal: AbortSignal;
  /** Called before a slow step. */
  reportProgress: (message: string) => void;
}

/**
 * Like `dart run FILE`, runs `dart pub get` when there is no package config, and continues after a failure.
 * It also resolves for an import that only `pub get` can provide, and a failure is then fatal.
 */
export async function resolvePackages(sdk: Sdk, entryPoint: string, context: ToolContext): Promise<void> {
  const pubspec = findPubspec(entryPoint);
  if (!pubspec) return;
  const packages = Packages.loadNearest(entryPoint);
  const snapshot = new FileCache().captureSnapshot();
  const isComplete = readDeclaredNames(pubspec, snapshot)?.every((name) => isPackageResolved(packages, name));
  const isConfigUsable =
    packages.configPath !== undefined && !isOutdatedLegacyConfig(packages.configPath, pubspec);
  if (isConfigUsable && isComplete) return;
  const paths = listReachableFiles(entryPoint, packages, snapshot);
  const isRequired = findUnresolvedImports(paths, packages, snapshot).some(({ needsPubGet }) => needsPubGet);
  if (isConfigUsable && !isRequired) return;
  try {
    await updatePackageConfig(sdk, dirname(pubspec), context);
  } catch (error) {
    if (isRequired || context.signal.aborted || !(error instanceof UserError)) throw error;
    appendLog("pub", error.message);
  }
}

/** `dart run FILE` considers a newer pubspec only if the config has no package graph, as one from an old SDK. */
function isOutdatedLegacyConfig(configPath: string, pubspec: string): boolean {
  if (existsSync(join(dirname(configPath), PACKAGE_GRAPH))) return false;
  return statSync(configPath).mtimeMs < statSync(pubspec).mtimeMs;
}

/** Runs `dart pub get` in `directory`. A missing config is restored without the registry where that is possible. */
export async function updatePackageConfig(sdk: Sdk, directory: string, context: ToolContext): Promise<void> {
  const { signal } = context;
  context.reportProgress("Resolving packages");
  const lockfile = findNearestFile(directory, "pubspec.lock");
  if (lockfile && !existsSync(join(dirname(lockfile), PACKAGE_CONFIG))) {
    const args = ["pub", "get", "--offline", "--enforce-lockfile"];
    if ((await runTool({ executable: sdk.dart, args, cwd: directory }, signal)).code === 0) return;
  }
  await runPubGet(sdk, directory, signal);
}

export function runPubGet(sdk: Sdk, directory: string, signal: AbortSignal): Promise<void> {
  const { PUB_MAX_HTTP_RETRIES = MAX_HTTP_ATTEMPT_COUNT } = process.env;
  return runDart(sdk, ["pub", "get"], directory, signal, { PUB_MAX_HTTP_RETRIES });
}

/** Runs the build hooks that `dart run` runs in the package of `entryPoint`. Returns the native assets manifest. */
export async function runBuildHooks(
  sdk: Sdk,
  entryPoint: string,
  packages: Packages,
  context: ToolContext,
): Promise<string | undefined> {
  const pubspec = findPubspec(entryPoint);
  const hasHook = ({ root }: Package): boolean => existsSync(join(root, "hook", "build.dart"));
  if (!pubspec || !packages.all.some(hasHook)) return undefined;
  const root = dirname(pubspec);
  if (!listDependencies(root, packages).some(hasHook)) return undefined;
  context.reportProgress("Running build hooks");
  // The SDK has no command that only runs hooks, but it runs them before any program of the package.
  mkdirSync(join(root, dirname(EMPTY_PROGRAM)), { recursive: true });
  writeFileSync(join(root, EMPTY_PROGRAM), "void main() {}\n");
  await runDart(sdk, ["run", EMPTY_PROGRAM], root, context.signal);
  const manifest = join(root, ".dart_tool", "native_assets.yaml");
  return existsSync(manifest) ? manifest : undefined;
}

/** The package at `root` and its transitive dependencies. A workspace's config also has the other members. */
function listDependencies(root: string, { configPath = "", all }: Packages): readonly Package[] {
  const rootName = all.find((candidate) => candidate.root === root)?.name;
  const graph = readPackageGraph(join(dirname(configPath), PACKAGE_GRAPH));
  const rootNode = graph.find(({ name }) => name === rootName);
  if (!rootNode) return all;
  const names = new Set([rootNode.name, ...rootNode.devDependencies]);
  for (const name of names)
    for (const dependency of graph.find((node) => node.name === name)?.dependencies ?? [])
      names.add(dependency);
  return all.filter(({ name }) => names.has(name));
}

function readPackageGraph(path: string): v.InferOutput<typeof PackageGraphSchema>["packages"] {
  try {
    return v.parse(PackageGraphSchema, JSON.parse(readFileSync(path, "utf8"))).packages;
  } catch {
    return [];
  }
}

async function runDart(
  sdk: Sdk,
  args: string[],
  cwd: string,
  signal: AbortSignal,
  env?: Record<string, string>,
): Promise<void> {
  const { code, output } = await runTool({ executable: sdk.dart, args, cwd, env }, signal);
  if (code !== 0) throw new UserError(`"dart ${args.join(" ")}" failed in ${cwd}:\n${output.trim()}`);
}
