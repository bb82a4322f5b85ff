import { dirname, join } from "node:path";
import * as v from "valibot";
import { parse } from "yaml";
import type { FileSnapshot } from "../system/file-cache.ts";
import { findNearestFile } from "../system/paths.ts";

const DependenciesSchema = v.nullish(v.record(v.string(), v.unknown()), {});
const PubspecSchema = v.nullish(
  v.object({
    name: v.optional(v.string()),
    dependencies: DependenciesSchema,
    dev_dependencies: DependenciesSchema,
    dependency_overrides: DependenciesSchema,
  }),
  {},
);

/** Returns the pubspec.yaml of the innermost package that contains `file`. */
export function findPubspec(file: string): string | undefined {
  return findNearestFile(dirname(file), "pubspec.yaml");
}

/** The files that pub reads for one package. The second may not exist. */
export function listPubspecFiles(pubspec: string): string[] {
  return [pubspec, join(dirname(pubspec), "pubspec_overrides.yaml")];
}

/** The names of the package and of its dependencies, or undefined if one of its pubspec files is malformed. */
export function readDeclaredNames(pubspec: string, { readFile }: FileSnapshot): string[] | undefined {
  try {
    return listPubspecFiles(pubspec).flatMap((path) => {
      const { name, ...sections } = v.parse(
        PubspecSchema,
        parse(readFile(path) ?? "", { logLevel: "error" }),
      );
      return [...(name ? [name] : []), ...Object.values(sections).flatMap((section) => Object.keys(section))];
    });
  } catch {
    return undefined;
  }
}
