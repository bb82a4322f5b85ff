import { getLibraryUri } from "../../compiler/kernel/component.ts";
import { formatType } from "../../compiler/kernel/dart-type.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { hasModifier, isType, type Declaration } from "../../syntax/declaration.ts";
import { getUriDirectives } from "../../syntax/directives.ts";
import { skipAnnotations } from "../../syntax/grammar.ts";
import { getOutline } from "../../syntax/outline.ts";
import { getRegionName, type CodeRegion } from "../code-region.ts";
import { HELPER_PREFIX } from "../compatibility/declaration-diff.ts";
import {
  convertOffset,
  getSelector,
  getThisType,
  type ProgramModel,
} from "../compatibility/program-model.ts";
import { formatSpan, getHelperName, type SourcePatches } from "./source-patches.ts";

/** A declaration as the user wrote it, in the last version that had it. */
export interface RemovedDeclaration<T> {
  declaration: T;
  /** That version. */
  model: ProgramModel;
}

/** A removed member that old code still calls. It stays in the VM, and calls the member that replaced it. */
export interface Forwarder extends RemovedDeclaration<KernelMember> {
  /** Undefined for an override that forwards to its superclass. */
  targetId: string | undefined;
}

export function addForwarder(patches: SourcePatches, next: ProgramModel, forwarder: Forwarder): void {
  const { declaration: member, model, targetId } = forwarder;
  const region = model.findSource(member);
  const target = targetId === undefined ? undefined : next.getMember(targetId);
  const targetRegion = target && next.findSource(target);
  if (!region || (targetId !== undefined && !targetRegion)) return;
  const { name } = region.declaration;
  // The name of an extension's member is only a part of a string in the kernel.
  const alias = target && !member.name.includes("|") ? patches.getPlaceholder(name) : name;
  const uri = getLibraryUri(member.id);
  if (target && getLibraryUri(target.id) === uri && targetRegion?.owner?.name === region.owner?.name) {
    for (const each of [target, ...listOverrides(next, target)]) addAlias(patches, next, each, alias);
    return;
  }
  const location = findLocation(patches, next, forwarder, region.owner);
  if (!location) return;
  let callee = targetRegion ? getRegionName(targetRegion) : `super.${name}`;
  if (target && getLibraryUri(target.id) !== uri) {
    callee = addBridge(patches, target, callee);
    patches.addImport(location.libraryPath, `import ${quoteUri(getLibraryUri(target.id))};`);
    if (!next.libraries.has(uri))
      patches.addImport(
        next.libraries.get(getLibraryUri(target.id))?.path ?? "",
        `import ${quoteUri(uri)} as ${HELPER_PREFIX}old;`,
      );
  }
  patches.addDeclaration(location.path, location.owner, formatForwarder(member, region, alias, callee));
}

/** Declares `alias` beside `target`. It has the current header, whose types and default values resolve there. */
function addAlias(patches: SourcePatches, next: ProgramModel, target: KernelMember, alias: string): void {
  const region = next.findSource(target);
  if (!region) return;
  const { owner, declaration } = region;
  const callee =
    owner && !hasModifier(declaration, "static") ? `this.${declaration.name}` : getRegionName(region);
  patches.addDeclaration(target.path, owner, formatForwarder(target, region, alias, callee));
}

/** A class that implements the owner of `member` inherits no forwarder, even if it was added later. */
function listOverrides(next: ProgramModel, member: KernelMember): KernelMember[] {
  const isSubclass = (type: KernelClass): boolean =>
    !type.isMixinApplication &&
    next.listSupertypes(getThisType(type)).some(({ id }) => id === member.owner?.id);
  return (member.isStatic ? [] : next.listClassesNear(member.name))
    .filter(isSubclass)
    .flatMap(({ members }) =>
      members.filter((other) => other.kind === member.kind && getSelector(other) === getSelector(member)),
    );
}

/** The annotation hides the forwarder from stack traces and from the debugger. */
function formatForwarder(member: KernelMember, region: CodeRegion, name: string, callee: string): string {
  const declarations = member.field
    ? formatAccessors(member, region, name, callee)
    : [formatFunction(member, region, name, callee)];
  return declarations.map((text) => `@pragma('vm:invisible') ${text}`).join(" ");
}

/** Keeps the text of a removed class, so that the methods of its remaining instances still link. */
export function addRetainedClass(
  patches: SourcePatches,
  next: ProgramModel,
  removed: RemovedDeclaration<KernelClass>,
  retainedNames: string[],
  entry: string,
): void {
  const { declaration, model } = removed;
  const { tokens, declarations } = getOutline(model.sources.get(declaration.path) ?? "");
  const source = declarations.find((other) => isType(other) && other.name === declaration.name);
  const location = source && findLocation(patches, next, removed, undefined);
  if (!location) return;
  const replaceName = (text: string): string =>
    retainedNames.includes(text) ? patches.getPlaceholder(text) : text;
  patches.addDeclaration(location.path, undefined, formatSpan(tokens, source.span, replaceName));
  const uri = getLibraryUri(declaration.id);
  if (!next.libraries.has(uri)) patches.addImport(entry, `import ${quoteUri(uri)} as ${HELPER_PREFIX}old;`);
}

