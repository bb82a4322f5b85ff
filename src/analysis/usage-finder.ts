import type { Edit, SourceFile, Sources } from "../compiler/sources.ts";
import { Packages } from "../sdk/packages.ts";
import { hasModifier } from "../syntax/declaration.ts";
import { getUriDirectives } from "../syntax/directives.ts";
import { getOutline } from "../syntax/outline.ts";
import { getProgramIndex, type ProgramIndex } from "../syntax/program-index.ts";
import { findReferences, type Reference, type SymbolName } from "../syntax/references.ts";
import { TextCache } from "../syntax/text-cache.ts";
import { getRegionKey, isMain, isStaticVariable, listRegions, type CodeRegion } from "./code-region.ts";
import { findSupertypes } from "./supertypes.ts";

/** Limits the text of other files that one reload searches, since the report waits for the search. */
const MAX_SEARCHED_CHARACTERS = 1_000_000;
const NO_USAGES: Usage[] = [];

/** A declaration in the loaded version of its file. */
export interface LocatedRegion {
  path: string;
  uri: string;
  region: CodeRegion;
}

export type Usage = LocatedRegion & Reference;

export function getRegionId({ path, region }: LocatedRegion): string {
  return `${path} ${getRegionKey(region)}`;
}

/** The tokens of `main` and of static initializers. A search can skip a file by them without its outline. */
const runOnceTokens = new TextCache((file) => {
  const regions = listRegions(getOutline(file)).filter(
    (region) => isMain(region) || (isStaticVariable(region) && !hasModifier(region.declaration, "const")),
  );
  return new Set(regions.flatMap(({ outline, declaration }) => outline.tokens.slice(declaration.span)));
});

/** Finds the references to a name in the loaded version of a program. */
export class UsageFinder {
  /** The limits that searches have reached since the last reload, each as a clause. */
  readonly limits = new Set<string>();
  private sources: Sources = new Map();
  private searchedCharacters = 0;
  private packages: Packages | undefined;
  private currentIndex: ProgramIndex | undefined;
  /** The index of any version with the current directives. Its import graph is valid, and costly to rebuild. */
  private importerIndex: ProgramIndex | undefined;
  /** Keyed by name and origin. The next edit is usually to the same code, so results last one more reload. */
  private results = new Map<string, WeakMap<SourceFile, Usage[]>>();
  private previousResults = this.results;
  private readonly entry: string;

  constructor(entry: string) {
    this.entry = entry;
  }

  /** Call this after each reload, with the loaded `sources`. */
  setSources(sources: Sources, edits: Edit[]): void {
    this.sources = sources;
    this.currentIndex = undefined;
    this.searchedCharacters = 0;
    this.limits.clear();
    if (edits.some(({ before, after }) => formatDirectives(before) !== formatDirectives(after))) {
      this.packages = this.importerIndex = undefined;
      this.results.clear();
    }
    this.previousResults = this.results;
    this.results = new Map();
  }

  /**
   * Yields the usages of `name`, which the file `origin` declares, starting with those in `origin`.
   * A final undefined means that the search reached `MAX_SEARCHED_CHARACTERS`.
   */
  *findUsages(name: SymbolName, origin: string, isRunOnceOnly = false): Generator<Usage | undefined> {
    yield* this.searchFile(origin, name, origin);
    const key = [name.owner, name.identifier, name.isMember, origin].join();
    const results =
      this.results.get(key) ?? this.previousResults.get(key) ?? new WeakMap<SourceFile, Usage[]>();
    this.results.set(key, results);
    for (const path of this.listCandidateFiles(name, origin)) {
      const source = this.sources.get(path);
      if (path === origin || !source) continue;
      let usages = results.get(source) ?? (containsName(source.text, name) ? undefined : NO_USAGES);
      if (!usages) {
        if (isRunOnceOnly && runOnceTokens.peekEntry(source)?.has(name.identifier) === false) continue;
        if ((this.searchedCharacters += source.text.length) > MAX_SEARCHED_CHARACTERS) {
          this.limits.add("the search for callers stopped after 1 MB of text");
          yield undefined;
          return;
        }
        if (isRunOnceOnly && !runOnceTokens.get(source).has(name.identifier)) continue;
        usages = this.searchFile(path, name, origin);
      }
      results.set(source, usages);
      if (usages.length > 0) yield* usages;
    }
  }

