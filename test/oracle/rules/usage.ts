import { chooseBody, chooseInteger, chooseTypedValue, markInvalid, type Rule } from "../grammar.ts";

/** Declarations that change their kind or their users, and less common syntax in signatures. */
export const USAGE_RULES: Record<string, Rule> = {
  declarationKind(choose) {
    const name = choose("Thing#", "_Thing#");
    const member = choose(
      "",
      "static const value = 1;",
      "static int value() => 1;",
      "static int get value => 1;",
      "int get value => 1;",
      "int value() => 1;",
      "static int value = 1;",
    );
    return {
      provider: [
        choose(
          "",
          `class ${name} { ${member} }`,
          `mixin ${name} { ${member} }`,
          `enum ${name} { a; ${member} }`,
          `extension ${name} on int { ${member} }`,
          `extension type ${name}(int id) { ${member} }`,
          `typedef ${name} = int;`,
          `int ${name}() => 1;`,
          `const ${name} = 1;`,
        ),
        choose(
          "int entry# = 1;",
          "const entry# = 1;",
          "int get entry# => 1;",
          "int entry#() => 1;",
          "class entry# {}",
          markInvalid(""),
        ),
      ],
      expressions: ["§entry#"],
    };
  },

  leafUser(choose) {
    const { type, value } = chooseTypedValue(choose);
    const member = choose(
      `${type} get size# => ${value};`,
      `final ${type} size# = ${value};`,
      `${type} size#() => ${value};`,
      markInvalid(""),
    );
    return {
      provider: [
        `${choose("", "interface ", "final ")}class Model#${choose("", "<T>")} { const Model#(); ${member} ${choose("", "final int _id = 1;", "void _check#() {}", "static const version = 1;")} }`,
      ],
      middle: [
        choose(
          "Object? measure#() => Model#().size#;",
          "Model# _create#() => .new(); Object? measure#() { return _create#().size#; }",
          "final measure# = () => Model#().size#;",
          "final measure# = () => _create#().size#; Model# _create#() => Model#();",
          "Object measure#([Object model = const Model#()]) => model;",
          "mixin Measuring# { Object? call() => Model#().size#; } class _Meter# with Measuring# {} final measure# = _Meter#();",
        ),
      ],
      expressions: ["measure#()"],
    };
  },

  sealedAlias: (choose) => ({
    directives: ["import 'target#.dart';"],
    files: {
      "target#.dart": `import 'PROVIDER';\ntypedef Target# = ${choose("Open#", "Object", markInvalid("Token#"))};\n`,
    },
    provider: [
      "sealed class Token# {} class Word# extends Token# {} class Open# {}",
      choose(
        "class _Hidden# extends Target# {}",
        "typedef _Local# = Target#; class _Hidden# extends _Local# {}",
      ),
    ],
    expressions: ["switch (§Word#() as §Token#) { §Word#() => 1 }"],
  }),

  record(choose) {
    const element = `(${chooseInteger(choose)}${choose("", ",")})`;
    return {
      provider: [
        `${choose("const", "final")} row# = ${choose(element, `[if (true) ${element}]`, `{'k': ${element}}`, `[...[${element}]]`, `true ? ${element} : null`, `[?${element}]`)};`,
        `final rows# = [for (var i = 0; i < 1; i++) ${element}];`,
      ],
      expressions: ["§row#", "§rows#"],
    };
  },

  genericBound: (choose) => ({
    provider: [
      `class _Bound# ${choose("", "implements Comparable<_Bound#>")} { int compareTo(_Bound# other) => 0; }`,
      `class Box#<T extends ${choose("_Bound#", "Object", "num", "Comparable<T>")}> { ${choose("", "late T _item;", "void _put(T item) {}")} List<T> get items ${chooseBody(choose, "<T>[]")} }`,
    ],
    middle: [
      choose(
        "class Crate# extends Box#<Never> {}",
        "typedef Crate# = Box#<Never>;",
        "class Crate# implements Box#<Never> { noSuchMethod(i) => <Never>[]; }",
        "mixin _Lid# on Box#<Never> {} class Crate# extends Box#<Never> with _Lid# {}",
      ),
    ],
    expressions: ["Crate#().items", "<§Box#>[]"],
  }),

  nativeStruct: (choose) => ({
    directives: ["import 'dart:ffi';", "export 'dart:ffi' show sizeOf;"],
    provider: [
      "final class Header# extends Struct { @Int8() external int tag; external _Body# _body; }",
      `final class _Body# extends Struct { @${choose("Int8", "Int32", "Int64")}() external int _first; ${choose("", "@Double() external double _second;", "int get _sum => 1;")} }`,
    ],
    expressions: ["§sizeOf<§Header#>()"],
  }),

  deferredImport: (choose) => ({
    files: {
      "lazy#.dart": `${choose("", "// @dart=3.0\n")}${choose("int", "num")} compute#(${choose("", "[int a = 1]")}) => ${choose("1", "2")};\n${choose("", "class Unused# {}")}\n`,
    },
    directives: [`import 'lazy#.dart' ${choose("", "deferred ")}as lazy#;`],
    provider: [
      choose(
        "final callback# = () => lazy#.compute#();",
        "Object? Function() get callback# => () => lazy#.compute#();",
      ),
    ],
    expressions: ["§callback#.runtimeType"],
  }),

  annotation: (choose) => ({
    provider: [
      `class Tag# { final int id; const Tag#([this.id = ${chooseInteger(choose)}]); } const _tag# = Tag#(${choose("", "5")});`,
      `class Tagged# { ${choose("", "@_tag# ", "@Tag#() ")}Tagged#([${choose("", "@_tag# ")}int a = 0]); ${choose("", "Tagged#._other();", "@_tag# void _run#() {}")} ${choose("", "@_tag# ")}int run(${choose("", "@_tag# ")}covariant int a) ${chooseBody(choose, "a")} }`,
    ],
    middle: [
      choose(
        "mixin _Plain# {} class Applied# = Tagged# with _Plain#;",
        "@Tag#() class Applied# extends Tagged# {}",
        "class Applied# implements Tagged# { noSuchMethod(i) => 1; }",
      ),
    ],
    expressions: ["Applied#().run(1)"],
  }),
};
