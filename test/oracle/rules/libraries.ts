import { chooseInteger, markInvalid, type Rule } from "../grammar.ts";

/** SDK libraries, each with a class that it declares or re-exports, and a constant of that class. */
const SDK_NAMES = [
  "dart:io HttpStatus ok",
  "dart:io HttpHeaders dateHeader",
  "dart:io FileMode read",
  "dart:typed_data Endian big",
  "dart:isolate Isolate immediate",
];

/** Imports, prefixes, re-exports, parts and shadowed names. */
export const LIBRARY_RULES: Record<string, Rule> = {
  shadowedSdkName(choose) {
    const [uri = "", type = "", member = ""] = choose(...SDK_NAMES).split(" ");
    const prefix = choose("", "sdk#");
    const suffix = prefix ? ` as ${prefix};` : ";";
    const [sdkImport, ownImport] = [`import '${uri}'${suffix}`, `import 'shadow#.dart'${suffix}`];
    return {
      files: { "shadow#.dart": `class ${type} { static const ${member} = ${chooseInteger(choose)}; }\n` },
      directives: [choose(sdkImport, ownImport, `${sdkImport}\n${ownImport}`)],
      provider: [`const status# = ${prefix && `${prefix}.`}${type}.${member};`],
      expressions: ["const [§status#]"],
    };
  },

  shadowedCoreName: (choose) => ({
    files: {
      "core#.dart": `${choose("class Stopwatch {}", "", "typedef Stopwatch = int;")}\nint other# = 0;\n`,
    },
    directives: [
      choose(
        "",
        "import 'core#.dart';",
        "import 'core#.dart' hide Stopwatch;",
        "import 'core#.dart' show other#;",
      ),
    ],
    provider: ["List<Stopwatch> getWatches#() => [];", choose("", "int usesNothing# = 0;")],
    expressions: ["§getWatches#()", "§getWatches#().whereType<Stopwatch>().length"],
  }),

  replacedImport(choose) {
    const prefix = choose("", "config#");
    const uri = choose(
      "'left#.dart'",
      "'right#.dart'",
      "'package:app/left#.dart'",
      "'relay#.dart'",
      "'left#.dart' if (dart.library.io) 'right#.dart'",
    );
    return {
      files: {
        "left#.dart": `const mode# = ${chooseInteger(choose)};\nextension Left# on bool { int get side# => 1; }\n`,
        "right#.dart": "const mode# = 'right';\nextension Right# on bool { String get side# => 'r'; }\n",
        "relay#.dart": `export '${choose("left", "right")}#.dart'${choose("", " hide Unknown")};\n`,
      },
      directives: [`import ${uri}${prefix && ` as ${prefix}`};`],
      provider: [
        choose(
          `const setting# = ${prefix && `${prefix}.`}mode#;`,
          "final setting# = true.side#;",
          "Object get setting# => true.side#;",
        ),
      ],
      expressions: ["§setting#"],
    };
  },

  reExport: (choose) => ({
    files: {
      "inner#.dart": `const shared# = ${chooseInteger(choose)};\n${choose("", "int added#() => 1;", "class Added# {}", markInvalid("int rival#() => 1;"))}\n`,
      "rival#.dart": "int rival#() => 2;\n",
    },
    directives: [
      `export 'inner#.dart'${choose("", " show shared#, rival#", " hide added#", markInvalid(" hide shared#"))};`,
      "export 'rival#.dart';",
    ],
    provider: [choose("", "const shared# = 'own';", "int unrelated#() => 1;")],
    expressions: ["const [§shared#]", "§rival#()"],
  }),

  shadowedMember: (choose) => ({
    provider: [choose("", "String get title# => 'top level';", "int title# = 1;"), "class Page# {}"],
    middle: [
      "class Titled# { bool get title# => true; }",
      `class Book# extends Titled# { ${choose("late final heading = title#;", "Object get heading => title#;")} }`,
    ],
    expressions: ["Book#().heading"],
  }),

  emptyPart(choose) {
    const content = choose("", "// Empty.", "int late#() => 1;", "int late#() => 2; class Late# {}");
    return {
      files: {
        "owner#.dart": `${choose("", "library;\n")}part 'piece#.dart';\nint own#() => ${chooseInteger(choose)};\n`,
        "piece#.dart": `part of 'owner#.dart';\n${content}\n`,
      },
      directives: ["export 'owner#.dart';"],
      provider: [],
      expressions: ["§own#()", choose("0", content.includes("late#") ? "§late#()" : "1")],
    };
  },

  removedImport(choose) {
    const state = choose(
      "imported",
      "unused",
      "unused and malformed",
      "deleted",
      markInvalid("imported and malformed"),
    );
    const text = `int draft#() { return ${chooseInteger(choose)}; ${state.endsWith("malformed") ? "" : "}"}\n`;
    const isImported = state.startsWith("imported");
    return {
      files: state === "deleted" ? undefined : { "draft#.dart": text },
      directives: [isImported ? "import 'draft#.dart';" : ""],
      provider: [`int useDraft#() => ${isImported ? "draft#()" : "0"};`],
      expressions: ["§useDraft#()"],
    };
  },
};
