import { isType } from "../syntax/declaration.ts";
import { getOutline } from "../syntax/outline.ts";
import { getSupertypeNames } from "../syntax/parse-type.ts";
import type { ProgramIndex } from "../syntax/program-index.ts";
import { TextCache } from "../syntax/text-cache.ts";
import { hasAnnotation } from "./code-region.ts";

interface DeclaredType {
  path: string;
  supertypes: string[];
  /** The names of the members without `@override`. */
  introducedMembers: Set<string>;
}

const declaredTypes = new TextCache((file) => {
  const outline = getOutline(file);
  return outline.declarations.filter(isType).map((type) => {
    const members = type.members.filter(
      (declaration) => !hasAnnotation({ outline, declaration }, "override"),
    );
    const introducedMembers = new Set(members.map(({ name }) => name));
    return { name: type.name, supertypes: getSupertypeNames(outline.tokens, type), introducedMembers };
  });
});

/**
 * Returns the type `typeName` in the file `typePath` and its transitive supertypes, matched by name.
 * Returns an empty array if a supertype is not in `index`, which excludes the SDK.
 */
export function findSupertypes(index: ProgramIndex, typePath: string, typeName: string): DeclaredType[] {
  const types = new Map<string, DeclaredType>();
  const addTypes = (name: string, paths: readonly string[]): boolean => {
    const matches = paths
      .flatMap((path) => declaredTypes.get(index.files.get(path) ?? "").map((type) => ({ ...type, path })))
      .filter((type) => type.name === name);
    for (const type of matches) types.set(`${type.path} ${name}`, type);
    return matches.length > 0;
  };
  addTypes(typeName, [typePath]);
  for (const { path, supertypes } of types.values()) {
    for (const name of supertypes) {
      const paths = name.startsWith("_")
        ? index.getLibraryFiles(path)
        : index.findFilesByType("publicTypes", name);
      if (!addTypes(name, paths)) return [];
    }
  }
  return [...types.values()];
}
