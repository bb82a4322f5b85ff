import { getSimpleName } from "./component.ts";

/** A class, or one of `dynamic`, `void`, `Never`, `Null` and `FutureOr`, whose `id` is that name. */
export interface NamedType {
  kind: "named";
  id: string;
  typeArguments: DartType[];
  isNullable: boolean;
}

export interface FunctionType {
  kind: "function";
  bounds: DartType[];
  requiredCount: number;
  positional: DartType[];
  /** Sorted by name. */
  named: NamedParameter[];
  returnType: DartType;
  isNullable: boolean;
}

export interface NamedParameter {
  name: string;
  type: DartType;
  isRequired: boolean;
}

/** A type as the compiler resolved or inferred it. Typedefs and extension types are erased. */
export type DartType =
  | NamedType
  | FunctionType
  | { kind: "record"; positional: DartType[]; named: NamedParameter[]; isNullable: boolean }
  /** `index` counts the type parameters in scope, from the outermost. */
  | { kind: "parameter"; index: number; isNullable: boolean };

export function createNamedType(id: string, isNullable = false, typeArguments: DartType[] = []): NamedType {
  return { kind: "named", id, typeArguments, isNullable };
}

export const DYNAMIC_TYPE = createNamedType("dynamic");
export const VOID_TYPE = createNamedType("void");

export function createFunctionType(positional: DartType[], returnType: DartType): FunctionType {
  const requiredCount = positional.length;
  return {
    kind: "function",
    bounds: [],
    requiredCount,
    positional,
    named: [],
    returnType,
    isNullable: false,
  };
}

export function isSameType(a: DartType, b: DartType): boolean {
  if (a.isNullable !== b.isNullable) return false;
  if (a.kind === "named")
    return b.kind === "named" && a.id === b.id && areSameTypes(a.typeArguments, b.typeArguments);
  if (a.kind === "parameter") return b.kind === "parameter" && a.index === b.index;
  if (a.kind !== b.kind || !areSameTypes(a.positional, b.positional) || a.named.length !== b.named.length)
    return false;
  const hasSameNamed = a.named.every(({ name, isRequired, type }, index) => {
    const other = b.named[index];
    return name === other?.name && isRequired === other.isRequired && isSameType(type, other.type);
  });
  if (a.kind === "record" || b.kind === "record") return hasSameNamed;
  return (
    hasSameNamed &&
    a.requiredCount === b.requiredCount &&
    areSameTypes([a.returnType, ...a.bounds], [b.returnType, ...b.bounds])
  );
}

export function areSameTypes(types: DartType[], others: DartType[]): boolean {
  return (
    types.length === others.length && types.every((type, index) => isSameType(type, others[index] ?? type))
  );
}

/** Returns `type` as Dart source without import prefixes. `parameterNames` are those of the type parameters in scope. */
export function formatType(type: DartType, parameterNames: readonly string[] = []): string {
  const formatList = (types: DartType[]): string[] => types.map((item) => formatType(item, parameterNames));
  const suffix = type.isNullable ? "?" : "";
  if (type.kind === "parameter") return (parameterNames[type.index] ?? "T") + suffix;
  if (type.kind === "named") {
    const typeArguments = formatList(type.typeArguments).join(", ");
    return (
      (type.id.includes(":") ? getSimpleName(type.id) : type.id) + wrapText("<", typeArguments, ">") + suffix
    );
  }
  const named = type.named.map(
    (item) => `${item.isRequired ? "required " : ""}${formatType(item.type, parameterNames)} ${item.name}`,
  );
  const positional = formatList(type.positional);
  const optional = type.kind === "function" ? positional.splice(type.requiredCount) : [];
  const list = [...positional, wrapText("[", optional.join(", "), "]"), wrapText("{", named.join(", "), "}")]
    .filter(Boolean)
    .join(", ");
  if (type.kind === "function")
    return `${formatType(type.returnType, parameterNames)} Function(${list})${suffix}`;
  return `(${list}${positional.length === 1 && named.length === 0 ? "," : ""})${suffix}`;
}

function wrapText(opener: string, text: string, closer: string): string {
  return text && opener + text + closer;
}
