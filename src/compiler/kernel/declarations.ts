import type { CodeUnit } from "./code-reader.ts";
import type { DartType, NamedType } from "./dart-type.ts";

export interface KernelDeclaration {
  /** The canonical name, which identifies a declaration across versions, in the kernel and in the VM. */
  id: string;
  name: string;
  path: string;
  /** The source offset of its name. */
  offset: number;
}

export interface KernelClass extends KernelDeclaration {
  /** The class that the compiler generates for a `with` clause. It has copies of the mixin's members. */
  isMixinApplication: boolean;
  isEnum: boolean;
  isAbstract: boolean;
  isSealed: boolean;
  hasConstConstructor: boolean;
  typeParameterNames: string[];
  typeParameterBounds: DartType[];
  superclass: NamedType | undefined;
  /** The superclass, the mixin and the interfaces. */
  supertypes: NamedType[];
  readonly members: KernelMember[];
}

/** A field is three members: its storage, and the accessors through which code references it. */
export interface KernelMember extends KernelDeclaration {
  kind: "field" | "getter" | "setter" | "method" | "constructor";
  /** Absent at the top level. A member of an extension is a top-level one that is named `Extension|name`. */
  owner: KernelClass | undefined;
  isStatic: boolean;
  isAbstract?: boolean;
  /** A function type, except for a field or a getter. */
  type: DartType;
  /** The source offsets of the names of the positional parameters. */
  parameterOffsets: number[];
  /** The field that it is, or accesses. */
  field?: KernelField;
  readCode(): MemberCode;
}

export interface KernelField {
  id: string;
  isFinal: boolean;
  isConst: boolean;
  isLate: boolean;
  isEnumValue: boolean;
  /** A `literal` is a string, a number, a boolean or null. */
  initializer: "none" | "literal" | "computed";
}

export interface MemberCode extends CodeUnit {
  closures: CodeUnit[];
  /** It changes with the value of any constant in the code, including default values. */
  constantHash: number;
}
