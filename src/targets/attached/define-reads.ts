import type { Declaration } from "../../syntax/declaration.ts";
import { getOutline } from "../../syntax/outline.ts";
import type { Span, Tokens } from "../../syntax/tokens.ts";
import type { StaticMember } from "./static-reader.ts";

const CONSTRUCTOR_NAME = /^(from|has)Environment$/;
const IMPLICIT_DEFAULTS: Record<string, string> = { String: "", int: "0", bool: "false" };
/** A literal whose value is its text: a string without escapes, a decimal integer or a boolean. */
const PLAIN_LITERAL = /^(?:(['"])([^'"\\$\n]*)\1|(-?(?:0|[1-9]\d*)|true|false))$/;

/** A call of `fromEnvironment` or `hasEnvironment` in source text. */
export interface DefineRead {
  /** Undefined unless the argument is a plain literal. */
  name: string | undefined;
  kind: "String" | "int" | "bool" | "hasEnvironment";
  /** Its value when the name is not defined. Undefined unless that is a plain literal. */
  defaultValue: string | undefined;
  line: number;
  /** The top-level or static constant whose whole initializer is this call. */
  constant: StaticMember | undefined;
}

/** Omits the names that the compiler defines itself, such as `dart.vm.product`. */
export function findDefineReads(uri: string, text: string): DefineRead[] {
  if (!/\b(from|has)Environment\b/.test(text)) return [];
  const { tokens, declarations } = getOutline(text);
  return tokens.texts.flatMap((word, index): DefineRead | [] => {
    const type = tokens.getText(index - 2);
    if (!CONSTRUCTOR_NAME.test(word) || tokens.getText(index + 1) !== "(") return [];
    if (type !== "String" && type !== "int" && type !== "bool") return [];
    const end = tokens.getMatchingIndex(index + 1);
    const commaIndex = tokens.findToken({ from: index + 2, to: end }, ",");
    const name = parseLiteral(tokens, { from: index + 2, to: commaIndex });
    if (name?.startsWith("dart.")) return [];
    // The tokens after the comma are `defaultValue`, `:` and the value.
    const defaultSpan = {
      from: commaIndex + 3,
      to: tokens.findToken({ from: commaIndex + 3, to: end }, ","),
    };
    const defaultValue = defaultSpan.from < end ? parseLiteral(tokens, defaultSpan) : IMPLICIT_DEFAULTS[type];
    const from = tokens.getText(index - 3) === "const" ? index - 3 : index - 2;
    const constant = findConstant(uri, declarations, { from, to: end + 1 });
    const kind = word === "hasEnvironment" ? word : type;
    return { name, kind, defaultValue, line: tokens.getLine(index), constant };
  });
}

function parseLiteral(tokens: Tokens, span: Span): string | undefined {
  const match = PLAIN_LITERAL.exec(tokens.slice(span).join(""));
  return match?.[2] ?? match?.[3];
}

function findConstant(
  uri: string,
  declarations: Declaration[],
  { from, to }: Span,
): StaticMember | undefined {
  const isMatch = ({ kind, modifiers, initializer }: Declaration): boolean =>
    kind === "variable" && modifiers.includes("const") && initializer?.from === from && initializer.to === to;
  const owner = declarations.find(({ members }) => members.some(isMatch));
  const name = (owner?.members ?? declarations).find(isMatch)?.name;
  return name === undefined ? undefined : { uri, className: owner?.name, name };
}
