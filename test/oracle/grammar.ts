/** An alternative that is expected to cause a compile error, usually in an importer only. */
export interface Invalid {
  invalid: string;
}

/**
 * Returns one of `alternatives`. An edit changes the result of one call, which is identified by its position in the
 * sequence of calls. A rule must therefore make the same calls, whatever they return.
 */
export type Choose = (...alternatives: (string | Invalid)[]) => string;

/**
 * The code that a rule adds to a chain of libraries: `client` imports `middle`, and both import the provider.
 * `#` becomes a number that is unique to the rule's instance, and `§` the client's import prefix for the provider.
 */
export interface Fragment {
  /** The provider's declarations, which may be moved to its part. */
  provider: string[];
  /** The provider's import and export directives. */
  directives?: string[];
  middle?: string[];
  client?: string[];
  /** The client prints the static type and the value of each. */
  expressions: string[];
  /** Further files in `lib/`. */
  files?: Record<string, string>;
}

export type Rule = (choose: Choose) => Fragment;

export const markInvalid = (invalid: string): Invalid => ({ invalid });

export function chooseInteger(choose: Choose): string {
  return choose("1", "2", "300", "0x10", "1_000");
}

export function chooseBody(choose: Choose, expression: string): string {
  return choose(
    `=> ${expression};`,
    `{ return ${expression}; }`,
    `{ final result = ${expression}; return result; }`,
  );
}

/** Returns a type and a literal of that type. */
export function chooseTypedValue(choose: Choose): { type: string; value: string } {
  const [type = "", value = ""] = choose(
    "int=1",
    "int=22",
    "num=1",
    "double=1.5",
    "String='s'",
    "int?=null",
    "List<int>=const [1]",
    "(int, bool)=(1, true)",
  ).split("=");
  return { type, value };
}

/** Returns a constant integer expression, and the declarations that it may refer to. `name` makes them unique. */
export function chooseConstant(choose: Choose, name: string): { expression: string; declarations: string[] } {
  const value = chooseInteger(choose);
  const [expression = "", ...declarations] = choose(
    value,
    `_${name}#|const _${name}# = ${value};`,
    `${name}#|const int ${name}# = ${value};`,
    `_${name}# + 1|const _${name}# = _${name}Base# * 2, _${name}Base# = ${value};`,
    `_Of${name}#.value|abstract final class _Of${name}# { static const value = _value; static const _value = ${value}; }`,
    `_Of${name}#.value|extension _Of${name}# on Never { static const value = ${value}; }`,
    `(const _Of${name}#(${value}) as int)|extension type const _Of${name}#(int value) {}`,
    `'\${_${name}#}'.length|const _${name}# = ${value};`,
  ).split("|");
  return { expression, declarations };
}

/** Returns the start of a generative constructor, up to its parameters, in the syntax of any language version. */
export function chooseConstructor(choose: Choose, type: string, name = ""): string {
  return name ? choose(`${type}.${name}`, `new ${name}`) : choose(type, `${type}.new`, "new");
}

export function chooseFactory(choose: Choose, type: string, name = ""): string {
  return name ? choose(`factory ${type}.${name}`, `factory ${name}`) : choose(`factory ${type}`, "factory");
}
