import { listClosures } from "../analysis/code-region.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import type { Edit } from "../compiler/sources.ts";
import { getOutline } from "../syntax/outline.ts";

/**
 * Without `patchFunctionOffsets`, the VM crashes in a closure of a reloaded function that starts at the first byte
 * of its file. Such a file has no import, so only an edit of that file reloads it.
 */
export function findUnpatchedFunctions(edits: Edit[]): Problem[] {
  return edits.flatMap(({ path, before }) => {
    const outline = getOutline(before);
    const [declaration] = outline.declarations;
    const isAtFirstByte = declaration?.body && outline.tokens.getOffset(declaration.span.from) === 0;
    if (!isAtFirstByte || listClosures({ outline, declaration }).length === 0) return [];
    const message =
      `${declaration.name} has a closure and starts at the first byte of its file, so a reload could crash this VM. ` +
      "Insert a blank line above it, and restart.";
    return { path, line: 1, column: 1, message };
  });
}
