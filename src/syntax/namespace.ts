import { join } from "node:path";
import { getFileSignature, type DirectiveSignature, type ExportedName } from "./file-signature.ts";
import { getOrCompute } from "./memoize.ts";
import type { TextFile } from "./text-cache.ts";

export interface ResolvedFile {
  path: string;
  file: TextFile;
}

/** Resolves `uri` relative to `fromPath` and reads the file. A `dart:` URI resolves to the SDK's source. */
export type ResolveSource = (uri: string, fromPath: string) => ResolvedFile | undefined;

/** Returns the path of a `dart:` library, or undefined for any other `uri`. */
export function resolveSdkUri(sdkRoot: string, uri: string): string | undefined {
  const [, directory, name = ""] = /^dart:(_?(\w+))$/.exec(uri) ?? [];
  return directory && join(sdkRoot, "lib", name === "internal" ? name : directory, `${name}.dart`);
}

/** The declarations that a directive makes visible, each with the path of its file. */
export type Namespace = (ExportedName & { path: string })[];

type Combinators = DirectiveSignature["combinators"];

/** Keyed by path. The SDK's sources are large and immutable. */
const sdkNamespaces = new Map<string, Namespace | undefined>();

/** Includes every branch of a conditional directive. Returns undefined if a file cannot be read or parsed. */
export function getNamespace(
  { uris, combinators }: Pick<DirectiveSignature, "uris" | "combinators">,
  fromPath: string,
  resolve: ResolveSource,
): Namespace | undefined {
  const namespaces = uris.map((uri) => {
    const root = resolve(uri, fromPath);
    if (!root || !uri.startsWith("dart:")) return root && collectNamespace(root, resolve);
    return getOrCompute(sdkNamespaces, root.path, () => collectNamespace(root, resolve));
  });
  if (namespaces.includes(undefined)) return undefined;
  return namespaces.flatMap((namespace = []) => namespace.filter(({ name }) => isVisible(name, combinators)));
}

function collectNamespace(root: ResolvedFile, resolve: ResolveSource): Namespace | undefined {
  const namespace: Namespace = [];
  const files = new Map([[root.path, { ...root, filters: [] as Combinators }]]);
  for (const { path, file, filters } of files.values()) {
    const signature = getFileSignature(file);
    if (!signature) return undefined;
    for (const entry of signature.exportedNames)
      if (isVisible(entry.name, filters)) namespace.push({ ...entry, path });
    for (const { kind, uris, combinators } of signature.directives) {
      // In a cycle of exports the same clauses recur, so this list is finite.
      const allFilters = [...new Set([...filters, ...combinators])];
      for (const uri of kind === "export" || kind === "part" ? uris : []) {
        const target = resolve(uri, path);
        if (!target) return undefined;
        const key = [target.path, ...allFilters.map((filter) => JSON.stringify(filter)).sort()].join();
        files.set(key, { ...target, filters: allFilters });
      }
    }
  }
  return namespace;
}

function isVisible(name: string, combinators: Combinators): boolean {
  return combinators.every(({ isShow, names }) => names.includes(name) === isShow);
}
