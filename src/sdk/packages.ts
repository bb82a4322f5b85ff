import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { convertPathToUri, resolveFileUri } from "../system/file-uris.ts";
import { containsPath, findNearestFile } from "../system/paths.ts";
import { mapToLocalPath, mapToRemotePath, type PathMapping } from "./path-mapping.ts";

export { resolveFileUri };

export const PACKAGE_CONFIG = join(".dart_tool", "package_config.json");

const PackageSchema = v.object({
  name: v.string(),
  rootUri: v.string(),
  packageUri: v.optional(v.string(), ""),
  languageVersion: v.optional(v.string()),
});
const PackageConfigSchema = v.object({ packages: v.array(PackageSchema) });

export interface Package {
  name: string;
  root: string;
  /** The directory that `package:name/` resolves to. */
  lib: string;
  languageVersion?: string;
}

/** A program's package config, and the mapping between its URIs and paths. */
export class Packages {
  /** Undefined for a script without a package config. */
  readonly configPath: string | undefined;
  readonly all: readonly Package[];
  /** Set for a remotely compiled program, whose libraries must keep their `file:` URIs. */
  readonly mapping: PathMapping | undefined;

  private constructor(configPath: string | undefined, mapping?: PathMapping) {
    this.configPath = configPath;
    this.all = configPath ? readPackages(configPath) : [];
    this.mapping = mapping;
  }

  /** Loads the config that the VM would use for `entryPoint`. */
  static loadNearest(entryPoint: string): Packages {
    return Packages.loadConfig(findNearestFile(dirname(entryPoint), PACKAGE_CONFIG));
  }

  static loadConfig(configPath: string | undefined, mapping?: PathMapping): Packages {
    return new Packages(configPath, mapping);
  }

  /** Differs between two configs exactly when they resolve a program differently. */
  get fingerprint(): string {
    return JSON.stringify([this.configPath, this.all, this.mapping]);
  }

  /** Returns the `package:` URI of `path`, or its `file:` URI if no package contains it. */
  getUri(path: string): string {
    const owner = this.all.find(({ lib }) => containsPath(lib, path));
    if (!owner) return convertPathToUri(mapToRemotePath(this.mapping, path));
    const libUri = convertPathToUri(join(owner.lib, "/"));
    return `package:${owner.name}/${convertPathToUri(path).slice(libUri.length)}`;
  }

  /** Maps `path`, as the program names it, to a local path. Paths inside a package are already local. */
  getLocalPath(path: string): string {
    if (!this.mapping || this.all.some(({ lib }) => containsPath(lib, path))) return path;
    return mapToLocalPath(this.mapping, path);
  }

  /** Resolves a `package:` or `file:` URI, or a URI relative to `basePath`, to a local path. */
  resolveUri(uri: string, basePath?: string): string | undefined {
    const [, name, libraryPath] = /^package:([^/]+)\/(.*)$/.exec(uri) ?? [];
    if (libraryPath === undefined) {
      const path = resolveFileUri(uri, basePath);
      return path && this.getLocalPath(path);
    }
    const owner = this.all.find((candidate) => candidate.name === name);
    return owner && resolveFileUri(`./${libraryPath}`, join(owner.lib, "/"));
  }
}

/** Returns the directory of the nearest pubspec.yaml, or that of `file` if there is none. */
export function findPackageRoot(file: string): string {
  return dirname(findNearestFile(dirname(file), "pubspec.yaml") ?? file);
}

function readPackages(path: string): Package[] {
  try {
    const { packages } = v.parse(
      PackageConfigSchema,
      JSON.parse(new TextDecoder().decode(readFileSync(path))),
    );
    return packages.flatMap(({ name, rootUri, packageUri, languageVersion }) => {
      const root = resolveFileUri(rootUri, path);
      const lib = root && resolveFileUri(packageUri, join(root, "/"));
      return root && lib ? [{ name, root, lib, languageVersion }] : [];
    });
  } catch (error) {
    const reason = getErrorMessage(error);
    throw new UserError(`${path} is not a valid package config (${reason}). Run "dart pub get".`);
  }
}