/** Finds the file and the type that a removed declaration returns to, and restores the imports that it had. */
function findLocation(
  patches: SourcePatches,
  next: ProgramModel,
  { declaration, model }: RemovedDeclaration<KernelClass | KernelMember>,
  oldOwner: Declaration | undefined,
): { libraryPath: string; path: string; owner?: Declaration } | undefined {
  const uri = getLibraryUri(declaration.id);
  const libraryPath = model.libraries.get(uri)?.path ?? "";
  const isDropped = !next.libraries.has(uri);
  if (isDropped) patches.addEmptyLibrary(libraryPath, uri);
  const { directives, tokens } = getOutline(model.sources.get(libraryPath) ?? "");
  const currentUris = isDropped
    ? []
    : getUriDirectives(next.sources.get(libraryPath) ?? "").map((item) => item.uri);
  for (const {
    kind,
    uris: [importUri = ""],
    span,
  } of directives) {
    const resolvedUri = resolveImport(uri, importUri);
    const isAvailable = resolvedUri.startsWith("dart:") || next.libraries.has(resolvedUri);
    if (kind === "import" && isAvailable && !currentUris.includes(importUri))
      patches.addImport(libraryPath, formatSpan(tokens, span));
  }
  if (!oldOwner) return { libraryPath, path: libraryPath };
  for (const path of next.libraries.get(uri)?.listPaths() ?? []) {
    const { declarations } = getOutline(next.sources.get(path) ?? "");
    const owner = declarations.find(({ kind, name }) => kind === oldOwner.kind && name === oldOwner.name);
    if (owner) return { libraryPath, path, owner };
  }
  return undefined;
}

/** Gives `target` a public name that is unique in the program, and returns that. */
function addBridge(patches: SourcePatches, target: KernelMember, expression: string): string {
  const name = `${getHelperName(target)}$bridge`;
  const getter = target.kind === "setter" ? "" : `dynamic get ${name} => ${expression};`;
  const isSettable = target.kind === "setter" || target.field?.isFinal === false;
  const setter = isSettable ? `set ${name}(dynamic $value) => ${expression} = $value;` : "";
  patches.addDeclaration(target.path, undefined, getter + setter);
  return name;
}

function formatAccessors(
  field: KernelMember,
  { owner, declaration }: CodeRegion,
  name: string,
  callee: string,
): string[] {
  const modifier = owner && hasModifier(declaration, "static") ? "static " : "";
  const type = formatType(field.type, field.owner?.typeParameterNames);
  const getter = `${modifier}${type} get ${name} => ${callee};`;
  const isSettable = !field.field?.isFinal || (field.field.isLate && field.field.initializer === "none");
  return [getter, ...(isSettable ? [`${modifier}set ${name}(${type} $value) => ${callee} = $value;`] : [])];
}

/** Repeats the header of `member` under `name`. */
function formatFunction(
  member: KernelMember,
  { outline: { tokens }, declaration }: CodeRegion,
  name: string,
  callee: string,
): string {
  const { header, nameIndex, kind } = declaration;
  // The first parameter of an extension's member is `this`, which has no token.
  const parameterIndexes = member.parameterOffsets
    .map((offset) => tokens.offsets.indexOf(convertOffset(tokens.source, offset), nameIndex + 1))
    .filter((index) => index >= 0 && index < header.to);
  const replaceToken = (text: string, index: number): string => {
    if (parameterIndexes.includes(index)) return `$${index}`;
    return index === nameIndex && kind !== "operator" ? name : text === "external" ? "" : text;
  };
  const signature = formatSpan(
    tokens,
    { from: skipAnnotations(tokens, header.from), to: header.to },
    replaceToken,
  );
  const named = member.type.kind === "function" && kind !== "getter" ? member.type.named : [];
  const values = [
    ...parameterIndexes.map((index) => `$${index}`),
    ...named.map((item) => `${item.name}: ${item.name}`),
  ].join(", ");
  if (kind === "getter") return `${signature} => ${callee};`;
  if (kind === "setter") return `${signature} => ${callee} = ${values};`;
  if (kind === "operator")
    return `${signature} => super ${name === "[]" ? `[${values}]` : `${name} ${values}`};`;
  return `${signature} => ${callee}${formatTypeArguments({ tokens, nameIndex })}(${values});`;
}

function formatTypeArguments({
  tokens,
  nameIndex,
}: {
  tokens: CodeRegion["outline"]["tokens"];
  nameIndex: number;
}): string {
  if (tokens.getText(nameIndex + 1) !== "<") return "";
  const to = tokens.getMatchingIndex(nameIndex + 1);
  const names: string[] = [];
  for (let index = nameIndex + 1; index < to; index = tokens.findToken({ from: index + 1, to }, ","))
    names.push(tokens.getText(index + 1));
  return `<${names.join(", ")}>`;
}

/** `URL` resolves a relative reference only against a hierarchical base, which a `package:` URI is not. */
function resolveImport(libraryUri: string, uri: string): string {
  return new URL(uri, libraryUri.replace(/^package:/, "package:/")).href.replace(/^package:\//, "package:");
}

function quoteUri(uri: string): string {
  return JSON.stringify(uri).replaceAll("$", "\\$");
}
