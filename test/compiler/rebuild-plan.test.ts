import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { planRebuild } from "../../src/compiler/rebuild-plan.ts";
import { findSdk } from "../../src/sdk/find-sdk.ts";
import { Packages } from "../../src/sdk/packages.ts";

const environment = { sdk: await findSdk(), packages: Packages.loadConfig(undefined) };
const LIBRARIES = {
  "plain.dart": "int helper() => 1; class Thing {}",
  "other.dart": "class Thing {}",
  "shadow.dart": "class Duration {}",
  "barrel.dart": "export 'shadow.dart';",
  "shout.dart": "extension Shout on String { int get loud => 1; }",
  "minus.dart": "extension Minus on String { int operator -(int n) => n; }",
};
/** Uses each public name that `EDITS` declare. */
const USER = `import 'a.dart';
class User extends A with M {}
use() => [a, c, count, f, g, helper, names, xs, E, S];
useMembers() => f().m();`;

/** Plans the edit that `files` mark as `«before→after»`. An empty text is a missing file. */
function planEdit(files: Record<string, string>) {
  const selectVersion = (group: string) =>
    new Map(
      Object.entries(files)
        .map(([name, text]) => [join(tmpdir(), name), text.replace(/«(.*?)→(.*?)»/gs, group)] as const)
        .filter(([, text]) => text !== ""),
    );
  const [before, after] = [selectVersion("$1"), selectVersion("$2")];
  const changedPaths = [...before.keys()].filter((path) => before.get(path) !== after.get(path));
  const readText = (path: string) =>
    path.startsWith(environment.sdk.root) && existsSync(path) ? readFileSync(path, "utf8") : after.get(path);
  const base = new Map([...before].map(([path, text]) => [path, { uri: "", text }]));
  const plan = planRebuild(environment, base, changedPaths, readText);
  const dependents = new Set(plan.dependents).difference(new Set(changedPaths));
  return { ...plan, dependents: Array.from(dependents, (path) => basename(path, ".dart")).sort() };
}

