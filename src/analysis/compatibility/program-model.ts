import { readFileSync } from "node:fs";
import { parseKernel } from "../../compiler/kernel-file.ts";
import { getLibraryUri, ID_SEPARATOR } from "../../compiler/kernel/component.ts";
import { createNamedType, type NamedType } from "../../compiler/kernel/dart-type.ts";
import type { KernelClass, KernelDeclaration, KernelMember } from "../../compiler/kernel/declarations.ts";
import type { KernelLibraries, LibraryDeclarations } from "../../compiler/kernel/library.ts";
import type { Sources } from "../../compiler/sources.ts";
import { getOrCompute } from "../../syntax/memoize.ts";
import { getOutline } from "../../syntax/outline.ts";
import { findRegion, type CodeRegion } from "../code-region.ts";
import { substituteType } from "./subtyping.ts";

const OBJECT_ID = "dart:core::Object";
/** The SDK's libraries are parsed only for a question about one of its classes. */
const sdkCache = new Map<string, KernelLibraries | undefined>();

/** The resolved declarations of one version of a program. */
export class ProgramModel {
  readonly libraries: KernelLibraries;
  readonly sources: Sources;
  readonly platformKernel: string;

  constructor(libraries: KernelLibraries, sources: Sources, platformKernel: string) {
    this.libraries = libraries;
    this.sources = sources;
    this.platformKernel = platformKernel;
  }

  getClass(id: string): KernelClass | undefined {
    return this.getDeclarations(id)?.classes.get(id);
  }

  getMember(id: string): KernelMember | undefined {
    return this.getDeclarations(id)?.members.get(id);
  }

  /** Returns `type` and its transitive supertypes, except `Object`. */
  listSupertypes(type: NamedType): NamedType[] {
    const types = new Map([[type.id, type]]);
    for (const { id, typeArguments } of types.values())
      for (const supertype of this.getClass(id)?.supertypes ?? [])
        if (supertype.id !== OBJECT_ID)
          types.set(supertype.id, substituteType(supertype, typeArguments) as NamedType);
    return [...types.values()];
  }

  /** Returns `type` and its superclasses, except `Object`. */
  listSuperclasses(type: KernelClass): KernelClass[] {
    const { id = OBJECT_ID } = type.superclass ?? {};
    const superclass = id === OBJECT_ID ? undefined : this.getClass(id);
    return [type, ...(superclass ? this.listSuperclasses(superclass) : [])];
  }

  /** Returns the fields in an instance of `type`, by the name under which a reload keeps their values. */
  listFields(type: KernelClass): Map<string, KernelMember> {
    const fields = this.listSuperclasses(type).flatMap(({ members }) => members.filter(isInstanceField));
    return new Map(fields.map((field) => [getSelector(field), field]));
  }

  /** Finds the member of a superclass of `type` that has the name and kind of `member`. */
  findInheritedMember(type: KernelClass, member: KernelMember): KernelMember | undefined {
    return [...this.listSuperclasses(type).slice(1), this.getClass(OBJECT_ID)]
      .flatMap((superclass) => superclass?.members ?? [])
      .find(
        (other) =>
          !other.isStatic && other.kind === member.kind && getSelector(other) === getSelector(member),
      );
  }

  /** Returns the classes of each library that has `word` in its text. */
  listClassesNear(word: string): KernelClass[] {
    const hasWord = (path: string): boolean => this.sources.get(path)?.text.includes(word) ?? false;
    return [...this.libraries.values()].flatMap((library) =>
      library.listPaths().some(hasWord) ? [...library.declarations.classes.values()] : [],
    );
  }

  /** Returns the source of `declaration`, or undefined if the compiler generated it. */
  findSource({ path, offset, name }: KernelDeclaration): CodeRegion | undefined {
    const text = this.sources.get(path)?.text ?? "";
    const region = findRegion(getOutline(text), convertOffset(text, offset), false);
    const isMatch =
      region?.declaration.kind === "constructor" || name.endsWith(region?.declaration.name ?? "\0");
    return isMatch ? region : undefined;
  }

  private getDeclarations(id: string): LibraryDeclarations | undefined {
    const readSdk = (path: string): KernelLibraries | undefined => parseKernel(readFileSync(path)).libraries;
    const libraries = id.startsWith("dart:")
      ? getOrCompute(sdkCache, this.platformKernel, readSdk)
      : this.libraries;
    return libraries?.get(getLibraryUri(id))?.declarations;
  }
}

/** Converts a source offset of the compiler, which does not count a byte order mark, to an index into `text`. */
export function convertOffset(text: string, offset: number): number {
  return text.startsWith("\uFEFF") ? offset + 1 : offset;
}

export function isInstanceField({ kind, isStatic }: KernelMember): boolean {
  return kind === "field" && !isStatic;
}

/** A private name belongs to the library that spells it, which precedes the name in `id`. */
export function getSelector({ id, name }: KernelMember): string {
  return name.startsWith("_") ? id.split(ID_SEPARATOR).slice(-2).join(" ") : name;
}

/** Returns the type of `this` in `type`. */
export function getThisType({ id, typeParameterNames }: KernelClass): NamedType {
  const typeArguments = typeParameterNames.map((_, index) => ({
    kind: "parameter" as const,
    index,
    isNullable: false,
  }));
  return createNamedType(id, false, typeArguments);
}

/** Returns the name of `declaration` as it is written, after that of its class or extension. */
export function formatName(declaration: KernelClass | KernelMember): string {
  const name = declaration.name.replace(/\|(\w+#)?/, ".");
  // The class of a `with` clause is named `_Class&Superclass&Mixin`.
  const ownerName = "owner" in declaration ? declaration.owner?.name.replace(/.*&/, "") : undefined;
  return [ownerName, name].filter(Boolean).join(".");
}
