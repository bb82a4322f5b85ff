import { hasModifier, hasPartDirective, isPrivate, isType } from "./declaration.ts";
import type { Declaration, Directive } from "./declaration.ts";
import { getOrCompute } from "./memoize.ts";
import { getOutline } from "./outline.ts";
import { ANY_CODE, createRules, isCalledImplicitly, type ChangeKey, type Rule } from "./signature-rules.ts";
import { TextCache, type TextFile } from "./text-cache.ts";
import type { Tokens } from "./tokens.ts";

/** A longer file is not parsed, since its outline would take more time and memory than its compile. */
export const MAX_ANALYZED_LENGTH = 1_000_000;

export interface DirectiveSignature extends Omit<Directive, "span"> {
  text: string;
  /** The `show` and `hide` clauses, in order. */
  combinators: { isShow: boolean; names: string[] }[];
}

/** A public top-level declaration. */
export interface ExportedName {
  name: string;
  /** Equal for two versions if the libraries that export it need no rebuild. */
  fingerprint: string;
  /** The keys by which code uses the members of an extension. */
  memberKeys: ChangeKey[];
}

/** What the planner needs of one file. It is much smaller than an outline. */
export interface FileSignature {
  languageVersion: string | undefined;
  directives: DirectiveSignature[];
  exportedNames: ExportedName[];
  /** By name, the kind of each type and extension. */
  typeKinds: Map<string, string>;
  hasDuplicateName: boolean;
  /** Every identifier in the file, bodies included. */
  identifiers: Set<string>;
  rules: Rule[];
}

const signatures = new TextCache((file): FileSignature | undefined => {
  const outline = file.text.length > MAX_ANALYZED_LENGTH ? undefined : getOutline(file);
  if (!outline?.isComplete) return undefined;
  const { tokens, declarations, languageVersion } = outline;
  const ownersByName = new Map<string, Set<Declaration>>();
  for (const owner of declarations)
    for (const { name } of owner.members)
      getOrCompute(ownersByName, name, () => new Set<Declaration>()).add(owner);
  const hasParts = hasPartDirective(outline);
  const isUniqueMember = (name: string): boolean => !hasParts && ownersByName.get(name)?.size === 1;
  const types = declarations.filter((type) => isType(type) || type.kind === "extension");
  return {
    languageVersion,
    directives: outline.directives.map((directive) => readDirective(tokens, directive)),
    exportedNames: declarations.filter((item) => !isPrivate(item)).map((item) => readExportedName(item)),
    typeKinds: new Map(types.map(({ name, kind }) => [name, kind])),
    hasDuplicateName: [declarations, ...declarations.map(({ members }) => members)].some(hasDuplicate),
    identifiers: new Set(tokens.texts.filter((_, index) => tokens.isWord(index))).add(ANY_CODE),
    rules: declarations.flatMap((declaration) => createRules(tokens, declaration, isUniqueMember)),
  };
});

/** Returns undefined if `file` is too long, or has syntax that the parser does not know. */
export function getFileSignature(file: TextFile): FileSignature | undefined {
  return signatures.get(file);
}

/** Whether `file` may have the identifier `name`. It parses only a file that has that text. */
export function canHaveIdentifier(file: TextFile, name: string): boolean {
  const signature = signatures.peekEntry(file);
  if (signature) return signature.identifiers.has(name);
  return file.text.includes(name) && getFileSignature(file)?.identifiers.has(name) !== false;
}

function readDirective(tokens: Tokens, { span, ...directive }: Directive): DirectiveSignature {
  const combinators: DirectiveSignature["combinators"] = [];
  for (let index = tokens.findToken(span, "show", "hide"); index < span.to; index += 2) {
    if (/^(show|hide)$/.test(tokens.getText(index)))
      combinators.push({ isShow: tokens.getText(index) === "show", names: [] });
    combinators.at(-1)?.names.push(tokens.getText(index + 1));
  }
  return { ...directive, text: tokens.normalizeSpan(span), combinators };
}

function readExportedName({ kind, name, modifiers, members, initializer }: Declaration): ExportedName {
  const usedMembers = kind === "extension" ? members.filter((member) => !isPrivate(member)) : [];
  return {
    name,
    // These determine whether a variable has a setter.
    fingerprint: [kind, name, kind === "variable" && [modifiers, initializer !== undefined]].flat(2).join(),
    memberKeys: usedMembers.map((member) => (isCalledImplicitly(member) ? ANY_CODE : member.name)),
  };
}

function hasDuplicate(declarations: Declaration[]): boolean {
  const names = declarations.flatMap((declaration) => {
    const { kind, name } = declaration;
    if (name === "" || kind === "operator") return [];
    if (kind === "setter") return [`${name}=`];
    return kind === "variable" && !hasModifier(declaration, "final") ? [name, `${name}=`] : [name];
  });
  return new Set(names).size < names.length;
}
