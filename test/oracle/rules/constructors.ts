import {
  chooseConstant,
  chooseConstructor,
  chooseFactory,
  chooseInteger,
  chooseTypedValue,
  markInvalid,
  type Rule,
} from "../grammar.ts";

export const CONSTRUCTOR_RULES: Record<string, Rule> = {
  implicitConstructor(choose) {
    const [hidden, unnamed] = [chooseConstructor(choose, "Util#", "_"), chooseConstructor(choose, "Util#")];
    const constructor = choose(
      "",
      `${unnamed}();`,
      `${hidden}(); ${chooseFactory(choose, "Util#")}() => Util#._();`,
      markInvalid(`${hidden}();`),
      markInvalid("factory Util#._() => throw 0;"),
      markInvalid("Util#.named();"),
    );
    return {
      provider: [
        `${choose("", "final ", "base ")}class Util# { ${constructor} int run() => ${chooseInteger(choose)}; }`,
      ],
      expressions: [choose("§Util#().run()", "(§Util#.new)().run()")],
    };
  },

  constConstructor(choose) {
    const { expression, declarations } = chooseConstant(choose, "offset");
    const initializer = `v = x + ${expression}${choose("", ", assert(x > 0)")}`;
    const [unnamed, hidden] = [
      chooseConstructor(choose, "Point#"),
      chooseConstructor(choose, "Point#", "_of"),
    ];
    const members = `final int v; ${choose("", `final int _tag = ${chooseInteger(choose)};`)} toString() => 'v$v';`;
    return {
      provider: [
        ...declarations,
        `${choose("", "final ")}class ` +
          choose(
            `Point# { const ${unnamed}(int x) : ${initializer}; ${members} }`,
            `Point# { const ${unnamed}(int x) : this._of(x); const ${hidden}(int x) : ${initializer}; ${members} }`,
            `Point# { const ${chooseFactory(choose, "Point#")}(int x) = Point#._of; const ${hidden}(int x) : ${initializer}; ${members} }`,
            `const Point#(int x) { this : ${initializer}; ${members} }`,
            `const Point#(int x) { final int v = x + ${expression}; toString() => 'v$v'; }`,
            `const Point#._of(int x) { this : ${initializer}; const ${unnamed}(int x) : this._of(x); ${members} }`,
            markInvalid(`Point# { ${unnamed}(int x) : ${initializer}; ${members} }`),
          ),
      ],
      middle: [
        choose(
          "const origin# = Point#(2);",
          "const Point# origin# = .new(2);",
          "Object get origin# => const Point#(2);",
        ),
      ],
      expressions: ["origin#", choose("const §Point#(1).v", "0")],
    };
  },

  redirectingFactory: (choose) => ({
    provider: [
      `abstract class Shape# { const ${chooseFactory(choose, "Shape#", "of")}([int size]) = ${choose("_Round#", "_Square#._sized")}; }`,
      `class _Round# implements Shape# { final int size; const ${chooseConstructor(choose, "_Round#")}([this.size = ${chooseInteger(choose)}]); toString() => 'round $size'; }`,
      `class _Square# implements Shape# { final int size; const ${chooseConstructor(choose, "_Square#", "_sized")}([int x = 1]) : size = x * ${chooseInteger(choose)}; toString() => 'square $size'; }`,
    ],
    middle: [
      choose(
        "typedef Figure# = Shape#;",
        "abstract class Figure# { const factory Figure#.of([int size]) = Shape2#; } class Shape2# implements Figure# { const Shape2#([int size = 0]); }",
      ),
    ],
    expressions: ["const §Shape#.of()", "Figure#.of()", "(§Shape#.of)()"],
  }),

  parameterInference(choose) {
    const { type, value } = chooseTypedValue(choose);
    const target = choose("_first", "_second");
    return {
      provider: [
        `class _Base# { ${chooseConstructor(choose, "_Base#", "_first")}([${type} x = ${value}]); _Base#._second([Object? x]); }`,
        "final class " +
          choose(
            `Derived# extends _Base# { ${chooseConstructor(choose, "Derived#")}([super.x]) : super.${target}(); }`,
            `Derived#([super.x]) extends _Base# { this : super.${target}(); }`,
          ),
        "final class " +
          choose(
            `Named# { final ${type} _item; ${chooseConstructor(choose, "Named#")}({this._item = ${value}}); }`,
            `Named#({${choose("final", "var")} ${type} item = ${value}});`,
            `Named#({this._item = ${value}}) { final ${type} _item; this { ${choose("", "_item;")} } }`,
          ),
      ],
      expressions: [
        "[§Derived#.new].length",
        "§Derived#.new.runtimeType",
        "§Named#.new.runtimeType",
        "<Type>[§Named#().runtimeType]",
      ],
    };
  },

  enumeration(choose) {
    const { expression, declarations } = chooseConstant(choose, "weight");
    const values = choose(
      "low(1), high(2)",
      "high(2), low(1)",
      "low(5), high(2)",
      markInvalid("low(1), high(2), _hidden(3)"),
      markInvalid("low(1)"),
    );
    const members = `final int _rank; toString() => '$name $_rank'; ${choose("", "int get unused# => 1;", "static int _count = 0;")}`;
    return {
      provider: [
        ...declarations,
        choose(
          `enum Level# { ${values}; const ${chooseConstructor(choose, "Level#")}(int x) : _rank = x + ${expression}; ${members} }`,
          `enum Level#(int x) { ${values}; this : _rank = x + ${expression}; ${members} }`,
          `enum Level# { ${values}; const Level#(int x) : this._of(x); const ${chooseConstructor(choose, "Level#", "_of")}(int x) : _rank = x + ${expression}; ${members} }`,
        ),
      ],
      middle: ["Level# getLevel#([Level# level = .low]) => level;"],
      expressions: [
        "switch (getLevel#(.high)) { .low => 'low', .high => 'high' }",
        "getLevel#()",
        choose("§Level#.values", "0"),
      ],
    };
  },
};
