import { chooseInteger, chooseTypedValue, markInvalid, type Rule } from "../grammar.ts";

/** Edits that reach the client through other declarations, so that it names nothing that changed. */
export const PROPAGATION_RULES: Record<string, Rule> = {
  indirectType(choose) {
    const { type, value } = chooseTypedValue(choose);
    return {
      provider: [
        `class Root# { ${type} get first => ${value}; } class Other# { String get first => ''; }`,
        `class Leaf# ${choose("extends Root#", "extends Other#", "implements Root#")} { noSuchMethod(i) => null; ${choose("", `${type} operator [](int i) => ${value};`, "int call() => 1;")} }`,
      ],
      middle: [
        choose(
          "Leaf# fetch#() => Leaf#();",
          "final fetch# = Leaf#.new;",
          "typedef _Alias# = Leaf#; _Alias# fetch#() => .new();",
          "class _Sub# extends Leaf# {} final fetch# = () => _Sub#();",
          "extension _Of# on int { Leaf# get leaf => Leaf#(); } final fetch# = () => 1.leaf;",
        ),
      ],
      expressions: [
        choose("fetch#().first", "[fetch#(), 1]", markInvalid("fetch#()[0]"), markInvalid("fetch#()()")),
      ],
    };
  },

  inheritedConstructor(choose) {
    const name = choose("", ".of");
    return {
      provider: [
        `class Start# { final ${choose("num", "Object", "int")} _n; ${choose("", "final _tag = 1;")} const Start#${name}([this._n = ${chooseInteger(choose)}]); ${choose("", "Start#.extra() : _n = 0;")} } mixin Empty# {}`,
      ],
      middle: [
        `${choose("typedef Step# = Start#;", "class Step# = Start# with Empty#;")}`,
        choose(
          `class End# extends Step# { const End#([super.n]) : super${name}(); }`,
          `class End# extends Step# with Empty# { const End#() : this._(); const End#._() : super${name}(); }`,
          `abstract class End# { const factory End#() = _Last#; } class _Last# extends Step# implements End# { const _Last#() : super${name}(); }`,
        ),
        "const end# = End#(); Object accept#(End# end) => end;",
      ],
      expressions: [choose("end#", "const End#()", "End#.new", "accept#(const .new())")],
    };
  },

  inheritedMember: (choose) => ({
    provider: [
      `abstract class Top#<T> { ${choose("", "void put(T item) {}", "void put(covariant Object? item) {}", "void put(Object? item);")} ${choose("", "void _hidden() {}", "void _hidden([int a = 1]) {}", "int _hidden = 1;")} ${choose("void a() {} void b() {}", "void b() {} void a() {}")} }`,
    ],
    middle: [`abstract class Link# ${choose("extends", "implements")} Top#<int> {}`],
    client: [`class Bottom# ${choose("extends", "implements")} Link# { noSuchMethod(i) => null; }`],
    expressions: ["Bottom#()"],
  }),

  renamedFile(choose) {
    const name = choose("first", "second", "third");
    const directive = choose(
      `export '${name}#.dart';`,
      `export 'via#.dart';`,
      markInvalid("export 'first#.dart';"),
    );
    return {
      files: {
        [`${name}#.dart`]: `import 'PROVIDER';\nclass Moved# extends ${choose("Stay#", "Object")} { int get id => ${chooseInteger(choose)}; }\n`,
        "via#.dart": `export '${name}#.dart'${choose("", " show Moved#", markInvalid(" hide Moved#"))};\n`,
      },
      directives: [directive],
      provider: ["class Stay# {}"],
      middle: [choose("Moved# obtain#() => Moved#();", "final obtain# = () => Moved#();")],
      expressions: ["obtain#().id"],
    };
  },

  droppedLibrary(choose) {
    const state = choose("exported", "unused", "unused and outdated");
    const name = state.endsWith("outdated") ? "renamed#" : "origin#";
    return {
      files: { "dropped#.dart": "import 'PROVIDER';\nint echo#() => origin#();\n" },
      directives: [state === "exported" ? "export 'dropped#.dart';" : ""],
      provider: [`int ${name}(${choose("", "[int a = 1]")}) => 1; const steady# = 1;`],
      expressions: ["§steady#"],
    };
  },
};