  /** Returns the usages in `main` and in static initializers, and possibly others. */
  findRunOnceUsages(name: SymbolName, origin: string): Usage[] {
    return [...this.findUsages(name, origin, true)].flatMap((usage) => usage ?? []);
  }

  /** Returns the files whose types introduce the member that `region` overrides, or none if an SDK type may. */
  findIntroducingFiles({ path, region: { owner, declaration } }: LocatedRegion): string[] {
    const types = owner ? findSupertypes(this.index, path, owner.name) : [];
    const introducers = types.filter(({ introducedMembers }) => introducedMembers.has(declaration.name));
    return [...new Set(introducers.map((type) => type.path))];
  }

  /** Returns `paths` and the files that import one, transitively. */
  findImporters(...paths: string[]): string[] {
    return (this.importerIndex ??= this.index).findImporters(...paths);
  }

  /** Whether more than `maxCount` files contain `name`. It parses none of them. */
  isWidelyUsed(name: SymbolName, origin: string, maxCount: number): boolean {
    const users = Iterator.from(this.listCandidateFiles({ ...name, isMember: true }, origin)).filter((path) =>
      containsName(this.sources.get(path)?.text ?? "", name),
    );
    return !users.drop(maxCount).next().done;
  }

  private get index(): ProgramIndex {
    this.packages ??= Packages.loadNearest(this.entry);
    return (this.currentIndex ??= getProgramIndex(this.sources, this.packages));
  }

  private listCandidateFiles({ identifier, owner, isMember }: SymbolName, origin: string): Iterable<string> {
    if (identifier.startsWith("_") || owner?.startsWith("_")) return this.index.getLibraryFiles(origin);
    // A file can receive an instance of a class that it imports only transitively.
    return isMember ? this.findImporters(origin) : this.sources.keys();
  }

  private searchFile(path: string, name: SymbolName, origin: string): Usage[] {
    const source = this.sources.get(path);
    if (!source) return [];
    const { index } = this;
    const outline = getOutline(source);
    const [library] = index.getLibraryFiles(path);
    const imports = getUriDirectives(this.sources.get(library) ?? "").filter(({ kind }) => kind === "import");
    const prefixes = imports.flatMap(({ prefix }) => prefix ?? []);
    const usages = listRegions(outline).flatMap((region) =>
      findReferences(region, name, prefixes).map((reference) => ({
        path,
        uri: source.uri,
        region,
        ...reference,
      })),
    );
    if (usages.length === 0 || name.isMember) return usages;
    const originFiles = index.getLibraryFiles(origin);
    if (originFiles.includes(path)) return usages.filter(({ prefix }) => !prefix);
    // A declaration in this file shadows the imported name.
    if (outline.declarations.some((local) => local.name === (name.owner ?? name.identifier))) return [];
    const providers = [originFiles[0], ...index.findExporters([originFiles[0]])];
    const visible = imports.filter(({ uri }) =>
      providers.some((file) => index.isUriTarget(uri, library, file)),
    );
    return usages.filter((usage) => visible.some(({ prefix }) => prefix === usage.prefix));
  }
}

function containsName(text: string, { identifier, owner = identifier }: SymbolName): boolean {
  if (!text.includes(owner)) return false;
  for (let offset = text.indexOf(identifier); offset >= 0; offset = text.indexOf(identifier, offset + 1))
    if (!/\w/.test(text.charAt(offset - 1) + text.charAt(offset + identifier.length))) return true;
  return false;
}

function formatDirectives(text: string): string {
  const { directives, tokens } = getOutline(text);
  return directives.map(({ span }) => tokens.normalizeSpan(span)).join();
}
