import { basename } from "node:path";
import { unescape } from "node:querystring";
import { canHaveDirective, getUriDirectives, isPart } from "./directives.ts";
import { getOrCompute } from "./memoize.ts";
import type { TextFile } from "./text-cache.ts";
import { typeHeaders } from "./type-headers.ts";

/** The immutable files of one program version, keyed by path. */
export type TextFiles = ReadonlyMap<string, TextFile>;

export interface ImportResolver {
  /** Equal for two resolvers only if they resolve every URI equally. */
  readonly fingerprint: string;
  resolveUri(uri: string, fromPath: string): string | undefined;
}

/** The path of a library, followed by the paths of its parts. */
export type LibraryFiles = readonly [string, ...string[]];

const indexes = new WeakMap<TextFiles, Map<string, ProgramIndex>>();

/** Returns the one index of `files` under `resolver`. */
export function getProgramIndex(files: TextFiles, resolver: ImportResolver): ProgramIndex {
  const variants = getOrCompute(indexes, files, () => new Map<string, ProgramIndex>());
  return getOrCompute(variants, resolver.fingerprint, () => new ProgramIndex(files, resolver));
}

/** The relations between the files of one program version. Each table is built on its first use. */
export class ProgramIndex {
  readonly files: TextFiles;
  private readonly resolver: ImportResolver;
  private readonly libraries = new Map<string, LibraryFiles>();
  private readonly directives = new Map<string, { path: string; text: string; uri: string }[]>();
  private readonly referrers = new Map<string, string[]>();
  private readonly typeTables = new Map<string, Map<string, string[]>>();
  private importGraph: Map<string, string[]> | undefined;
  private fileNames: { path: string; name: string }[] | undefined;

  constructor(files: TextFiles, resolver: ImportResolver) {
    this.files = files;
    this.resolver = resolver;
  }

  /** Returns the files of the library that contains `path`. A part without exactly one owner is returned alone. */
  getLibraryFiles(path: string): LibraryFiles {
    const file = this.files.get(path);
    if (!canHaveDirective(file, "part")) return [path];
    const [library, ...otherOwners] = isPart(file) ? this.findReferrers("part", path) : [path];
    if (library === undefined || otherOwners.length > 0) return [path];
    return getOrCompute(this.libraries, library, (): LibraryFiles => {
      return [library, ...resolveParts(library, this.files.get(library) ?? "", this.resolver)];
    });
  }

  /** Returns the other libraries that export one of `paths`, transitively. */
  findExporters(paths: string[]): string[] {
    return findTransitive(paths, (path) => this.findReferrers("export", path));
  }

  /**
   * Returns `paths` and the files that import or export one, transitively, with their parts. Directives are matched
   * by file name, which is much faster than resolving them, so the result can have false positives.
   */
  findImporters(...paths: string[]): string[] {
    const graph = (this.importGraph ??= this.buildImportGraph());
    const roots = paths.map((path) => basename(path));
    const names = new Set([...roots, ...findTransitive(roots, (imported) => graph.get(imported) ?? [])]);
    this.fileNames ??= Array.from(this.files.keys(), (file) => ({ path: file, name: basename(file) }));
    return this.fileNames.filter((file) => names.has(file.name)).map((file) => file.path);
  }

  /** Returns the files that declare a public class, enum or mixin called `name`, or that apply it as a mixin. */
  findFilesByType(relation: "publicTypes" | "mixins", name: string): string[] {
    const table = getOrCompute(this.typeTables, relation, () => {
      const paths = new Map<string, string[]>();
      for (const [path, file] of this.files)
        for (const type of typeHeaders.get(file)[relation]) getOrCompute(paths, type, () => []).push(path);
      return paths;
    });
    return table.get(name) ?? [];
  }

  /** Whether `uri`, in the file `fromPath`, resolves to `targetPath`. */
  isUriTarget(uri: string, fromPath: string, targetPath: string): boolean {
    // Resolution is slow and a file can have thousands of URIs, so compare file names unless `uri` has escapes.
    if (!/[^\w./:]/.test(uri) && !targetPath.endsWith(uri.slice(uri.lastIndexOf("/") + 1))) return false;
    return this.resolver.resolveUri(uri, fromPath) === targetPath;
  }

  /** Returns the files with a `kind` directive that resolves to `targetPath`. */
  private findReferrers(kind: "export" | "part", targetPath: string): string[] {
    return getOrCompute(this.referrers, `${kind} ${targetPath}`, () => {
      const name = basename(targetPath);
      const referrers = getOrCompute(this.directives, kind, () => this.listDirectives(kind))
        .filter(({ uri, path }) => this.isUriTarget(uri, path, targetPath))
        // Only a file name with special characters is expected to be escaped in a URI.
        .filter(({ text }) => !/^[\w.]+$/.test(name) || text.includes(name));
      return [...new Set(referrers.map(({ path }) => path))];
    });
  }

  private listDirectives(kind: "export" | "part"): { path: string; text: string; uri: string }[] {
    return [...this.files]
      .filter(([, file]) => canHaveDirective(file, kind))
      .flatMap(([path, file]) => getUris(file, kind).map((uri) => ({ path, text: file.text, uri })));
  }

  /** Maps each file name to the names of the files that refer to it, and of its parts. */
  private buildImportGraph(): Map<string, string[]> {
    const graph = new Map<string, string[]>();
    for (const [path, file] of this.files) {
      const name = basename(path);
      for (const { kind, uri } of getUriDirectives(file)) {
        const targetName = unescape(basename(uri));
        getOrCompute(graph, targetName, () => []).push(name);
        if (kind === "part") getOrCompute(graph, name, () => []).push(targetName);
      }
    }
    return graph;
  }
}

/** Returns the paths of the parts that `source`, the library at `path`, declares. */
export function resolveParts(path: string, source: string | TextFile, resolver: ImportResolver): string[] {
  return getUris(source, "part").map((uri) => resolver.resolveUri(uri, path) ?? uri);
}

/** Returns the nodes that are reachable from `roots`, excluding `roots`. */
export function findTransitive(roots: string[], getSuccessors: (node: string) => string[]): string[] {
  const visited = new Set(roots);
  for (const node of visited) for (const successor of getSuccessors(node)) visited.add(successor);
  return [...visited].slice(new Set(roots).size);
}

function getUris(source: string | TextFile, kind: "export" | "part"): string[] {
  return getUriDirectives(source).flatMap((directive) => (directive.kind === kind ? directive.uri : []));
}
