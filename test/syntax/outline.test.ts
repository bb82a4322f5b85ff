import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getAllDeclarations } from "../../src/syntax/declaration.ts";
import { getUriDirectives } from "../../src/syntax/directives.ts";
import { getFileSignature } from "../../src/syntax/file-signature.ts";
import { isBodyEdit } from "../../src/syntax/library-diff.ts";
import { findMain, findType, hasIdentifier } from "../../src/syntax/lookup.ts";
import { getOutline } from "../../src/syntax/outline.ts";
import { isWellFormed } from "../../src/syntax/well-formed.ts";

const SAMPLE = [
  "\uFEFF#!/usr/bin/env dart",
  "@Tags(['a']) library;",
  "import 'a' '.dart' if (dart.library.io == 'true') r\"b.dart\" as p;",
  "export 'c.dart' show C; part 'd.dart';",
  "/* outer /* class Hidden {} */ still */",
  "var a = Map<int, int>(), b = 1 < 2, c = '''${'}' + '$d'}",
  "''';",
  "@override (int, {int b})? pair() async { }",
  "void Function<T>(T)? callback; typedef int Old(int a); typedef New<T> = List<T>;",
  "abstract base class A<T extends List<List<T>>> extends B with C, D {",
  "  A.named() : x = {}, y = switch (1) { _ => 2 } { }",
  "  const factory A() = _A<T>.b;",
  "  bool operator >=(o) => true; operator []=(i, v) {}",
  "  get get => 1; set set(v); static late final int operator;",
  "}",
  "enum E { a, b<int>.c(1); const E(); } mixin M on A {} class N = A with M;",
  "extension on int {} extension type const Id._(int value) implements int {}",
  "Future<void> main(List<String> args,) async {}",
].join("\r\n");

test("parses the kind and name of each declaration", () => {
  const outline = getOutline(SAMPLE);
  expect(outline.isComplete).toBe(true);
  expect(
    getAllDeclarations(outline)
      .map(({ kind, name }) => `${kind} ${name}`)
      .join(", "),
  ).toBe(
    "variable a, variable b, variable c, function pair, variable callback, typedef Old, " +
      "typedef New, class A, constructor A.named, constructor A, operator >=, operator []=, " +
      "getter get, setter set, variable operator, enum E, enumValue a, enumValue b, " +
      "constructor E, mixin M, class N, extension , extensionType Id, function main",
  );
});

test("lists every URI with its line", () => {
  expect(getUriDirectives(SAMPLE)).toEqual([
    { kind: "import", uri: "a.dart", prefix: "p", line: 3 },
    { kind: "import", uri: "b.dart", prefix: "p", line: 3 },
    { kind: "export", uri: "c.dart", line: 4 },
    { kind: "part", uri: "d.dart", line: 4 },
  ]);
  expect(getUriDirectives("part of 'a.dart';")).toEqual([{ kind: "partOf", uri: "a.dart", line: 1 }]);
});

test.each([
  "import 'z;.dart'; export 'a.dart'; f() {}",
  "export /* ; */ 'a.dart'; f() {}",
  "export // import 'z.dart';\n 'a.dart';",
  "export 'a.dart'; /// import 'z.dart';\nf() {}",
  "export r'a.dart'; f() { print(\"import 'z.dart';\"); }",
  "part /* c */ of 'a.dart'; f() {",
])("finds the last directive of %j", (text) => {
  expect(getUriDirectives(text).at(-1)?.uri).toBe("a.dart");
});

test("finds main, types and identifiers", () => {
  expect(findMain(SAMPLE)).toEqual({
    line: 18,
    signature: "Future < void > main ( List < String > args )",
  });
  expect(findMain("class A { main() {} }")).toBeUndefined();
  expect(findType(SAMPLE, "A")).toEqual({ line: 10, column: 21 });
  expect(findType("\uFEFFenum E { a }", "E")).toEqual({ line: 1, column: 6 });
  expect(findType(SAMPLE, "Hidden")).toBeUndefined();
  for (const code of ["stdin.x", "'$stdin'", "'${a(stdin)}'"])
    expect(hasIdentifier(code, "stdin")).toBe(true);
  for (const text of ["// stdin", "r'$stdin'", "'\\$stdin'", "'${a}stdin${b}'", "stdin2"])
    expect(hasIdentifier(text, "stdin")).toBe(false);
});

test.each([
  "f() {",
  "f() { g(] }",
  "var a = 'b;\n",
  "var a = '${b';",
  "/* /* */",
  "int _helper\nvoid f() {}",
  "int _helper()\nvoid f() {}",
  "int f() =>\nint g() => 1;",
  "var a = 1\nvar b = 2;",
  "var a = 1 + ;",
  "class A\nclass B {}",
  "class A extends {}",
  "class A { int }",
  "class A { x; }",
  "enum E { a b }",
  "import 'a.dart'\nimport 'b.dart';",
  "import 'a.dart'\nint a;",
  "@override",
])("%j is not well formed", (text) => {
  expect(isWellFormed(text)).toBe(false);
});

test("a randomly mutated file is parsed without an exception", async () => {
  const fragment = fc.constantFrom(..."{}()[]<>'\"\\$;,=@:.\n", "${", "/*", "=>", "class ", "r'", "");
  const mutations = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(12), fragment), { maxLength: 6 });
  await fc.assert(
    fc.property(mutations, (changes) => {
      const text = changes.reduce(
        (text, [offset, deleteCount, insertion]) =>
          text.slice(0, offset) + insertion + text.slice(offset + deleteCount),
        SAMPLE,
      );
      const { offsets } = getOutline(text).tokens;
      expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
      getUriDirectives(text);
      expect(isBodyEdit({ text }, { text })).toBe(isWellFormed(text));
      expect(getFileSignature({ text }) !== undefined).toBe(isWellFormed(text));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(["(", "a<", "'${", "/*", "class A {", "a.", "@a ", "final ", "get a ", "a b, ", "1_"])(
  "100,000 repetitions of %j neither overflow the stack nor take quadratic time",
  (fragment) => {
    expect(isWellFormed(fragment.repeat(100_000))).toBe(false);
  },
  15_000,
);
