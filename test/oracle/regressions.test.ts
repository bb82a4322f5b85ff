import { expect, test } from "vitest";
import { createProgram, launchProgram, sdk } from "../support/program.ts";
import { QUERY_LOOP_MAIN } from "../support/project.ts";
import { compareKernels } from "./compare-kernels.ts";
import { COMPILE_ERROR, runFresh } from "./compare-output.ts";
import { ScenarioProject } from "./scenario-project.ts";
import { ENTRY_FILE, EXPERIMENT_FLAG, type Files } from "./scenario.ts";

interface Regression {
  /** The files in `lib/`. Each marks its edits as `«before→after»`. `value.dart` imports `a.dart`. */
  files: Files;
  expression: string;
  expected: string;
}

const REGRESSIONS: Record<string, Regression> = {
  "a private constructor removes the default one": {
    files: { "a.dart": "class Util { «→Util._();» int f() => 1; }" },
    expression: "Util().f()",
    expected: COMPILE_ERROR,
  },
  "an empty part gains a function": {
    files: { "a.dart": "part 'b.dart';", "b.dart": "part of 'a.dart';«→ int f() => 2;»" },
    expression: "«1→f()»",
    expected: "2",
  },
  "an import replaces a name that an SDK library re-exports": {
    files: {
      "a.dart": "import '«dart:io→b.dart»'; const ok = HttpStatus.ok;",
      "b.dart": "class HttpStatus { static const ok = 1; }",
    },
    expression: "ok",
    expected: "1",
  },
  "a sealed class gains a subclass through a typedef": {
    files: {
      "a.dart":
        "sealed class R<T> {} typedef I = R<int>; class Done extends I {} «→class Wait extends I {}» I f() => Done();",
    },
    expression: "switch (f()) { Done() => 1 }",
    expected: COMPILE_ERROR,
  },
  "a typedef in another library makes a private class a sealed class's subtype": {
    files: {
      "a.dart":
        "import 'b.dart'; sealed class R {} class Done extends R {} class _Wait extends I {} R f() => Done();",
      "b.dart": "import 'a.dart'; typedef I = «Object→R»;",
    },
    expression: "switch (f()) { Done() => 1 }",
    expected: COMPILE_ERROR,
  },
  "a comma makes a conditional element a record": {
    files: { "a.dart": "const row = [if (true) (1«→,»)];" },
    expression: "row",
    expected: "[(1)]",
  },
  "the initializer of a const new constructor changes": {
    files: { "a.dart": "class P { final int v; const new(int x) : v = x«→ + 100»; }" },
    expression: "const P(1).v",
    expected: "101",
  },
  "a constant that a primary constructor's body uses changes": {
    files: { "a.dart": "const _step = «1→2»; class const P(int x) { final int v; this : v = x + _step; }" },
    expression: "const P(1).v",
    expected: "3",
  },
  "a file gets an open bracket and loses its import": {
    files: { "a.dart": "«import 'b.dart';→» int f() => «g()→2»;", "b.dart": "int g() { return 1; «}→»" },
    expression: "f()",
    expected: "2",
  },
  "a private class prevents the promotion of a field": {
    files: {
      "a.dart":
        "final class C { final int? _x = 1; } «→class _D { int? _x; }» final read = (C c) => c._x != null ? c._x : 0;",
    },
    expression: "read(C()) + 1",
    expected: COMPILE_ERROR,
  },
};

function selectVersion(files: Files, expression: string, group: "$1" | "$2"): Files {
  const libraries = { ...files, "value.dart": `import 'a.dart';\nObject? value() { return ${expression}; }` };
  const entries = Object.entries(libraries).map(
    ([name, text]) => [`lib/${name}`, text.replace(/«(.*?)→(.*?)»/gs, group)] as const,
  );
  return {
    ...Object.fromEntries(entries),
    [ENTRY_FILE]: QUERY_LOOP_MAIN,
    "bin/once.dart": "import 'package:app/value.dart';\nvoid main() => print(value());",
  };
}

test.each(Object.entries(REGRESSIONS))(
  "a reload equals dart run when %s",
  async (_, { files, expression, expected }) => {
    const project = new ScenarioProject(selectVersion(files, expression, "$1"));
    const { program, sendQuery } = await launchProgram(project, { vmAdditionalArgs: [EXPERIMENT_FLAG] });
    await sendQuery();
    project.writeVersion(selectVersion(files, expression, "$2"));
    // This is the first report, which no verification has corrected.
    const { outcome } = await program.reload();
    expect(outcome).toBe(expected === COMPILE_ERROR ? "compileError" : "applied");
    if (outcome === "applied") expect(await sendQuery()).toBe(`2 ${expected}`);
    expect((await runFresh(sdk, project.getPath("bin/once.dart"))).trim()).toBe(expected);
  },
);

test.each([
  {
    name: "a private method of a class that an importer implements",
    files: {
      "a.dart": "export 'b.dart'; import 'b.dart'; class Fake implements B {}",
      "b.dart": "class B { «→void _f() {}» }",
    },
    expression: "Fake()",
  },
  {
    name: "an error in a file with an extension type",
    files: { "a.dart": "extension type Id(int id) {} int f() { return «1→missing»; }" },
    expression: "f()",
  },
  {
    name: "a rejected rename of a constructor",
    files: { "a.dart": "class A { A«→.named»(); }" },
    expression: "A()",
  },
])("the kernel equals a cold compile after $name, and after its undo", async ({ files, expression }) => {
  const createVersion = (group: "$1" | "$2") => ({
    label: group,
    files: selectVersion(files, expression, group),
  });
  const { mismatch } = await compareKernels(sdk, [
    createVersion("$1"),
    createVersion("$2"),
    createVersion("$1"),
  ]);
  expect(mismatch?.detail).toBeUndefined();
});

test("the unused branch of a conditional import is read again when it is imported", async () => {
  const createVersion = (a: string, b: string) => ({
    label: a,
    files: selectVersion({ "a.dart": a, "b.dart": b }, "f()", "$1"),
  });
  const { mismatch } = await compareKernels(sdk, [
    createVersion("import 'b.dart'; int f() => g();", "int g() => 1;"),
    createVersion("import 'b.dart' if (dart.library.io) 'dart:io'; int f() => 0;", "int g() => 1;"),
    createVersion("import 'b.dart'; int f() => g();", "int g() => 2;"),
  ]);
  expect(mismatch?.detail).toBeUndefined();
});

test("an error in a constant includes the compiler's context", async () => {
  const project = new ScenarioProject(
    selectVersion({ "a.dart": "const ids = {'a': 1, 'a': 2};" }, "ids", "$1"),
  );
  const { problems } = await createProgram(project).program.launch();
  expect(problems[0]?.message).toMatch(
    /^Constant evaluation error:\na\.dart:1:\d+: Context: The key '"a"' conflicts/,
  );
});
