import type { DirectiveSignature } from "./file-signature.ts";
import { getNamespace, type Namespace, type ResolveSource } from "./namespace.ts";
import { ANY_CODE, getTypeKeys, type ChangeKey } from "./signature-rules.ts";

/** The directives of one version of the library at `path`. */
export interface DirectiveVersion {
  path: string;
  directives: DirectiveSignature[];
  resolveSource: ResolveSource;
}

/** Returns the keys that changed exports send to the importers, or undefined if a library cannot be read. */
export function diffExports(before: DirectiveVersion, after: DirectiveVersion): ChangeKey[] | undefined {
  const [removed, added] = [listChanges("export", before, after), listChanges("export", after, before)];
  return diffNamespaces(before, removed, after, added)
    ?.flat()
    .flatMap(({ name, memberKeys }) => [
      ...getTypeKeys(name),
      ...memberKeys,
      ...(memberKeys.length > 0 ? ["deferred"] : []),
    ]);
}

/**
 * Returns those of `inputs` that changed imports send to their own library, or undefined if any may be among them.
 * Most name conflicts are compile errors in the library itself, so only those that compile are detected.
 */
export function diffImports(
  before: DirectiveVersion,
  after: DirectiveVersion,
  inputs: ReadonlySet<ChangeKey>,
): ChangeKey[] | undefined {
  const [removed, added] = [listChanges("import", before, after), listChanges("import", after, before)];
  const changes = [...removed, ...added];
  if (changes.some(({ uris }) => uris.includes("dart:core"))) return undefined;
  // The SDK's names shadow nothing but inherited members, and its sources take long to parse.
  const isOneSided = removed.length === 0 || added.length === 0;
  const isRelevant = ({ uris, prefix }: DirectiveSignature): boolean =>
    !isOneSided || prefix !== undefined || !uris.every(isSdkUri) || inputs.has(ANY_CODE);
  const namespaces = diffNamespaces(before, removed.filter(isRelevant), after, added.filter(isRelevant));
  if (!namespaces) return undefined;
  const [oldNames, newNames] = namespaces.map((namespace) => new Set(namespace.map(({ name }) => name)));
  const sdkUris = ["dart:core", ...after.directives.flatMap(({ uris }) => uris).filter(isSdkUri)];
  const shadowsSdkName = ({ name, path }: Namespace[number]): boolean =>
    getNamespace({ uris: sdkUris, combinators: [] }, after.path, after.resolveSource)?.some(
      (other) => other.name === name && other.path !== path,
    ) !== false;
  const keys = namespaces.flat().flatMap((entry) => {
    const { name, memberKeys } = entry;
    const isReplaced =
      inputs.has(`type ${name}`) && ((oldNames?.has(name) && newNames?.has(name)) || shadowsSdkName(entry));
    return [...(isReplaced ? getTypeKeys(name) : [name]), ...memberKeys];
  });
  return [...keys, ...changes.flatMap(({ prefix }) => prefix ?? [])].filter((key) => inputs.has(key));
}

/** Returns the directives of `version` that `other` lacks. */
function listChanges(
  kind: "import" | "export",
  version: DirectiveVersion,
  other: DirectiveVersion,
): DirectiveSignature[] {
  const otherTexts = new Set(other.directives.map(({ text }) => text));
  return version.directives.filter((directive) => directive.kind === kind && !otherTexts.has(directive.text));
}

/** Returns the declarations that only `removed` make visible, and those that only `added` do. */
function diffNamespaces(
  before: DirectiveVersion,
  removed: DirectiveSignature[],
  after: DirectiveVersion,
  added: DirectiveSignature[],
): [Namespace, Namespace] | undefined {
  const [oldEntries, newEntries] = [collectEntries(before, removed), collectEntries(after, added)];
  if (!oldEntries || !newEntries) return undefined;
  const subtract = (entries: typeof oldEntries, others: typeof oldEntries): Namespace =>
    [...entries].flatMap(([key, entry]) => (others.has(key) ? [] : entry));
  return [subtract(oldEntries, newEntries), subtract(newEntries, oldEntries)];
}

function collectEntries(
  { path, resolveSource }: DirectiveVersion,
  directives: DirectiveSignature[],
): Map<string, Namespace[number]> | undefined {
  const entries = new Map<string, Namespace[number]>();
  for (const directive of directives) {
    const namespace = getNamespace(directive, path, resolveSource);
    if (!namespace) return undefined;
    // Only the compiler knows which branch of a conditional directive applies.
    const condition = directive.uris.length > 1 ? directive.text : "";
    for (const entry of namespace)
      entries.set([directive.prefix, condition, entry.path, entry.name].join(), entry);
  }
  return entries;
}

function isSdkUri(uri: string): boolean {
  return uri.startsWith("dart:");
}
