import { describe, expect, test } from "vitest";
import { tokenizeWithGrammar } from "./tokenize.ts";

const VARIABLE_SCOPE = "variable.other";
const TYPE_SCOPE = "entity.name.type";
const FUNCTION_SCOPE = "entity.name.function";
const MODIFIER_SCOPE = "storage.modifier";
const ESCAPE_SCOPE = "constant.character.escape";

/**
 * Each case is a source text and a map from token text to the expected innermost scope of its first
 * occurrence.
 */
const cases: Record<string, [string, Record<string, string>][]> = {
  declarations: [
    [
      "abstract base class a extends B with C implements D {}",
      {
        abstract: MODIFIER_SCOPE,
        base: MODIFIER_SCOPE,
        class: "storage.type",
        a: TYPE_SCOPE,
        with: MODIFIER_SCOPE,
        implements: MODIFIER_SCOPE,
      },
    ],
    [
      "sealed class A {} interface class B {} mixin class C {}",
      { sealed: MODIFIER_SCOPE, interface: MODIFIER_SCOPE, mixin: MODIFIER_SCOPE },
    ],
    ["base mixin M on A {}", { base: MODIFIER_SCOPE, mixin: "storage.type", on: MODIFIER_SCOPE }],
    [
      "extension type const Id._(int it) {}",
      { "extension type": "storage.type", const: MODIFIER_SCOPE, Id: TYPE_SCOPE, int: "support.type" },
    ],
    ["extension on String {}", { extension: "storage.type", on: MODIFIER_SCOPE }],
    [
      "typedef Pair = (int, {String name});",
      { typedef: "storage.type", Pair: TYPE_SCOPE, name: VARIABLE_SCOPE },
    ],
    [
      "int get size => 1; bool operator ==(o) => true;",
      { get: "storage.type", size: FUNCTION_SCOPE, operator: "storage.type", true: "constant.language" },
    ],
    [
      "@override late final x = cast<List<int>>(#a.b);",
      {
        "@override": "storage.type.annotation",
        late: MODIFIER_SCOPE,
        cast: FUNCTION_SCOPE,
        "#a.b": "constant.other.symbol",
      },
    ],
    [
      "import 'a.dart' deferred as a\n    show B;",
      {
        import: "keyword.control.import",
        deferred: "keyword.control.import",
        show: "keyword.control.import",
        B: TYPE_SCOPE,
      },
    ],
    ["part of a.b;", { "part of": "keyword.control.import" }],
    ["#!/usr/bin/env dart", { "#!/usr/bin/env dart": "comment.line.shebang" }],
  ],
  "patterns and statements": [
    [
      "switch (p) { Point(:var x) when x > 0 => 1, [_, ...] => 2 }",
      {
        Point: TYPE_SCOPE,
        var: "storage.type",
        when: "keyword.control",
        _: "variable.language",
        "...": "keyword.operator.spread",
      },
    ],
    ["if (json case {'a': int n as num}) {}", { case: "keyword.control", as: "keyword.operator" }],
    ["final (a, :b) = (r.$1, b: 2);", { $1: VARIABLE_SCOPE, 2: "constant.numeric" }],
    ["f() async* { yield* g(); }", { "async*": "keyword.control", "yield*": "keyword.control" }],
    ["try {} on E catch (e) { rethrow; }", { on: "keyword.control", rethrow: "keyword.control" }],
    [
      "a?..b ??= c is! D;",
      { "?..": "keyword.operator.cascade", "??=": "keyword.operator.assignment", "is!": "keyword.operator" },
    ],
    [
      "[1_000.5e-3, 0xFF_FF, .5, 7.abs()]",
      {
        "1_000.5e-3": "constant.numeric",
        "0xFF_FF": "constant.numeric",
        ".5": "constant.numeric",
        abs: FUNCTION_SCOPE,
      },
    ],
  ],
  "keywords used as names": [
    [
      "var base = sealed + when + on + show + type + async;",
      {
        base: VARIABLE_SCOPE,
        sealed: VARIABLE_SCOPE,
        when: VARIABLE_SCOPE,
        on: VARIABLE_SCOPE,
        show: VARIABLE_SCOPE,
        type: VARIABLE_SCOPE,
        async: VARIABLE_SCOPE,
      },
    ],
    [
      "for (final set in file.extension as List) get(late);",
      {
        set: VARIABLE_SCOPE,
        extension: VARIABLE_SCOPE,
        as: "keyword.operator",
        get: FUNCTION_SCOPE,
        late: VARIABLE_SCOPE,
      },
    ],
    [
      "f($if, class$, required: 1);",
      { $if: VARIABLE_SCOPE, class$: VARIABLE_SCOPE, required: VARIABLE_SCOPE },
    ],
  ],
  strings: [
    [
      String.raw`'a\n\u{1F600}\$b$c$d.e'`,
      {
        "\\n": ESCAPE_SCOPE,
        "\\u{1F600}": ESCAPE_SCOPE,
        "\\$": ESCAPE_SCOPE,
        b: "string",
        c: VARIABLE_SCOPE,
        d: VARIABLE_SCOPE,
        ".e": "string",
      },
    ],
    [
      "'${{'k': \"${f('}')}\"}['k']}tail' + x",
      { k: "string", f: FUNCTION_SCOPE, tail: "string", x: VARIABLE_SCOPE },
    ],
    ["'${a\n+ b}tail'", { b: VARIABLE_SCOPE, tail: "string" }],
    [String.raw`r'$a\' + x`, { "$a\\": "string.quoted.single.raw", x: VARIABLE_SCOPE }],
    [
      "'''\nit's // text\n$a''' + x",
      { "it's // text": "string.quoted.triple", a: VARIABLE_SCOPE, x: VARIABLE_SCOPE },
    ],
    ['r"""\n${a}\\""" + x', { "${a}\\": "string.quoted.triple.raw", x: VARIABLE_SCOPE }],
    ["'unclosed\nx", { unclosed: "string", x: VARIABLE_SCOPE }],
  ],
  comments: [
    ["/* a /* b */ c */ x /**/ y", { " c ": "comment.block", x: VARIABLE_SCOPE, y: VARIABLE_SCOPE }],
    [
      "/// See [Map.of], `a[i]` and [text](url).\nx",
      {
        "[Map.of]": "variable.other.reference",
        "`a[i]`": "markup.inline.raw",
        " and [text](url).": "comment.line.documentation",
        x: VARIABLE_SCOPE,
      },
    ],
    ["/** [a] ` */ x /* ` */", { "[a]": "variable.other.reference", x: VARIABLE_SCOPE }],
    ["// it's /* open\nx", { " it's /* open": "comment.line.double-slash", x: VARIABLE_SCOPE }],
  ],
};

describe.each(Object.entries(cases))("%s", (_, examples) => {
  test.each(examples)("%j", (source, expected) => {
    const { tokens, endsAtRoot } = tokenizeWithGrammar(source);
    const actual = Object.entries(expected).map(([text, scope]) => {
      const innermost = tokens.find((token) => token.text === text)?.scopes.at(-1);
      return [text, innermost?.startsWith(`${scope}.`) ? scope : innermost];
    });
    expect(Object.fromEntries(actual)).toEqual(expected);
    expect(endsAtRoot).toBe(true);
  });
});

test.each(["/* /* */", "'''a", "'${a", "class A {"])("%j leaves a scope open", (source) => {
  expect(tokenizeWithGrammar(source).endsAtRoot).toBe(false);
});
