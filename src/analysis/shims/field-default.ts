import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import { hasModifier, type Declaration } from "../../syntax/declaration.ts";
import type { Span, Tokens } from "../../syntax/tokens.ts";
import type { ProgramModel } from "../compatibility/program-model.ts";
import { formatSpan } from "./source-patches.ts";

/** Where a constructor gives a field its value. */
export type FieldAssignment =
  /** `span` is the `this.` before the name. */
  | { kind: "parameter"; span: Span }
  /** `span` is the whole entry of the initializer list. */
  | { kind: "initializer"; span: Span; value: Span };

/**
 * Returns the expression that every constructor gives `field` by default, in an instance of `type`. The shim has
 * the compiler confirm that it is constant.
 */
export function findFieldDefault(
  previous: ProgramModel,
  next: ProgramModel,
  type: KernelClass,
  field: KernelMember,
): string | undefined {
  const { owner, outline } = next.findSource(field) ?? {};
  if (!owner || !outline) return undefined;
  const { tokens } = outline;
  const subclasses = next.listSuperclasses(type);
  subclasses.length = subclasses.findIndex(({ id }) => id === field.owner?.id);
  // The edited constructor of a subclass may pass another value.
  if (
    subclasses.some(
      (subclass) =>
        formatConstructors(previous, subclass.id, field.name) !==
        formatConstructors(next, subclass.id, field.name),
    )
  )
    return undefined;
  const defaults = listInitializingConstructors(tokens, owner).map((constructor) => {
    const assignment = findAssignment(tokens, constructor, field.name);
    if (assignment?.kind !== "initializer")
      return assignment && getParameterDefault(tokens, assignment.span.to);
    const { value } = assignment;
    const parameters = getParameterSpan(tokens, constructor);
    const parameterIndexes = tokens.slice(parameters).flatMap((text, index) => {
      const isName =
        tokens.isWord(parameters.from + index) &&
        /^[,=)}\]]$/.test(tokens.getText(parameters.from + index + 1));
      return isName && tokens.slice(value).includes(text) ? parameters.from + index : [];
    });
    if (parameterIndexes[0] === undefined) return formatSpan(tokens, value);
    return value.to === value.from + 1 ? getParameterDefault(tokens, parameterIndexes[0]) : undefined;
  });
  return new Set(defaults).size === 1 ? defaults[0] : undefined;
}

/** Excludes factories, and constructors that redirect to another. */
export function listInitializingConstructors(tokens: Tokens, owner: Declaration): Declaration[] {
  return owner.members.filter((member) => {
    const isRedirecting =
      member.initializer && /^this (\. \S+ )?\(/.test(tokens.normalizeSpan(member.initializer));
    return member.kind === "constructor" && !hasModifier(member, "factory") && !isRedirecting;
  });
}

export function findAssignment(
  tokens: Tokens,
  constructor: Declaration,
  name: string,
): FieldAssignment | undefined {
  const parameters = getParameterSpan(tokens, constructor);
  const isQualified = (index: number): boolean =>
    tokens.slice({ from: index, to: index + 3 }).join(" ") === `this . ${name}`;
  for (let from = parameters.from; from < parameters.to; from++)
    if (isQualified(from)) return { kind: "parameter", span: { from, to: from + 2 } };
  const list = constructor.initializer ?? { from: 0, to: 0 };
  for (let from = list.from; from < list.to;) {
    const to = tokens.findToken({ from, to: list.to }, ",");
    const nameIndex = isQualified(from) ? from + 2 : from;
    if (tokens.getText(nameIndex) === name && tokens.getText(nameIndex + 1) === "=")
      return { kind: "initializer", span: { from, to }, value: { from: nameIndex + 2, to } };
    from = to + 1;
  }
  return undefined;
}

function getParameterSpan(tokens: Tokens, { header }: Declaration): Span {
  return { from: tokens.getMatchingIndex(header.to - 1) + 1, to: header.to - 1 };
}

function getParameterDefault(tokens: Tokens, nameIndex: number): string | undefined {
  if (tokens.getText(nameIndex + 1) !== "=") return undefined;
  const from = nameIndex + 2;
  return formatSpan(tokens, { from, to: tokens.findToken({ from, to: tokens.length }, ",", "}", "]") });
}

/** Returns the calls of the superclass constructor in the class `id`, and its defaults for `super.fieldName`. */
function formatConstructors(model: ProgramModel, id: string, fieldName: string): string {
  const constructors = model.getClass(id)?.members.filter(({ kind }) => kind === "constructor") ?? [];
  const texts = constructors.map((member) => {
    const { outline, declaration } = model.findSource(member) ?? {};
    const text =
      declaration?.kind === "constructor"
        ? outline?.tokens.normalizeSpan({
            from: declaration.span.from,
            to: declaration.body?.from ?? declaration.span.to,
          })
        : "";
    return text?.match(/super \. \S+ = [^,]*|super (\. \S+ )?\(.*/g) ?? [];
  });
  return texts
    .flat()
    .filter((text) => !/^super \. \S+ =/.test(text) || text.startsWith(`super . ${fieldName} =`))
    .join();
}
