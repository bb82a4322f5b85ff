import { getDirectiveOutline } from "../../syntax/outline.ts";
import type { TextFile } from "../../syntax/text-cache.ts";
import type { SourceChanges } from "../sources.ts";
import type { ProgramVersion } from "../versions.ts";

/**
 * Returns the `knownFiles` that `base` lacks and that `changes` may import again.
 *
 * The compiler retains a package's library after its last import is removed, but omits it from full kernels.
 * When it is imported again, the delta contains it only if it is invalidated.
 */
export function findUnreferencedFiles(
  base: ProgramVersion,
  changes: SourceChanges,
  knownFiles: Set<string>,
): string[] {
  const hasNewUri = ([path, text = ""]: [string, string | undefined]): boolean => {
    const oldTargets = new Set(listTargets(base.sources.get(path) ?? { text: "" }));
    return listTargets({ text }).some((target) => !oldTargets.has(target));
  };
  const canImportAgain = base.errors.length > 0 || changes.entries().some(hasNewUri);
  return canImportAgain ? [...knownFiles].filter((path) => !base.sources.has(path)) : [];
}

/** Returns the URI of each directive, or the whole text of a conditional one, of which only one URI is loaded. */
function listTargets(file: TextFile): string[] {
  const { directives, tokens } = getDirectiveOutline(file);
  return directives.flatMap(({ uris, span }) => (uris.length > 1 ? tokens.normalizeSpan(span) : uris));
}
