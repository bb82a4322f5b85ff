import { findTransitive, type ProgramIndex } from "../../syntax/program-index.ts";
import { typeHeaders } from "../../syntax/type-headers.ts";

/**
 * Returns the other files that contain a copy of a mixin from one of `paths`, transitively.
 *
 * After any edit to a file with an applied mixin, the compiler rebuilds every importer unless these files are
 * invalidated too. It checks this itself, so a file that is missing from the result only costs time.
 */
export function findMixinUsers(index: ProgramIndex, paths: string[]): string[] {
  return findTransitive(paths, (path) =>
    index
      .getLibraryFiles(path)
      .flatMap((file) => typeHeaders.get(index.files.get(file) ?? "").publicTypes)
      .flatMap((name) => index.findFilesByType("mixins", name)),
  );
}
