import { isDeepStrictEqual } from "node:util";
import { getAllDeclarations, type Outline } from "./declaration.ts";
import { diffExports, diffImports, type DirectiveVersion } from "./directive-changes.ts";
import { getFileSignature, MAX_ANALYZED_LENGTH, type FileSignature } from "./file-signature.ts";
import type { ResolveSource } from "./namespace.ts";
import { getOutline } from "./outline.ts";
import type { ChangeKey, Rule } from "./signature-rules.ts";
import type { TextFile } from "./text-cache.ts";

/** One version of a library. */
export interface LibraryVersion {
  path: string;
  /** The library's file, followed by its parts. Empty if it is deleted. */
  files: TextFile[];
  resolveSource: ResolveSource;
}

export interface LibraryDiff {
  /** The rules that only one version has. */
  changedRules: Rule[];
  /** The keys that changed imports send to the library's own rules. */
  importKeys: ChangeKey[];
  /** The keys that changed exports send to its importers. */
  exportKeys: ChangeKey[];
  /** Whether the libraries that export it must be rebuilt. */
  changesExports: boolean;
}

/** Whether only comments, whitespace and `{…}` bodies differ. The compiler then rebuilds no importer by itself. */
export function isBodyEdit(before: TextFile, after: TextFile): boolean {
  if (Math.max(before.text.length, after.text.length) > MAX_ANALYZED_LENGTH) return false;
  const [oldOutline, outline] = [getOutline(before), getOutline(after)];
  return (
    oldOutline.isComplete &&
    outline.isComplete &&
    oldOutline.languageVersion === outline.languageVersion &&
    stripBodies(oldOutline) === stripBodies(outline)
  );
}

/** Returns undefined if the edit may affect any importer. It assumes that both versions compile. */
export function diffLibrary(before: LibraryVersion, after: LibraryVersion): LibraryDiff | undefined {
  const [oldFiles, files] = [before.files.map(getFileSignature), after.files.map(getFileSignature)];
  if (!isAnalyzable(oldFiles) || !isAnalyzable(files) || !canReuseNames(oldFiles, files)) return undefined;
  const getDirectives = (version: LibraryVersion, [library]: FileSignature[]): DirectiveVersion => ({
    ...version,
    directives: library?.directives ?? [],
  });
  const [oldDirectives, directives] = [getDirectives(before, oldFiles), getDirectives(after, files)];
  const exportKeys = diffExports(oldDirectives, directives);
  if (!exportKeys) return undefined;
  const [oldRules, rules] = [oldFiles.flatMap((file) => file.rules), files.flatMap((file) => file.rules)];
  const inputs = new Set(rules.flatMap((rule) => rule.inputs));
  const importKeys = inputs.size > 0 ? (diffImports(oldDirectives, directives, inputs) ?? [...inputs]) : [];
  const listExports = (signatures: FileSignature[]): Set<string> =>
    new Set(signatures.flatMap(({ exportedNames }) => exportedNames.map(({ fingerprint }) => fingerprint)));
  return {
    changedRules: diffRules(oldRules, rules),
    importKeys,
    exportKeys,
    changesExports: exportKeys.length > 0 || !isDeepStrictEqual(listExports(oldFiles), listExports(files)),
  };
}

function isAnalyzable(files: (FileSignature | undefined)[]): files is FileSignature[] {
  return !files.includes(undefined);
}

/** The compiler matches each declaration with the previous one of its name, and crashes if that is of another kind. */
function canReuseNames(oldFiles: FileSignature[], files: FileSignature[]): boolean {
  const oldKinds = new Map(oldFiles.flatMap(({ typeKinds }) => [...typeKinds]));
  const names = files.flatMap(({ exportedNames }) => [...new Set(exportedNames.map(({ name }) => name))]);
  return (
    new Set(names).size === names.length &&
    files.every(
      ({ hasDuplicateName, typeKinds, languageVersion }) =>
        !hasDuplicateName &&
        languageVersion === oldFiles[0]?.languageVersion &&
        typeKinds.entries().every(([name, kind]) => (oldKinds.get(name) ?? kind) === kind),
    )
  );
}

function diffRules(oldRules: Rule[], rules: Rule[]): Rule[] {
  const listFingerprints = (all: Rule[]): Set<string | undefined> =>
    new Set(all.map((rule) => rule.fingerprint));
  const common = listFingerprints(oldRules).intersection(listFingerprints(rules)).add(undefined);
  const formatOrders = (all: Rule[]): Map<string | undefined, string> => {
    const members = all.filter(({ owner, fingerprint }) => owner !== undefined && common.has(fingerprint));
    const groups = Map.groupBy(members, ({ owner }) => owner);
    return new Map(groups.entries().map(([owner, group]) => [owner, [...listFingerprints(group)].join()]));
  };
  // Constants, enum indexes and forwarders follow the order of a type's members.
  const [oldOrders, orders] = [formatOrders(oldRules), formatOrders(rules)];
  return [...oldRules, ...rules].filter(
    ({ owner, fingerprint }) => !common.has(fingerprint) || oldOrders.get(owner) !== orders.get(owner),
  );
}

/** The compiler compares `async` and `=>` bodies when it decides on importers. */
function stripBodies(outline: Outline): string {
  const { tokens } = outline;
  const segments: string[] = [];
  let from = 0;
  for (const { body } of getAllDeclarations(outline)) {
    if (!body || tokens.getText(body.to - 1) !== "}") continue;
    segments.push(tokens.slice({ from, to: tokens.getMatchingIndex(body.to - 1) }).join(" "));
    from = body.to;
  }
  return [...segments, tokens.slice({ from, to: tokens.length }).join(" ")].join(" {} ");
}
