import type { Packages } from "../sdk/packages.ts";
import type { Sdk } from "../sdk/sdk.ts";
import type { LibraryGraph } from "../syntax/dependents.ts";
import { getUriDirectives, isPart } from "../syntax/directives.ts";
import { MAX_ANALYZED_LENGTH } from "../syntax/file-signature.ts";
import { diffLibrary, type LibraryDiff } from "../syntax/library-diff.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { resolveSdkUri, type ResolveSource } from "../syntax/namespace.ts";
import { findTransitive, getProgramIndex, resolveParts, type ProgramIndex } from "../syntax/program-index.ts";
import type { TextFile } from "../syntax/text-cache.ts";
import type { ReadText, Sources } from "./sources.ts";

export interface CompileEnvironment {
  sdk: Sdk;
  packages: Packages;
}

/** The cost of rebuilding a library is the length of its text, plus this many characters. */
const LIBRARY_COST = 2000;
/** The compiler reads and outlines each invalidated file, so a narrow rebuild costs more for each. */
const MAX_NARROW_SHARE = 0.7;
/** Below this cost either plan is fast. */
const NEGLIGIBLE_COST = 40_000;

/** A compiled version of a program, and the texts that are to replace it. */
export class ProgramEdit {
  readonly index: ProgramIndex;
  private readonly environment: CompileEnvironment;
  private readonly base: Sources;
  private readonly readText: ReadText;
  private readonly files = new Map<string, TextFile | undefined>();

  constructor(environment: CompileEnvironment, base: Sources, readText: ReadText) {
    this.environment = environment;
    this.base = base;
    this.readText = readText;
    this.index = getProgramIndex(base, environment.packages);
  }

  /** Returns the new text of `path`. An unchanged file is the object of `base`, which retains its parsed form. */
  readFile(path: string): TextFile | undefined {
    return getOrCompute(this.files, path, () => {
      const [oldFile, text] = [this.base.get(path), this.readText(path)];
      return text === undefined ? undefined : oldFile?.text === text ? oldFile : { text };
    });
  }

  diffLibrary(path: string): LibraryDiff | undefined {
    const { base, index } = this;
    const oldFile = base.get(path);
    if (!oldFile || oldFile.text.length > MAX_ANALYZED_LENGTH || isPart(oldFile)) return undefined;
    const [oldPaths, paths] = [index.getLibraryFiles(path), this.listPaths(path)];
    // The compiler crashes if a library that it rebuilds alone has lost a part.
    if (this.readFile(path) && oldPaths.some((file) => !paths.includes(file))) return undefined;
    const oldFiles = oldPaths.flatMap((file) => base.get(file) ?? []);
    const readOld = (file: string): TextFile | undefined => base.get(file) ?? this.readFile(file);
    return diffLibrary(
      { path, files: oldFiles, resolveSource: this.createResolver(readOld) },
      {
        path,
        files: this.listFiles(path),
        resolveSource: this.createResolver((file) => this.readFile(file)),
      },
    );
  }

  /** Whether the new version still has a directive for one of `deletedPaths`, or for a file that was deleted earlier. */
  hasDanglingDirective(changedPaths: string[], deletedPaths: string[]): boolean {
    const { base, index } = this;
    const refersToDeleted = (path: string): boolean =>
      getUriDirectives(this.readFile(path) ?? "").some(({ uri }) =>
        deletedPaths.some((deleted) => index.isUriTarget(uri, path, deleted)),
      );
    const newPaths = findTransitive(changedPaths, (path) =>
      this.listTargets(path).filter((target) => !base.has(target)),
    );
    return (
      newPaths.some((path) => !this.readFile(path)) ||
      (deletedPaths.length > 0 &&
        [...index.findImporters(...deletedPaths), ...newPaths].some(refersToDeleted))
    );
  }

  /** `editedLibraries` are those whose importers a wide rebuild would compile. */
  createGraph(editedLibraries: string[]): LibraryGraph {
    const { base, index } = this;
    const [files, importers] = [new Map<string, TextFile[]>(), new Map<string, string[]>()];
    const getFiles = (library: string): TextFile[] =>
      getOrCompute(files, library, () => this.listFiles(library));
    const listImporters = (...libraries: string[]): string[] => [
      ...new Set(index.findImporters(...libraries).map((path) => index.getLibraryFiles(path)[0])),
    ];
    const getCost = (libraries: Iterable<string>): number =>
      Iterator.from(libraries)
        .flatMap((library) => index.getLibraryFiles(library))
        .reduce((sum, path) => sum + LIBRARY_COST + (base.get(path)?.text.length ?? 0), 0);
    let maxCost: number | undefined;
    return {
      getFiles,
      listImporters: (library) => getOrCompute(importers, library, () => listImporters(library)),
      isTooCostly: (libraries) => {
        const cost = getCost(libraries);
        return (
          cost > NEGLIGIBLE_COST &&
          cost > (maxCost ??= MAX_NARROW_SHARE * getCost(listImporters(...editedLibraries)))
        );
      },
    };
  }

  /** Returns the files that `entry` imports in the new version, transitively. The compiler retains others too. */
  listReachablePaths(entry: string): string[] {
    return [entry, ...findTransitive([entry], (path) => this.listTargets(path))];
  }

  private listTargets(path: string): string[] {
    return getUriDirectives(this.readFile(path) ?? "").flatMap(({ kind, uri }) =>
      kind === "partOf" ? [] : (this.environment.packages.resolveUri(uri, path) ?? []),
    );
  }

  private listPaths(library: string): string[] {
    const file = this.readFile(library);
    return file ? [library, ...resolveParts(library, file, this.environment.packages)] : [];
  }

  private listFiles(library: string): TextFile[] {
    return this.listPaths(library).flatMap((path) => this.readFile(path) ?? []);
  }

  private createResolver(readFile: (path: string) => TextFile | undefined): ResolveSource {
    const { sdk, packages } = this.environment;
    return (uri, fromPath) => {
      const path = resolveSdkUri(sdk.root, uri) ?? packages.resolveUri(uri, fromPath);
      const file = path === undefined ? undefined : readFile(path);
      return path === undefined || !file ? undefined : { path, file };
    };
  }
}
