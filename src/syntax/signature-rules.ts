import { hasConstConstructor, hasModifier, isPrivate, isType, type Declaration } from "./declaration.ts";
import { isAfterDot, skipAnnotations } from "./grammar.ts";
import { getSupertypeNames } from "./parse-type.ts";
import type { Span, Tokens } from "./tokens.ts";

/**
 * Names one kind of change. A key whose name is private stays in its library.
 *
 * - `name`: code that has this identifier may compile differently.
 * - `type Name`: so may the signatures that have this type, and through them code that never names it.
 * - `members Name`: so may the subtypes, which inherit, check and forward its members.
 * - `interface Name`: so may the types that implement it without inheriting its members.
 */
export type ChangeKey = string;

/** Any code can use an extension's operator or `call` without an identifier. */
export const ANY_CODE = "";
/** A type in the library changed, which can alter the promotion of a private field. */
const LOCAL_TYPES = "types _";
/** A type in the library that has a supertype changed. Through an alias, it may be a case of any sealed class there. */
const LOCAL_SUBTYPES = "subtypes _";
/** Loops, patterns, `await` and constants use these members without an identifier in the source. */
const IMPLICIT_NAMES = /^(call|iterator|current|moveNext|length|sublist|containsKey|hashCode)$/;

/** How one declaration passes a change on to the code that uses it. */
export interface Rule {
  /** The text that importers depend on. Absent if the rule only relays keys. */
  fingerprint?: string;
  /** The keys that can change its signature. */
  inputs: ChangeKey[];
  outputs: ChangeKey[];
  /** The type that it is a member of. */
  owner?: string;
  /** Whether its outputs stay in the library, although their names are public. */
  isLocal?: boolean;
  /** Whether its library compiles as before, even if it receives an input. */
  isTransparent?: boolean;
}

export function getTypeKeys(name: string): ChangeKey[] {
  return [name, `type ${name}`];
}

export function getKeyName(key: ChangeKey): string {
  return key.slice(key.indexOf(" ") + 1);
}

export function isCalledImplicitly({ kind, name }: Declaration): boolean {
  return kind === "operator" || name === "call";
}

/** Returns the rules of a top-level declaration. `isUniqueMember` tells if only one type in the library has a name. */
export function createRules(
  tokens: Tokens,
  declaration: Declaration,
  isUniqueMember: (name: string) => boolean,
): Rule[] {
  const { kind, name, header, members } = declaration;
  const signature = readSignature(tokens, declaration);
  if (kind === "extension") return createExtensionRules(tokens, declaration, signature);
  if (!isType(declaration) && kind !== "typedef") return [{ ...signature, outputs: [name] }];

  const supertypes = getSupertypeNames(tokens, declaration);
  const headerTexts = tokens.slice(header);
  const inheritsConstructors = hasModifier(declaration, "const") || headerTexts.some(isAliasOrSuper);
  const inputs = [
    ...signature.inputs,
    ...(inheritsConstructors ? supertypes : []),
    ...(hasModifier(declaration, "sealed") ? [LOCAL_SUBTYPES] : []),
    ...(kind === "enum" || hasModifier(declaration, "const") ? [getFieldsKey(name)] : []),
  ];
  const inheritedTexts = tokens.slice({ from: header.from, to: tokens.findToken(header, "implements") });
  const interfaceTexts = headerTexts.slice(inheritedTexts.length);
  const hasDefaultConstructor = kind === "class" && !members.some((member) => member.kind === "constructor");
  return [
    {
      ...signature,
      inputs,
      outputs: [...getTypeKeys(name), LOCAL_TYPES, ...(supertypes.length > 0 ? [LOCAL_SUBTYPES] : [])],
    },
    {
      inputs: supertypes.flatMap((type) => [
        `members ${type}`,
        ...(interfaceTexts.includes(type) ? [`interface ${type}`] : []),
      ]),
      outputs: [`members ${name}`],
    },
    {
      inputs: supertypes.map((type) => `interface ${type}`),
      outputs: [`interface ${name}`],
      isTransparent: true,
    },
    ...(hasDefaultConstructor
      ? [{ fingerprint: `${name}()`, inputs: [], outputs: getConstructorKeys(name, "new"), owner: name }]
      : []),
    ...members.map((member) =>
      member.kind === "constructor"
        ? createConstructorRule(tokens, member, declaration, supertypes)
        : createMemberRule(tokens, member, declaration, isUniqueMember),
    ),
  ];
}

type Signature = Required<Pick<Rule, "fingerprint" | "inputs">>;

function createExtensionRules(tokens: Tokens, extension: Declaration, header: Signature): Rule[] {
  const isLocal = isPrivate(extension);
  const memberRules = extension.members.map((member) => {
    const { fingerprint, inputs } = readSignature(tokens, member, extension);
    return {
      fingerprint: `${header.fingerprint} ${fingerprint}`,
      inputs: [...header.inputs, ...inputs],
      outputs: [isCalledImplicitly(member) ? ANY_CODE : member.name],
      isLocal,
    };
  });
  // It is an error to import an extension through a deferred import.
  return [
    { ...header, outputs: isLocal ? [extension.name || "_"] : [extension.name, "deferred"] },
    ...memberRules,
  ];
}

