import { getLibraryUri } from "../../compiler/kernel/component.ts";
import type { KernelMember } from "../../compiler/kernel/declarations.ts";
import { hasModifier, type Declaration } from "../../syntax/declaration.ts";
import { skipAnnotations } from "../../syntax/grammar.ts";
import type { InstanceRef } from "../../vm/objects.ts";
import { getRegionName, type CodeRegion } from "../code-region.ts";
import type { InstanceSet } from "../compatibility/heap-inspector.ts";
import type { ProgramModel } from "../compatibility/program-model.ts";
import type { IsolateReader } from "../isolate-reader.ts";
import { findAssignment, listInitializingConstructors } from "./field-default.ts";
import { getHelperName, type SourcePatches } from "./source-patches.ts";

/** A value that must be moved to `target`. `instances` are the objects that have the field. */
export type StateMigration = { target: KernelMember } & (
  | { kind: "variable"; values: ReadonlyMap<IsolateReader, InstanceRef> }
  | { kind: "newField"; expression: string; instances: InstanceSet }
  | { kind: "renamedField"; oldName: string; instances: InstanceSet }
);

/** A top-level function of the interim program that performs one migration. It takes the value, or the list. */
export interface MigrationHelper {
  libraryUri: string;
  name: string;
}

/**
 * Patches the program that is loaded between the old and the new one, and that no user code runs in. The VM runs
 * the initializer of a new field at the first read of it in an existing object, and later loads keep the value.
 */
export function addStateShim(
  patches: SourcePatches,
  model: ProgramModel,
  migration: StateMigration,
): MigrationHelper {
  const { target } = migration;
  const region = model.findSource(target);
  // A mixin's field is copied to the library of each class that applies it.
  const library = model.libraries.values().find((other) => other.path === target.path);
  const helper = { libraryUri: library?.uri ?? getLibraryUri(target.id), name: getHelperName(target) };
  if (!region) return helper;
  const { path, name } = target;
  const { declaration } = region;
  if (migration.kind === "variable") {
    replaceModifier(patches, path, region, declaration, "final", declaration.hasType ? "" : "var");
    patches.addDeclaration(
      path,
      undefined,
      `void ${helper.name}(dynamic $value) { ${getRegionName(region)} = $value; }`,
    );
    return helper;
  }
  patches.addDeclaration(
    path,
    undefined,
    `void ${helper.name}(List objects) { for (dynamic object in objects) { try { object.${name}; } catch (_) {} } }`,
  );
  if (hasModifier(declaration, "final")) removeAssignments(patches, path, region);
  if (migration.kind === "renamedField") addRenameShim(patches, target, region, migration.oldName);
  else {
    patches.insertAfter(path, declaration.nameIndex, ` = ${migration.expression}`);
    patches.addDeclaration(
      path,
      region.owner,
      `static const ${helper.name}$default = ${migration.expression};`,
    );
  }
  return helper;
}

/** Gives a static variable an initializer that is not a literal, so that the VM checks its value at each read. */
export function addInitializerCheck(
  patches: SourcePatches,
  model: ProgramModel,
  variable: KernelMember,
): void {
  const { declaration } = model.findSource(variable) ?? {};
  if (!declaration) return;
  const { path } = variable;
  const name = `${getHelperName(variable)}$identity`;
  const { initializer, nameIndex } = declaration;
  patches.addDeclaration(path, undefined, `T ${name}<T>(T value) => value;`);
  if (initializer) {
    patches.insertBefore(path, initializer.from, `${name}(`);
    patches.insertAfter(path, initializer.to - 1, ")");
  } else patches.insertAfter(path, nameIndex, ` = ${name}(null)`);
}

/** Keeps the old field beside the new one, which becomes `late` and is initialized from it. */
function addRenameShim(
  patches: SourcePatches,
  target: KernelMember,
  region: CodeRegion,
  oldName: string,
): void {
  const { path } = target;
  const { declaration, owner, outline } = region;
  const { initializer, nameIndex, header } = declaration;
  const start = skipAnnotations(outline.tokens, header.from) + Number(hasModifier(declaration, "covariant"));
  if (!hasModifier(declaration, "late")) patches.insertBefore(path, start, "late ");
  else replaceModifier(patches, path, region, declaration, "final", declaration.hasType ? "" : "var");
  if (initializer) {
    // The original initializer never runs, but the field's type may be inferred from it.
    const name = `${getHelperName(target)}$first`;
    patches.addDeclaration(path, undefined, `T ${name}<T>(dynamic value, T Function() _) => value;`);
    patches.insertBefore(path, initializer.from, `${name}(this.${oldName}, () => `);
    patches.insertAfter(path, initializer.to - 1, ")");
  } else patches.insertAfter(path, nameIndex, ` = this.${oldName}`);
  patches.addDeclaration(path, owner, `late var ${oldName};`);
  for (const member of owner?.members ?? []) {
    if (member.kind === "constructor") replaceModifier(patches, path, region, member, "const", "");
    else if (member.name === oldName) patches.insertAfter(path, member.nameIndex, "$");
  }
}

/** A final field that has an initializer must not be assigned by a constructor too. */
function removeAssignments(
  patches: SourcePatches,
  path: string,
  { outline, owner, declaration }: CodeRegion,
): void {
  for (const constructor of owner ? listInitializingConstructors(outline.tokens, owner) : []) {
    const assignment = findAssignment(outline.tokens, constructor, declaration.name);
    if (assignment?.kind === "initializer") patches.replaceTokens(path, assignment.span, "assert(true)");
    else if (assignment) {
      // The named parameter `this._name` is passed as `name`.
      const { from, to } = assignment.span;
      const isNamed = outline.tokens.slice({ from: constructor.nameIndex, to: from }).includes("{");
      patches.replaceTokens(
        path,
        { from, to: to + 1 },
        isNamed ? declaration.name.replace(/^_/, "") : declaration.name,
      );
    }
  }
}

function replaceModifier(
  patches: SourcePatches,
  path: string,
  { outline: { tokens } }: CodeRegion,
  declaration: Declaration,
  modifier: string,
  text: string,
): void {
  if (!hasModifier(declaration, modifier)) return;
  const from = skipAnnotations(tokens, declaration.header.from) + declaration.modifiers.indexOf(modifier);
  patches.replaceTokens(path, { from, to: from + 1 }, text);
}