/** Each source marks its edits as `«before→after»`. */
const EDITS = {
  bodies: {
    "a block body": "int f() { return «1→2»; }",
    "a method and a constructor body": "class A { A() : x = {} { «→f();» } m() { «→g();» } }",
    "comments and whitespace": "«→/// Doc\n»class A «{→\r\n{ /* a /* b */ */» }",
    "a body in a file with a mixin": "f() { «→g();» } mixin M { m() {} }",
    "a mixin body": "mixin M { m() { «→f();» } }",
  },
  library: {
    "an arrow body": "int f() => «1→2»;",
    "a helper that a mixin calls": "mixin M { m() { _f(); } } _f(«→[int a = 1]») {}",
    "an async marker": "Future<void> f() «→async» {}",
    "a new private helper": "int f() { return «1→_g()»; } «→int _g() => 2;»",
    "a removed private helper": "f() {} «int _g() => 2;→»",
    "a private signature": "f() {} int _g(«→int a») => 2;",
    "a private const and variable": "«→const _a = 1; var _b = [1];» final c = <int>[];",
    "a private class": "class A {} «→class _B extends A { int x = 0; }»",
    "a field of a private class": "Object f() => _B(); class _B { «→int x = 0;» }",
    "a private field of an exposed private class": "_B f() => _B(); class _B { «→int _x = 0;» }",
    "a private method called on this": "class A { m() { «→_h(); this._h(); f(on: _h);» } «→void _h() {}» }",
    "a removed private method": "class A { «void _h() {}→» }",
    "an import that is replaced by its exporter": "import '«shadow→barrel».dart'; Duration f() {}",
    "an import of a large SDK library": "«→import 'dart:io';» final names = <String>[];",
    "a private static": "class A { «→static int _n = 0;» }",
    "a typed initializer": "int count = «1→2 + 3»;",
    "a literal of the same type": "var count = «1→2»; final name = «'a'→'b'»;",
    "an initializer list": "class A { final int x; A() : x = «1→2»; }",
    "a private constructor": "final class A { A._of(«→int x»); factory A() => A._of(«→1»); }",
    "a body of a constructor without the type's name":
      "class A { new() { «→f();» } factory of() => «A()→throw 1»; }",
    "the body of a primary constructor": "class A(int x) { final int y; this : y = «1→2» { «→f();» } }",
    "a trailing comma": "void f(int a«→,») {}",
    "a private extension": "«→extension on int { int get twice => 2; }» final a = <int>[];",
    "an SDK import": "«→import 'dart:math';» final xs = <int>[]; int f(int max) { return «1→pi»; }",
    "a project import": "«→import 'plain.dart';» Duration f(String helper) { «→helper();» }",
    "a removed import": "«import 'shadow.dart';→» String f() {}",
    "a longer show list": "import 'plain.dart' show Thing«→, helper»; Thing f() {}",
    "an extension that only bodies use": "«→import 'shout.dart';» int f() => 'a'.loud;",
  },
  importers: {
    "a public function": "f() {} «→int g() => 2;»",
    "a public signature": "f(«→int a») {}",
    "a public member": "class A { «→m() {}» }",
    "a default value": "f([int a = «1→2»]) {}",
    "a public const": "const a = «1→2»;",
    "a private const in a default value": "f([int a = _b]) {} const _b = _c; const _c = «1→2»;",
    "an inferred type": "var a = «1→1.5»;",
    "a type inferred through private names": "var a = _b; var _b = _f(); «int→num» _f() => 1;",
    "a type inferred through a private member": "var a = _B()._x; class _B { «int→num» _x = 1; }",
    "a type inferred through an operator":
      "var a = 'a' - 1; extension on String { «int→num» operator -(n) => n; }",
    "a parameter typed by a private field": "final class A { A(this._x); «int→num» _x; }",
    "a late final that gains an initializer": "late final int a«→ = 1»;",
    "a record made from parentheses": "var a = (1«→,»);",
    "a member of an exposed private class": "_B f() => _B(); class _B { «→m() {}» }",
    "a private field in the layout of subclasses": "class A { «→int _x = 0;» }",
    "a private field of a private superclass": "class A extends _B {} class _B { «→int _x = 0;» }",
    "a private field exposed by a typedef": "typedef A = _B; class _B { «→int _x = 0;» }",
    "a private field of a constant": "const a = _B(); class _B { const _B(); final int _x = «1→2»; }",
    "a const constructor's initializer list": "class A { final int x; const A() : x = «1→2»; }",
    "a named constructor of a private class":
      "const Object a = _B.of(1); class _B { final int x; const _B.of(int y) : x = y * «2→3»; }",
    "a private constructor used by a constant":
      "const a = A._of(); class A { final int x; const A._of() : x = «1→2»; }",
    "a redirecting factory": "abstract class A { factory A() = «_B→_C»; } class _B {} class _C {}",
    "an abstract private method": "abstract class A { «→void _h();» }",
    "a private field of a mixin": "mixin M { «→int _x = 0;» }",
    "a private subclass of a sealed class": "sealed class S {} «→class _B extends S {}»",
    "a private enum value": "enum E { a«→, _b» }",
    "an export": "«→export 'plain.dart';» f() {}",
    "a language version": "«→// @dart=3.0\n»f() {}",
    "an import that shadows dart:core": "«→import 'barrel.dart';» Duration f() {}",
    "a removed import that shadowed dart:core": "«import 'shadow.dart';→» Duration f() {}",
    "an import replaced by another": "import '«plain→other».dart'; Thing f() {}",
    "an import that shadows an inherited name":
      "«→import 'dart:math';» class A extends B { late var a = max; }",
    "an imported extension in an inferred type": "«→import 'shout.dart';» var a = 'a'.loud;",
    "an imported operator in an inferred type": "«→import 'minus.dart';» var a = 'a' - 1;",
    "an import that cannot be read": "«→import 'missing.dart';» f() {}",
    "a record made from a conditional element": "const a = [if (true) (1«→,»)];",
    "a first constructor that is private": "final class A { «→A._();» }",
    "a private subclass of a sealed class's alias":
      "sealed class S {} typedef _T = S; «→class _B extends _T {}»",
    "a private class that prevents promotion": "var a = (_A a) => a._x; class _A {} «→class _B { int? _x; }»",
    "a private type that changes its kind": "«class→mixin» _A {}",
    "a constant that a const factory reaches":
      "final class A { const factory(int x) = A._of; const new _of(int x) : assert(x > «1→2»); }",
    "a const primary constructor's body": "class const A(int x) { final int y; this : y = «1→2»; }",
    "an unknown member that starts with a reserved word": "class A { super(int x) => «1→2»; }",
    "an unknown kind of const function": "const int f() => «1→2»;",
    "an unknown modifier": "augment class A { int f() => «1→2»; }",
    "an unclosed brace": "f() { «→{» }",
  },
};