function createConstructorRule(
  tokens: Tokens,
  constructor: Declaration,
  owner: Declaration,
  supertypes: string[],
): Rule {
  const { fingerprint, inputs } = readSignature(tokens, constructor, owner);
  const name = constructor.name.split(".")[1] ?? "new";
  const isConst = isConstMember(tokens, constructor, owner);
  // `super(…)` and `this(…)` call a constructor without its name.
  if (isConst || tokens.slice(constructor.header).includes("super")) inputs.push(...supertypes);
  if (isConst) inputs.push(owner.name, getFieldsKey(owner.name));
  const isImplicitlyUsed = owner.kind === "enum" || tokens.getText(constructor.nameIndex) === "this";
  const outputs = [
    ...getConstructorKeys(owner.name, name),
    ...(isImplicitlyUsed ? [getFieldsKey(owner.name)] : []),
  ];
  return { fingerprint, inputs, outputs, owner: owner.name };
}

/** A mixin application has a copy of each constructor of its superclass that it can access. */
function getConstructorKeys(typeName: string, name: string): ChangeKey[] {
  if (name.startsWith("_")) return [name];
  return [name, `members ${typeName}`, ...(name === "new" ? [typeName] : [])];
}

function createMemberRule(
  tokens: Tokens,
  member: Declaration,
  owner: Declaration,
  isUniqueMember: (name: string) => boolean,
): Rule {
  const { kind, name } = member;
  const outputs = [name];
  if (kind === "enumValue") outputs.push(getFieldsKey(owner.name));
  if (!hasModifier(member, "static")) {
    const isOnlyForwarded = isPrivate(member) && member.body && isUniqueMember(name);
    outputs.push(`${isOnlyForwarded ? "interface" : "members"} ${owner.name}`);
    if (kind === "variable") outputs.push(getFieldsKey(owner.name));
    // The external fields of a native struct determine its size.
    if (kind === "operator" || IMPLICIT_NAMES.test(name) || hasModifier(member, "external"))
      outputs.push(...getTypeKeys(owner.name));
    if (name === "noSuchMethod") outputs.push(LOCAL_TYPES);
  }
  return { ...readSignature(tokens, member, owner), outputs, owner: owner.name };
}

/** A constant contains every field of its class. */
function getFieldsKey(typeName: string): ChangeKey {
  return `fields _${typeName}`;
}

function isAliasOrSuper(text: string): boolean {
  return text === "=" || text === "super";
}

function readSignature(tokens: Tokens, declaration: Declaration, owner?: Declaration): Signature {
  const { header, name, kind } = declaration;
  const inputs: ChangeKey[] = [];
  let expressionEnd = header.from;
  for (let index = header.from; index < header.to; index++) {
    const text = tokens.getText(index);
    if (text === "@") expressionEnd = Math.max(expressionEnd, skipAnnotations(tokens, index));
    else if (text === "=" && index >= expressionEnd && kind !== "typedef")
      expressionEnd = tokens.findToken({ from: index, to: header.to }, ",", ")", "]", "}");
    if (!tokens.isWord(index) || index === declaration.nameIndex) continue;
    inputs.push(`type ${text}`);
    // The parameter `this.name` has the type of that field.
    if (index < expressionEnd || isAfterDot(tokens, index)) inputs.push(text);
  }
  const definition = getDefinition(tokens, declaration, owner);
  if (typeof definition !== "string") {
    const words = tokens.slice(definition).filter((_, offset) => tokens.isWord(definition.from + offset));
    for (const word of new Set(words)) inputs.push(word);
    if (kind === "variable" && !declaration.hasType && !hasModifier(declaration, "const"))
      inputs.push(ANY_CODE, ...(words.some((word) => word.startsWith("_")) ? [LOCAL_TYPES] : []));
  }
  const definitionText = typeof definition === "string" ? definition : tokens.normalizeSpan(definition);
  return {
    fingerprint: [owner?.name, name, tokens.normalizeSpan(header), definitionText].join("\n"),
    inputs,
  };
}

/** Returns the part of `declaration` after its header that importers depend on, or a summary of it. */
function getDefinition(
  tokens: Tokens,
  declaration: Declaration,
  owner: Declaration | undefined,
): Span | string {
  const { kind, initializer, body, hasType } = declaration;
  if (!initializer) return body && kind !== "constructor" ? "{}" : ";";
  if (isConstMember(tokens, declaration, owner) || hasModifier(declaration, "factory")) return initializer;
  if (kind === "constructor") {
    // `super.x` parameters take their types from the super constructor that is called.
    const from = tokens.findToken(initializer, "super");
    const to = tokens.findToken({ from, to: initializer.to }, "(");
    return to - from > 1 ? { from, to } : ";";
  }
  const hasConstInstances =
    owner && (owner.kind === "enum" || hasModifier(owner, "const") || hasConstConstructor(owner));
  if (hasConstInstances && !hasModifier(declaration, "static")) return initializer;
  return hasType ? "=" : (getLiteralType(tokens, initializer) ?? initializer);
}

/** The generative constructors of an enum, and the body of a `const` primary constructor, need no modifier. */
function isConstMember(tokens: Tokens, member: Declaration, owner: Declaration | undefined): boolean {
  if (hasModifier(member, "const")) return true;
  if (member.kind !== "constructor" || !owner) return false;
  return (
    owner.kind === "enum" || (hasModifier(owner, "const") && tokens.getText(member.nameIndex) === "this")
  );
}

function getLiteralType(tokens: Tokens, { from, to }: Span): string | undefined {
  if (to !== from + 1) return undefined;
  const text = tokens.getText(from);
  if (tokens.getKind(from) === "string") return "a String";
  if (tokens.getKind(from) === "number") return /^(0x.*|[\d_]+)$/i.test(text) ? "an int" : "a double";
  return text === "true" || text === "false" ? "a bool" : undefined;
}
