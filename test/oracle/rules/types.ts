import {
  chooseBody,
  chooseConstant,
  chooseConstructor,
  chooseInteger,
  chooseTypedValue,
  markInvalid,
  type Rule,
} from "../grammar.ts";

/** Sealed types, inheritance, mixins, extensions and extension types. */
export const TYPE_RULES: Record<string, Rule> = {
  sealedType(choose) {
    const supertype = choose("Result#<int>", "IntResult#", "_Chained#", "Remote#", "_Failure#");
    const name = choose("Wait#", "_Wait#");
    return {
      directives: ["import 'alias#.dart';"],
      files: { "alias#.dart": "import 'PROVIDER';\ntypedef Remote# = Result#<int>;\n" },
      provider: [
        "sealed class Result#<T> {}",
        "typedef IntResult# = Result#<int>;",
        "typedef _Chained# = _Generic#<int>; typedef _Generic#<T> = Result#<T>;",
        "class Done#<T> extends Result#<T> {}",
        "sealed class _Failure# extends Result#<int> {} class Timeout# extends _Failure# {}",
        choose(
          "",
          `class ${name} extends Done#<int> {}`,
          markInvalid(`class ${name} extends ${supertype} {}`),
          markInvalid(`enum ${name} implements ${supertype} { only }`),
          markInvalid(`mixin ${name} implements ${supertype} {}`),
        ),
      ],
      middle: ["Result#<int> getResult#() => Done#();"],
      expressions: ["switch (getResult#()) { §Done#() => 'done', §Timeout#() => 'timeout' }"],
    };
  },

  inheritance(choose) {
    const { type, value } = chooseTypedValue(choose);
    const member = choose(
      "",
      "int _secret# = 1;",
      "int _secret#() => 1;",
      "static int _secret# = 1;",
      "int extra#() => 1;",
      "int extra# = 1;",
      "int operator +(int other) => 1;",
      markInvalid("int extra#();"),
    );
    const supertype = choose("Parent#", "ParentAlias#", "Child#");
    const override = `read() => ${choose("throw 0", "[].firstOrNull ?? (throw 0)")};`;
    return {
      provider: [
        `abstract ${choose("", markInvalid("final "), markInvalid("base "))}class Parent# { ${member} ${type} read() => ${value}; int get id ${chooseBody(choose, chooseInteger(choose))} }`,
        "typedef ParentAlias# = Parent#;",
        "abstract class Child# extends Parent# {}",
      ],
      middle: [
        choose(
          `class Heir# extends ${supertype} { int own = 5; }`,
          `class Heir# extends ${supertype} { int own = 5; ${override} }`,
          `class Heir# implements ${supertype} { int own = 5; noSuchMethod(i) => 7; }`,
          `abstract class _Via# implements ${supertype} {} class Heir# extends _Via# { int own = 5; noSuchMethod(i) => 7; }`,
        ),
      ],
      client: [
        choose("", "class Leaf# extends Heir# {}", "class Leaf# implements Heir# { noSuchMethod(i) => 8; }"),
      ],
      expressions: ["Heir#().own", "Heir#().id", "[Heir#().read].length"],
    };
  },

  covariance: (choose) => ({
    provider: [
      `class Sink# { ${choose("", "void _flush#() {}")} String add(${choose("", "covariant ")}num item, [int count = ${chooseInteger(choose)}]) ${chooseBody(choose, "'$item $count'")} num level = ${chooseInteger(choose)}; }`,
      `abstract class Port#<T> { String add(${choose("T", "num", "covariant T")} item); set level(T value); }`,
    ],
    middle: [
      choose(
        "class Pipe# extends Sink# implements Port#<num> {}",
        "abstract class _Both# implements Port#<num>, Sink# {} class Pipe# extends Sink# implements _Both# {}",
        "class Pipe# extends Sink# {}",
      ),
    ],
    expressions: ["Pipe#().add(1)", "Pipe#().level"],
  }),

  mixin(choose) {
    const { expression, declarations } = chooseConstant(choose, "step");
    const member = choose(
      "",
      `int _count# = ${expression};`,
      "int _next#() => 1;",
      "int extra#() => 1;",
      "late final cache# = [1];",
      markInvalid("int extra#();"),
    );
    const body = chooseBody(choose, choose("'log $n'", "'${super.toString().length} $n'", "_format#(n)"));
    return {
      provider: [
        ...declarations,
        `String _format#(${choose("int n", "num n", "Object n, [int m = 0]")}) => 'format $n';`,
        `${choose("mixin", "abstract mixin class")} Logger# { ${member} String log([int n = ${expression}]) ${body} }`,
      ],
      middle: [
        choose(
          "class Service# with Logger# {}",
          "class Service# = Object with Logger#;",
          "typedef _Applied# = Logger#; class Service# with _Applied# {}",
          "mixin Loud# on Logger# { log([n = 9]) => super.log() + '!'; }\nclass Service# with Logger#, Loud# {}",
        ),
      ],
      client: [
        choose(
          "class Job# extends Service# {}",
          "typedef Job# = Service#;",
          "class Job# extends Service# { log([n = 4]) => super.log(); }",
        ),
      ],
      expressions: ["Job#().log()"],
    };
  },

  extension(choose) {
    const { type, value } = chooseTypedValue(choose);
    return {
      provider: [
        `class Item# { ${choose("", "String get label# => 'member';", "String operator -() => 'member';", "String call() => 'member';")} }`,
        `extension ${choose("Wide#", "Renamed#", markInvalid("_Wide#"), markInvalid(""))} on ${choose("Object", "Object?")} { ${type} get label# ${chooseBody(choose, value)} }`,
        "extension Operators# on Item#? { String operator -() => 'wide'; String call() => 'wide'; }",
        choose(
          "",
          "extension Near# on Item# { String get label# => 'near'; }",
          "extension Near# on Item# { String operator -() => 'near'; }",
          "extension on Item# { String get label# => 'local'; }",
        ),
      ],
      middle: [
        "Item# getItem#() => Item#();",
        choose("final text# = getItem#().label#;", "Object? get text# => getItem#().label#;"),
      ],
      expressions: [
        "text#",
        "-getItem#()",
        "getItem#()()",
        choose("0", "switch (getItem#()) { §Item#(:final label#) => label# }"),
      ],
    };
  },

  extensionType(choose) {
    const { expression, declarations } = chooseConstant(choose, "base");
    return {
      provider: [
        ...declarations,
        `extension type const Id#._(${choose("int", "num", "Object")} _raw) ${choose("", "implements Object")} { const ${chooseConstructor(choose, "Id#")}(int x) : ${choose(`_raw = x + ${expression}`, `this._(x * ${expression})`)}; ${choose("", "int get unused# => 1;", "int _hidden() => 1;")} String show() ${chooseBody(choose, "'id $_raw'")} }`,
      ],
      middle: [
        choose(
          "const first# = Id#(1);",
          "final first# = Id#(1);",
          "extension type const Key#(Id# id) implements Id# {} const first# = Key#(Id#(1));",
        ),
      ],
      expressions: ["first#", "first#.show()", choose("0", "const §Id#(2)")],
    };
  },

  implicitMembers: (choose) => ({
    provider: [
      `class Bag# extends Iterable<int> { ${choose("", "int get length => 1;", "List<int> toList({bool growable = true}) => [9];")} ${choose("Iterator<int>", "Cursor#")} get iterator => Cursor#(); }`,
      `class Cursor# implements Iterator<int> { int _index = 0; ${choose("int get current => _index;", "final int current = 4;")} bool moveNext() => _index++ < 2; }`,
      `class Key# { const Key#(); ${choose("", "String toString() => 'key';", markInvalid("bool operator ==(Object other) => true;"), markInvalid("int get hashCode => 1;"))} }`,
    ],
    middle: ["Bag# getBag#() => Bag#();", "const key# = Key#();"],
    expressions: ["[for (final item in getBag#()) item, ...getBag#()]", "const {key#: 1}"],
  }),
};
