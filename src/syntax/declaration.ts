import type { Span, Tokens } from "./tokens.ts";

export type DeclarationKind =
  | "class"
  | "mixin"
  | "enum"
  | "extension"
  | "extensionType"
  | "typedef"
  | "enumValue"
  | "constructor"
  | "function"
  | "getter"
  | "setter"
  | "operator"
  | "variable";

export interface Declaration {
  kind: DeclarationKind;
  /** `Type` or `Type.name` for a constructor. Empty for an unnamed extension. */
  name: string;
  nameIndex: number;
  modifiers: string[];
  /** Whether the type or return type is explicit. */
  hasType: boolean;
  /** Includes annotations. In `int a, b;` the span of `b` is only its name. */
  span: Span;
  /** Annotations, modifiers, type, name and parameters. In `int a, b;` both have the header of `a`. */
  header: Span;
  /** A variable's initializer, or a constructor's initializer list or redirection. */
  initializer?: Span;
  /** From `async`, `sync`, `=>` or `{` to the end. */
  body?: Span;
  members: Declaration[];
}

export interface Directive {
  kind: "library" | "import" | "export" | "part" | "partOf";
  /** A conditional directive has several URIs. */
  uris: string[];
  prefix?: string;
  span: Span;
}

export interface Outline {
  tokens: Tokens;
  /** From a `// @dart=3.4` comment. */
  languageVersion?: string;
  directives: Directive[];
  declarations: Declaration[];
  /** Whether all brackets, strings and comments are closed, and every declaration is complete. */
  isComplete: boolean;
}

export function isType({ kind }: Declaration): boolean {
  return kind === "class" || kind === "mixin" || kind === "enum" || kind === "extensionType";
}

export function isPrivate({ name }: Declaration): boolean {
  return name === "" || name.startsWith("_");
}

export function hasModifier(declaration: Declaration, modifier: string): boolean {
  return declaration.modifiers.includes(modifier);
}

export function hasConstConstructor({ members }: Declaration): boolean {
  return members.some((member) => member.kind === "constructor" && hasModifier(member, "const"));
}

/** Whether the file is a part, or a library that has parts. */
export function hasPartDirective({ directives }: Outline): boolean {
  return directives.some(({ kind }) => kind === "part" || kind === "partOf");
}

/** Returns each top-level declaration, followed by its members. */
export function getAllDeclarations({ declarations }: Outline): Declaration[] {
  return declarations.flatMap((declaration) => [declaration, ...declaration.members]);
}
