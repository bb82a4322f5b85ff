import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_CONFIG } from "../../src/sdk/packages.ts";
import { findNearestFile } from "../../src/system/paths.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";

export const ENTRY_FILE = "bin/hotdart_history.dart";
export const FINISHED_LINE = "hotdart history: finished";

/** The Dart files of a package, by their paths relative to it. */
export type PackageFiles = ReadonlyMap<string, string>;

export interface HistoryOptions {
  /** The directory of a package in a git repository. Its package config gives the dependencies. */
  repository: string;
  revision: string;
  commits: number;
  /** A program of the package, relative to it, whose `main` is called at the launch. */
  example?: string;
}

interface PackageConfig {
  packages: { name: string; rootUri: string }[];
}

/** Returns the package before the last `commits` commits that changed its `lib/`, and after each. */
export function readVersions({ repository, revision, commits, example }: HistoryOptions): PackageFiles[] {
  const runGit = (...args: string[]): string =>
    execFileSync("git", ["-C", repository, ...args], { encoding: "utf8", maxBuffer: Infinity });
  const name = /^name: *(\w+)/m.exec(readFileSync(join(repository, "pubspec.yaml"), "utf8"))?.[1] ?? "";
  const blobs = new Map<string, string>();
  const ids = runGit("log", "--first-parent", "--format=%H", `-${commits + 1}`, revision, "--", "lib")
    .trim()
    .split("\n");
  return ids.reverse().map((id) => {
    const entries = runGit("ls-tree", "-r", "-z", id, "lib", ...(example ? [example] : [])).matchAll(
      / blob (\w+)\t([^\0]+\.dart)\0/g,
    );
    const files = new Map(
      entries.map(([, blob = "", path = ""]) => [
        path,
        blobs.getOrInsertComputed(blob, () => runGit("cat-file", "blob", blob)),
      ]),
    );
    return files.set(ENTRY_FILE, createEntry(name, files, example));
  });
}

/** Returns the same history with one changed file in each version, as if each were saved in turn. */
export function splitByFile([first = new Map(), ...rest]: PackageFiles[]): PackageFiles[] {
  const versions = [first];
  for (const next of rest) {
    const paths = listChangedFiles(versions.at(-1) ?? first, next);
    // A file is created before it is imported, and deleted afterwards.
    const getOrder = (path: string): number => Number(versions.at(-1)?.has(path)) + Number(!next.has(path));
    for (const path of paths.toSorted((a, b) => getOrder(a) - getOrder(b))) {
      const files = new Map(versions.at(-1));
      const text = next.get(path);
      if (text === undefined) files.delete(path);
      else files.set(path, text);
      versions.push(files);
    }
  }
  return versions;
}

export function listChangedFiles(before: PackageFiles, after: PackageFiles): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
}

/** Returns the package config of `repository`, for a copy of it in another directory. */
export function createPackageConfig(repository: string): string {
  const configPath = findNearestFile(repository, PACKAGE_CONFIG);
  if (!configPath) throw new Error(`${repository} has no package config. Run "dart pub get" there.`);
  const config = JSON.parse(readFileSync(configPath, "utf8")) as PackageConfig;
  const packages = config.packages.map((item) => {
    const rootUri = new URL(item.rootUri.replace(/\/?$/, "/"), pathToFileURL(configPath)).href;
    return { ...item, rootUri: rootUri === pathToFileURL(join(repository, "/")).href ? "../" : rootUri };
  });
  return JSON.stringify({ configVersion: 2, packages });
}

/** A temp directory with one version of the package. */
export class PackageCopy {
  readonly root = createTempDirectory("history");
  readonly entry = join(this.root, ENTRY_FILE);
  private files: PackageFiles = new Map();

  constructor(repository: string, files: PackageFiles) {
    this.writeFile(PACKAGE_CONFIG, createPackageConfig(repository));
    this.writeVersion(files);
  }

  writeVersion(files: PackageFiles): void {
    for (const path of listChangedFiles(this.files, files)) {
      const text = files.get(path);
      if (text === undefined) rmSync(join(this.root, path));
      else this.writeFile(path, text);
    }
    this.files = files;
  }

  private writeFile(path: string, text: string): void {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }
}

/** The program imports each public library of the package, and never exits. A line of input runs `example` again. */
function createEntry(name: string, files: PackageFiles, example: string | undefined): string {
  const imports = [...files.keys()]
    .filter((path) => /^lib\/[^/]+$/.test(path))
    .map(
      (path) =>
        `import 'package:${name}/${path.slice("lib/".length)}' as ${path.slice("lib/".length, -".dart".length).replace(/\W/g, "_")}_library;`,
    );
  return `import 'dart:async';
import 'dart:io';
${imports.join("\n")}
${example ? `import '../${example}' as example;` : ""}

Future<void> runExample(List<String> args) async {
  try {
    ${example ? "final Function run = example.main;\n    await (run is Function() ? run() : run(args));" : ""}
  } catch (error) {
    print(error);
  }
  print('\\n${FINISHED_LINE}');
}

void main(List<String> args) {
  Timer.periodic(const Duration(hours: 1), (_) {});
  ${example ? "stdin.listen((_) => runExample(args));" : ""}
  runExample(args);
}
`;
}
