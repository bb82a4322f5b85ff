import {
  chooseBody,
  chooseConstant,
  chooseInteger,
  chooseTypedValue,
  markInvalid,
  type Rule,
} from "../grammar.ts";

/** Constants, default values, inference and functions. */
export const VALUE_RULES: Record<string, Rule> = {
  constant(choose) {
    const { expression, declarations } = chooseConstant(choose, "seed");
    const value = choose(
      expression,
      `[${expression}]`,
      `{'k': ${expression}}`,
      `(${expression}, k: 1)`,
      markInvalid("{'a': 1, 'a': 2}"),
    );
    return {
      provider: [
        ...declarations,
        `${choose("const", "const Object", markInvalid("final"))} limit# = ${value};`,
      ],
      middle: [choose("const copy# = [limit#];", "const copy# = 0;", "Object get copy# => const [limit#];")],
      expressions: ["copy#", choose("const [§limit#]", "0")],
    };
  },

  defaultValue(choose) {
    const { expression, declarations } = chooseConstant(choose, "fallback");
    const parameter = `${choose("int", "num")} x = ${expression}`;
    return {
      provider: [
        ...declarations,
        `Object scale#(${choose(`[${parameter}]`, `{${parameter}}`, markInvalid("int x"))}) ${chooseBody(choose, "x")}`,
        `class Sized# { final Object size; const Sized#([this.size = ${expression}]); Object grow({${parameter}}) => x; }`,
      ],
      middle: [
        choose(
          "class Wide# extends Sized# { const Wide#([super.size]); }",
          "mixin Tag# {} class Wide# = Sized# with Tag#;",
          "class Wide# implements Sized# { const Wide#(); noSuchMethod(i) => '${i.namedArguments.values}'; }",
          "typedef Wide# = Sized#;",
        ),
      ],
      expressions: ["§scale#()", "const Wide#().size", "Wide#().grow()"],
    };
  },

  inference(choose) {
    const { type, value } = chooseTypedValue(choose);
    const [initializer = "", ...declarations] = choose(
      value,
      `_load#()|${type} _load#() => ${value};`,
      `load#()|${type} load#() { return ${value}; }`,
      `_first#|final _first# = [_second#];|${type} get _second# => ${value};`,
      `_Box#()._item|class _Box# { ${type} _item = ${value}; }`,
      `Box#().item|class Box# { ${type} get item => ${value}; }`,
      `true._item|extension on bool { ${type} get _item => ${value}; }`,
      `-true|extension on bool { ${type} operator -() => ${value}; }`,
      `(() { return _load#(); })()|${type} _load#() => ${value};`,
      `<_Alias#>[]|typedef _Alias# = ${type};`,
      `switch (_Box#()) { _Box#(:final _item) => _item }|class _Box# { ${type} _item = ${value}; }`,
      `_Box#()()|class _Box# { ${type} call() => ${value}; }`,
    ).split("|");
    return {
      provider: [
        ...declarations,
        `${choose("var", "final", "late final", "Object?")} inferred# = ${initializer};`,
        `class Holder# { ${choose("final", "late var", "static final")} field = ${initializer}; get any => field; }`,
      ],
      middle: [
        choose(
          "final relay# = [inferred#];",
          "Object? get relay# => inferred#;",
          "final relay# = Holder#().any;",
        ),
      ],
      expressions: ["relay#", choose("§inferred#", "0")],
    };
  },

  fieldPromotion: (choose) => ({
    provider: [
      "final class Cell# { final int? _content# = 1; }",
      "final promoted# = ((Cell# cell) => cell._content# != null ? cell._content# : 0)(Cell#());",
      choose(
        "",
        "class _Other# { int? _content#; }",
        "class _Other# { final int? _content# = 2; }",
        "class Other# { int? get _content# => 2; }",
      ),
    ],
    expressions: ["§promoted#"],
  }),

  signature(choose) {
    const { type, value } = chooseTypedValue(choose);
    const name = choose("compute#", markInvalid("renamed#"), markInvalid("_compute#"));
    const typeParameters = choose("", "<T>", "<T extends num>");
    return {
      provider: [
        `${choose("", "@pragma('vm:never-inline') ", "@deprecated ")}${type} ${name}${typeParameters}(${choose("int a", "num a", "Object? a, [int b = 0]", markInvalid("String a"))}) ${chooseBody(choose, value)}`,
        choose(
          "int total# = 0;",
          "num total# = 0;",
          "int get total# => 1; set total#(int value) {}",
          "late int total#;",
          markInvalid("final total# = 0;"),
        ),
        choose(
          "Iterable<int> items#() sync* { yield 1; }",
          "Iterable<int> items#() => [2];",
          "List<int> items#() => [3];",
        ),
        `Future<int> wait#() ${choose("async => 1;", "=> Future.value(1);", "async { return 2; }")}`,
      ],
      middle: [choose("const tearOff# = compute#;", "Object? tearOff#(int a) => compute#(a);")],
      expressions: ["tearOff#(1)", "§total# = 2", "[...§items#()]", "§wait#()"],
    };
  },

  unusedDeclaration: (choose) => ({
    provider: [
      choose(
        "",
        `int _helper#() => ${chooseInteger(choose)};`,
        "int helper#(int a) { return a; }",
        "var counter# = 0;",
      ),
      choose(
        "",
        "class Visit# {}",
        "class _Visit# { int count = 0; }",
        "enum Visit# { a, b }",
        "mixin Visit# {}",
        "typedef Visit# = int;",
        "extension Visit# on int { int get unused# => 1; }",
        "extension type Visit#(int id) {}",
      ),
      `String greet#() ${chooseBody(choose, choose("'hello'", "'hi ${1 + 1}'", "r'$raw'", "'''a\nb'''", markInvalid("missing#"), markInvalid("('open'")))}`,
    ],
    expressions: ["§greet#()"],
  }),

  typeAlias(choose) {
    const { type } = chooseTypedValue(choose);
    return {
      provider: [
        `typedef _Inner# = ${type};`,
        choose(
          "typedef Alias# = _Inner#;",
          "typedef Alias# = List<_Inner#>;",
          "typedef _Inner# Alias#(int a);",
          "typedef Alias#<T extends _Inner#> = Map<T, T>;",
          "class Alias#<T extends _Inner#> {}",
        ),
      ],
      middle: [
        choose("typedef Outer# = Set<Alias#>;", "class Outer#<T extends Alias#> {}", "typedef Outer# = int;"),
      ],
      expressions: ["<Outer#>[]", choose("<§Alias#>[]", "0")],
    };
  },
};
