import { areSameTypes, isSameType } from "../../compiler/kernel/dart-type.ts";
import type { DartType, FunctionType, NamedParameter, NamedType } from "../../compiler/kernel/dart-type.ts";

const CORE = "dart:core::";

export interface ClassHierarchy {
  listSupertypes(type: NamedType): NamedType[];
}

/** Replaces the type parameters of a class in `type` with `typeArguments`. */
export function substituteType(type: DartType, typeArguments: DartType[]): DartType {
  const substitute = (item: DartType): DartType => substituteType(item, typeArguments);
  if (type.kind === "named") return { ...type, typeArguments: type.typeArguments.map(substitute) };
  if (type.kind === "parameter") {
    const replacement = typeArguments[type.index] ?? type;
    return type.isNullable ? { ...replacement, isNullable: true } : replacement;
  }
  const positional = type.positional.map(substitute);
  const named = type.named.map((item) => ({ ...item, type: substitute(item.type) }));
  return {
    ...type,
    positional,
    named,
    ...(type.kind === "function" && { returnType: substitute(type.returnType) }),
  };
}

/** Dart's subtype relation. It ignores the bounds of type parameters, so it can be false where Dart's is true. */
export function isSubtype(hierarchy: ClassHierarchy, type: DartType, bound: DartType): boolean {
  const check = (a: DartType, b: DartType): boolean => isSubtype(hierarchy, a, b);
  if (isTopType(bound) || hasId(type, "Never") || isSameType(type, bound)) return true;
  if (bound.kind === "named" && bound.id === "FutureOr") {
    const future = { ...bound, id: "dart:async::Future" };
    if (check(type, future) || bound.typeArguments.some((value) => check(type, value))) return true;
  }
  if (isTopType(type)) return false;
  if (hasId(type, "Null")) return bound.isNullable;
  if (type.isNullable && !bound.isNullable) return false;
  if (type.kind === "parameter") return bound.kind === "parameter" && bound.index === type.index;
  if (hasId(bound, `${CORE}Object`)) return !hasId(type, "FutureOr");
  if (type.kind === "function")
    return (
      hasId(bound, `${CORE}Function`) || (bound.kind === "function" && isFunctionSubtype(check, type, bound))
    );
  if (type.kind === "record") {
    if (bound.kind !== "record") return hasId(bound, `${CORE}Record`);
    const listTypes = ({ positional, named }: typeof type): DartType[] => [
      ...positional,
      ...named.map((item) => item.type),
    ];
    const formatNames = ({ named }: typeof type): string => named.map(({ name }) => name).join();
    const hasSameNames = formatNames(type) === formatNames(bound);
    return hasSameNames && areSubtypes(check, listTypes(type), listTypes(bound));
  }
  if (bound.kind !== "named") return false;
  const match =
    type.id === bound.id ? type : hierarchy.listSupertypes(type).find(({ id }) => id === bound.id);
  return match !== undefined && areSubtypes(check, match.typeArguments, bound.typeArguments);
}

type SubtypeCheck = (type: DartType, bound: DartType) => boolean;

function isFunctionSubtype(check: SubtypeCheck, type: FunctionType, bound: FunctionType): boolean {
  const findNamed = ({ named }: FunctionType, { name }: NamedParameter): NamedParameter | undefined =>
    named.find((item) => item.name === name);
  return (
    areSameTypes(type.bounds, bound.bounds) &&
    type.requiredCount <= bound.requiredCount &&
    areSubtypes(check, bound.positional, type.positional.slice(0, bound.positional.length)) &&
    type.named.every((item) => !item.isRequired || findNamed(bound, item)?.isRequired) &&
    bound.named.every((item) => {
      const match = findNamed(type, item);
      return match && check(item.type, match.type);
    }) &&
    check(type.returnType, bound.returnType)
  );
}

function areSubtypes(check: SubtypeCheck, types: DartType[], bounds: DartType[]): boolean {
  return types.length === bounds.length && types.every((type, index) => check(type, bounds[index] ?? type));
}

function isTopType(type: DartType): boolean {
  return hasId(type, "dynamic") || hasId(type, "void") || (type.isNullable && hasId(type, `${CORE}Object`));
}

function hasId(type: DartType, id: string): boolean {
  return type.kind === "named" && type.id === id;
}