describe.each(Object.entries(EDITS))("the scope of the rebuild is %s", (expectedScope, edits) => {
  test.each(Object.entries(edits))("%s", (_, source) => {
    // A library that applies a mixin is rebuilt with it, whatever the edit.
    const user = expectedScope === "importers" ? USER : USER.replace(" with M", "");
    const { isNarrow, dependents, firstReadOverrides } = planEdit({
      ...LIBRARIES,
      "a.dart": source,
      "user.dart": user,
    });
    const narrowScope = firstReadOverrides.size > 0 ? "library" : "bodies";
    expect(!isNarrow || dependents.includes("user") ? "importers" : narrowScope).toBe(expectedScope);
  });
});

test.each<[string, Record<string, string>, string[]]>([
  [
    "a signature goes no further than the code that calls it",
    { a: "f(«→[int n = 0]») {}", b: "import 'a.dart'; g() { f(); }", c: "import 'b.dart'; h() => g();" },
    ["b"],
  ],
  [
    "a constant goes on through the constants that contain it",
    {
      a: "const n = «1→2»;",
      b: "import 'a.dart'; const m = n; const k = 0;",
      c: "import 'b.dart'; f() => m;",
      d: "import 'b.dart'; f() => k;",
    },
    ["b", "c"],
  ],
  [
    "a member affects subtypes, and only the namesakes that can obtain its type",
    {
      a: "class A { «→void close() {}» } class Other { void close() {} }",
      b: "import 'a.dart'; class B extends A {}",
      c: "import 'b.dart'; f(B b) => b.close();",
      d: "import 'a.dart'; f(Other other) => other.close();",
    },
    ["b", "c"],
  ],
  [
    "a private method affects only the types that implement its class",
    {
      a: "class A { «→void _h() {}» }",
      b: "import 'a.dart'; class B extends A {}",
      c: "import 'b.dart'; class C implements B {}",
    },
    ["c"],
  ],
  [
    "an export affects its exporters and the users of its names",
    {
      a: "«→export 'n.dart';» f() {}",
      n: "«→class N {}»",
      b: "export 'a.dart';",
      c: "import 'b.dart'; N? n;",
      d: "import 'b.dart'; g() => f();",
    },
    ["b", "c"],
  ],
  [
    "a deleted file affects the users of its names",
    {
      a: "«export 'n.dart';→» f() {}",
      n: "«class N {}→»",
      c: "import 'a.dart'; N? n;",
      d: "import 'a.dart'; g() => f();",
    },
    ["c"],
  ],
  [
    "a library directive affects nothing",
    { a: "library «a→»; f() {}", b: "import 'a.dart'; g() => f();" },
    [],
  ],
])("%s", (_, libraries, expected) => {
  const files = Object.entries(libraries).map(([name, text]) => [`${name}.dart`, text] as const);
  expect(planEdit(Object.fromEntries(files))).toMatchObject({ isNarrow: true, dependents: expected });
});

test("a deleted file that is still imported gets a wide rebuild", () => {
  expect(planEdit({ "a.dart": "«f() {}→»", "b.dart": "import 'a.dart';" }).isNarrow).toBe(false);
});

test("an edit that affects most importers gets a wide rebuild", () => {
  const users = Array.from(
    { length: 40 },
    (_, index) => [`user${index}.dart`, "import 'a.dart'; f() => n;"] as const,
  );
  expect(planEdit({ "a.dart": "const n = «1→2»;", ...Object.fromEntries(users) }).isNarrow).toBe(false);
});
