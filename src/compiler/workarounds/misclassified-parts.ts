import { isPart } from "../../syntax/directives.ts";
import { resolveParts, type ImportResolver } from "../../syntax/program-index.ts";
import type { Problem } from "../diagnostics.ts";
import type { ReadText } from "../sources.ts";

/**
 * Returns the parts that the compiler rejects although they have a `part of` directive. Once it has read a file
 * as a library, even an empty or missing one, each `reject` restores that library until the file is invalidated.
 */
export function findMisclassifiedParts(
  errors: Problem[],
  readText: ReadText,
  resolver: ImportResolver,
): string[] {
  return errors
    .filter(({ message }) => message.includes("no 'part of'"))
    .flatMap(({ path }) => (path ? resolveParts(path, readText(path) ?? "", resolver) : []))
    .filter((part) => isPart(readText(part) ?? ""));
}
