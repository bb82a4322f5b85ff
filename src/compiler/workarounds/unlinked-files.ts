import type { PendingVersion } from "../versions.ts";

/**
 * Returns the files whose canonical names are inconsistent once `rejected` is rolled back. Until they are rebuilt,
 * the compiler crashes when it writes them: it has lost each name that a narrow rebuild removed, and has bound some
 * members of extensions and extension types twice.
 */
export function findUnlinkedFiles({ guessedPaths, invalidatedPaths, delta }: PendingVersion): string[] {
  const isUnlinked = (path: string, text: string): boolean =>
    /\bextension\s+type\b/.test(text) ||
    (invalidatedPaths.has(path) && (guessedPaths.size > 0 || /\bextension\b/.test(text)));
  return [
    ...guessedPaths,
    ...[...delta.sources].flatMap(([path, { text }]) => (isUnlinked(path, text) ? path : [])),
  ];
}
