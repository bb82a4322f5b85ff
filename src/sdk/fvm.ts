import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { listAncestorDirectories } from "../system/paths.ts";

const CONFIG_NAME = ".fvmrc";
const SDK_LINK = join(".fvm", "flutter_sdk");
/** The mode bits of a directory such as `/tmp`, in which any user could pin an SDK for the projects below it. */
const SHARED_DIRECTORY_MODE = 0o1002;

const ConfigSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ flutter: v.nullish(v.string()), cachePath: v.nullish(v.string()) }),
);

export function getFvmCacheDirectory(env: NodeJS.ProcessEnv, home: string): string {
  return env.FVM_CACHE_PATH || env.FVM_HOME || join(home, "fvm");
}

/** Returns the possible paths of the Flutter SDK that FVM pins for `projectDirectory`, the most reliable first. */
export function listPinnedSdkPaths(projectDirectory: string, cacheDirectory: string): string[] {
  const directory = listAncestorDirectories(projectDirectory).find(
    (candidate) =>
      [CONFIG_NAME, SDK_LINK].some((name) => existsSync(join(candidate, name))) &&
      (statSync(candidate).mode & SHARED_DIRECTORY_MODE) !== SHARED_DIRECTORY_MODE,
  );
  if (!directory) return [];
  const { flutter, cachePath } = readConfig(join(directory, CONFIG_NAME));
  const parents = [join(directory, ".fvm"), resolve(directory, cachePath ?? cacheDirectory)];
  // The link is missing without symlink privileges, and outdated after a checkout has changed the config.
  return [
    ...parents.flatMap((parent) => (flutter ? join(parent, "versions", flutter) : [])),
    join(directory, SDK_LINK),
  ];
}

function readConfig(path: string): v.InferOutput<typeof ConfigSchema> {
  try {
    return existsSync(path) ? v.parse(ConfigSchema, new TextDecoder().decode(readFileSync(path))) : {};
  } catch (error) {
    throw new UserError(
      `${path} is not a valid FVM config (${getErrorMessage(error)}). Correct it, or set hotdart.sdkPath or DART_SDK.`,
    );
  }
}
