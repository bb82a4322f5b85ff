import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { setLogSink } from "../../src/system/log.ts";
import { createDebugFixture } from "../debug/debug-fixture.ts";
import { IS_SAFE_MODE, launchProgram, testOptimization } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";

/** Launches a program. Returns a function that edits and reloads it, then reports the rebuild and the new value. */
async function launchEditableProgram(files: Record<string, string>) {
  let rebuiltCount = 0;
  const crashes: string[] = [];
  setLogSink((line) => {
    rebuiltCount = Number(/^\[compiler\] .*rebuilt (\d+)$/.exec(line)?.[1] ?? rebuiltCount);
    if (line.includes("The Dart compiler failed")) crashes.push(line);
  });
  onTestFinished(() => setLogSink(undefined));
  const project = createQueryProject(files);
  const { program, sendQuery } = await launchProgram(project);
  const queryValue = async () => (await sendQuery()).replace(/^\d+ /, "");
  await queryValue();
  return async (file: string, from: string, to: string) => {
    project.editFile(file, from, to);
    const { outcome, files, needsRestart } = await program.reload();
    // Recovery hides a crash from the report.
    expect(crashes).toEqual([]);
    return {
      outcome,
      files: files.map((path) => basename(path)),
      rebuiltCount,
      value: await queryValue(),
      staleNames: needsRestart.map(({ name }) => name),
    };
  };
}

test("importers use the edited named constructors of a private class", async () => {
  const applyEdit = await launchEditableProgram({
    "lib/delay.dart": `abstract class Delay { const factory Delay.after(int n) = _Delay.after; }
class _Delay implements Delay {
  final int ms;
  const _Delay.after(int n) : ms = n * 100;
  String toString() => '$ms';
}
abstract class Store { factory Store() = _Store.open; }
class _Store implements Store { factory _Store.open() = _Disk; }
class _Disk implements _Store { String toString() => 'disk'; }
class _Memory implements _Store { String toString() => 'memory'; }
`,
    "lib/value.dart": "import 'delay.dart';\nvalue() => '${const Delay.after(2)} ${Store()}';",
  });
  expect(await applyEdit("lib/delay.dart", "100", "250")).toMatchObject({ value: "500 disk" });
  expect(await applyEdit("lib/delay.dart", "= _Disk", "= _Memory")).toMatchObject({ value: "500 memory" });
});

testOptimization(
  "a library with parts is rebuilt without its importers, unless the edit is visible to them",
  async () => {
    const applyEdit = await launchEditableProgram({
      "lib/model.dart":
        "library model;\npart 'model.g.dart';\nconst limit = _limit;\nString text() => _text();",
      "lib/model.g.dart": "part of model;\nconst _limit = 1;\nString _text() => 'a';",
      "lib/barrel.dart": "export 'model.dart';",
      "lib/value.dart": "import 'barrel.dart';\nvalue() => '${text()} $limit';",
    });
    const [library, part] = ["lib/model.dart", "lib/model.g.dart"];
    expect(await applyEdit(part, "'a';", "_b; String get _b => 'b';")).toMatchObject({
      rebuiltCount: 2,
      value: "b 1",
    });
    expect(await applyEdit(library, "_text();", "_text() + _c; const _c = 'c';")).toMatchObject({
      rebuiltCount: 2,
      value: "bc 1",
    });
    expect(await applyEdit(part, "'b';", "'b'; String later() => 'd';")).toMatchObject({ rebuiltCount: 3 });
    expect(await applyEdit("lib/value.dart", "text()", "later()")).toMatchObject({
      rebuiltCount: 1,
      value: "d 1",
    });
    expect(await applyEdit(part, "_limit = 1", "_limit = 2")).toMatchObject({
      rebuiltCount: 3,
      value: "d 2",
    });
    expect(await applyEdit(part, "later()", "sooner()")).toMatchObject({ outcome: "compileError" });
  },
);

testOptimization("an old closure is listed only while it is reachable", async () => {
  const applyEdit = await launchEditableProgram({
    "lib/routes.dart": "String Function() route() { return () => 'old'; }",
    "lib/value.dart": "import 'routes.dart';\nvar callback = route();\nvalue() { return '1' + callback(); }",
  });
  const staleNames = ["closure in route"];
  expect(await applyEdit("lib/routes.dart", "old", "new")).toMatchObject({ value: "1old", staleNames });
  expect(await applyEdit("lib/value.dart", "return", "callback = route(); return")).toMatchObject({
    value: "1new",
    staleNames,
  });
  expect(await applyEdit("lib/value.dart", "'1'", "'2'")).toMatchObject({ value: "2new", staleNames: [] });
});

test("a closure of a function at the very start of its file survives a reload", async () => {
  const applyEdit = await launchEditableProgram({
    "lib/routes.dart": "route() { return () => 'old'; }",
    "lib/value.dart": "import 'routes.dart';\nvar callback = route();\nvalue() { return callback(); }",
  });
  expect(
    await applyEdit("lib/routes.dart", "return () => 'old'", "print([1, 2].join()); return () => 'new'"),
  ).toMatchObject(
    IS_SAFE_MODE
      ? { outcome: "rejected", value: "old" }
      : { outcome: "applied", value: "old", staleNames: ["closure in route"] },
  );
});

test("the file of a mixin is not reported as edited along with its user, and an emptied file is", async () => {
  const applyEdit = await launchEditableProgram({
    "lib/sized.dart": "mixin Sized { int size() => 1; }",
    "lib/spare.dart": "int spare = 0;",
    "lib/value.dart":
      "import 'sized.dart';\nimport 'spare.dart';\nclass Box with Sized {}\nvalue() { return Box().size() + 1; }",
  });
  const singleFileRebuild = { files: ["value.dart"], rebuiltCount: 1 };
  expect(await applyEdit("lib/value.dart", "+ 1", "+ 2")).toMatchObject({ ...singleFileRebuild, value: "3" });
  expect(await applyEdit("lib/value.dart", "+ 2", "+ 3")).toMatchObject({ ...singleFileRebuild, value: "4" });
  expect(await applyEdit("lib/spare.dart", "int spare = 0;", "")).toMatchObject({ files: ["spare.dart"] });
  expect(await applyEdit("lib/value.dart", "+ 3", "+ 4")).toMatchObject({ ...singleFileRebuild, value: "5" });
});

testOptimization(
  "an edit to the file of a mixin rebuilds only the libraries that contain a copy of it",
  async () => {
    const applyEdit = await launchEditableProgram({
      "lib/sized.dart": `class Base { String name() => 'base'; }
mixin Sized<T> on Base { String size() { return 'a'; } }
mixin Odd { String odd() => 'x'; }
String plain() {
  return '1'.trim();
}`,
      "lib/box.dart":
        "import 'sized.dart' as s;\npart 'lid.dart';\nclass Box extends s.Base with s.Sized<List<int>> {}",
      "lib/lid.dart": "part of 'box.dart';\nmixin Lid { String lid() => 'lid'; }",
      "lib/jar.dart": "import 'box.dart';\nclass Jar extends Box with Lid {}",
      "lib/odd.dart": "import 'sized.dart';\nclass Other {}",
      "lib/value.dart": `import 'jar.dart';
import 'odd.dart';
import 'sized.dart';
class Big extends Jar { String size() => super.size() + '!'; }
final big = Big();
value() => '\${big.size()} \${big.lid()} \${plain()} \${Other()}';`,
    });
    const file = "lib/sized.dart";
    const createExpectedResult = (prefix: string) => ({
      rebuiltCount: 4,
      value: expect.stringMatching(`^${prefix} `),
    });
    expect(await applyEdit(file, "'1'", "'2'")).toMatchObject(createExpectedResult("a! lid 2"));
    expect(await applyEdit(file, "'a'", "super.name()")).toMatchObject(createExpectedResult("base! lid 2"));
    expect(await applyEdit(file, "super.name(); }", "_b(); } String _b() => 'b';")).toMatchObject(
      createExpectedResult("b! lid 2"),
    );
    expect(await applyEdit(file, "'2'", "'3'")).toMatchObject(createExpectedResult("b! lid 3"));

    // The indentation hides this mixin application from the header scan, and the compiler then rebuilds every importer.
    await applyEdit("lib/odd.dart", "class Other {}", "  class Other with Odd { toString() => odd(); }");
    expect(await applyEdit(file, "'x'", "'y'")).toMatchObject({ rebuiltCount: 7, value: "b! lid 3 y" });
  },
);

testOptimization(
  "any change to a type that only function bodies reference rebuilds only the libraries with those bodies",
  async () => {
    const applyEdit = await launchEditableProgram({
      "lib/note.dart": `class Note { const Note([this.text = 'a']); final String text; }
enum Tone { soft, loud }
class Size { const Size([this.n = 1]); final int n; }
class Mark { const Mark([this.n = 1]); final int n; }
const mark = Mark();`,
      "lib/page.dart": `import 'note.dart';
const size = Size();
String page() => const Note().text + switch (Tone.values.first) { Tone.soft => 's', Tone.loud => 'l' };`,
      "lib/value.dart":
        "import 'note.dart';\nimport 'page.dart';\nvalue() => '${page()} ${size.n} ${mark.n}';",
    });
    const file = "lib/note.dart";
    expect(await applyEdit(file, "'a'", "'b'")).toMatchObject({ rebuiltCount: 2, value: "bs 1 1" });
    expect(await applyEdit(file, "soft, loud", "loud, soft")).toMatchObject({
      rebuiltCount: 2,
      value: "bl 1 1",
    });
    expect(await applyEdit(file, "enum", "class Card { Card(); }\nenum")).toMatchObject({ rebuiltCount: 1 });
    expect(await applyEdit(file, "Size([this.n = 1", "Size([this.n = 2")).toMatchObject({
      rebuiltCount: 3,
      value: "bl 2 1",
    });
    expect(await applyEdit(file, "Mark([this.n = 1", "Mark([this.n = 3")).toMatchObject({
      rebuiltCount: 2,
      value: "bl 2 3",
    });
    expect(await applyEdit(file, "loud,", "loud, plain,")).toMatchObject({ outcome: "compileError" });
  },
);

test("a name that is declared twice is a compile error, and does not crash the compiler", async () => {
  const applyEdit = await launchEditableProgram({
    "lib/value.dart": "value() => _Box().size;\nclass _Box { final size = 1; }\n",
  });
  const copy = "class _Box { final size = 2; }\n";
  expect(await applyEdit("lib/value.dart", "}\n", `}\n${copy}`)).toMatchObject({ outcome: "compileError" });
  expect(await applyEdit("lib/value.dart", "class _Box", "class _Other")).toMatchObject({ value: "2" });
  expect(await applyEdit("lib/value.dart", "class _Box", "var _n = 0;\nclass _Box")).toMatchObject({
    value: "2",
  });
  const setter = "_n = 0;\nset _n(int n) {}";
  expect(await applyEdit("lib/value.dart", "_n = 0;", setter)).toMatchObject({ outcome: "compileError" });
});

test("an async call from the Debug Console runs to completion in an idle program", async () => {
  const save = "value() => 1;\nsave() async { await null; print('= saved'); }";
  const { dap, launch, triggerWork, readResult } = createDebugFixture(
    createQueryProject({ "lib/value.dart": save }),
  );
  await launch();
  await triggerWork();
  await readResult();
  await dap.evaluateExpression("save()");
  expect(await readResult()).toBe("saved");
});

test("a reload is reported immediately when reassemble pauses in the debugger", async () => {
  const project = createQueryProject({
    "lib/value.dart": `import 'dart:developer';
value() {
  registerExtension('ext.flutter.reassemble', (_, _) async {
    debugger();
    return ServiceExtensionResponse.result('{}');
  });
  return 'one';
}`,
  });
  const { program, sendQuery } = await launchProgram(project);
  await sendQuery();
  const vm = program.vm!;
  await vm.waitUntil(() => vm.mainIsolate?.extensions.size || undefined);
  project.editFile("lib/value.dart", "one", "two");
  const { timings } = await program.reload();
  expect(vm.mainIsolate?.pause?.kind).toBe("PauseBreakpoint");
  expect(timings.reassemble).toBeLessThan(1900);
});

test("a breakpoint still stops after edits that move its line by a few characters", async () => {
  const project = createQueryProject({
    "lib/value.dart": "value() {\n  var text = 'a';\n    text.trim();\n  return text;\n}\n",
  });
  const { launch, setBreakpoints, triggerWork, waitForStop, resume, readResult, reload } =
    createDebugFixture(project);
  await launch(() => setBreakpoints("lib/value.dart", "trim"));
  for (const added of ["b", "cc", "ddd", "eeee", ""]) {
    await triggerWork();
    expect((await waitForStop()).text).toBe("text.trim();");
    await resume();
    await readResult();
    project.editFile("lib/value.dart", "'a", `'a${added}`);
    await reload();
  }
});

test("a file that was previously parsed as a library can become a part", async () => {
  const project = createQueryProject({
    "lib/limit.dart": "const limit = 1;",
    "lib/value.dart": "import 'limit.dart';\nconst most = limit;\nvalue() => most;",
  });
  const { program, sendQuery } = await launchProgram(project);
  project.editFile("lib/value.dart", "const", "part 'value.g.dart';\nconst");
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });
  project.writeFile("lib/value.g.dart", "part of 'value.dart';");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  for (const limit of [2, 3]) {
    // Discarding a speculative compile resets the compiler to its accepted state.
    await program.compileUnsavedText(project.getPath("bin/main.dart"), "main() { nope(); }");
    project.writeFile("bin/main.dart", `${project.readFile("bin/main.dart")}//\n`);
    await program.reload();
    project.writeFile("lib/limit.dart", `const limit = ${limit};`);
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toMatch(new RegExp(` ${limit}$`));
  }
});

test("a breakpoint in a mixin still stops after an edit to its body", async () => {
  const project = createQueryProject({
    "lib/sized.dart":
      "mixin Sized {\n  size() {\n    var text = 'a';\n    text.trim();\n    return text;\n  }\n}\n",
    "lib/box.dart": "import 'sized.dart';\nclass Box with Sized {}",
    "lib/value.dart": "import 'box.dart';\nvalue() => Box().size();",
  });
  const { launch, setBreakpoints, triggerWork, waitForStop, resume, readResult, reload } =
    createDebugFixture(project);
  await launch(() => setBreakpoints("lib/sized.dart", "trim"));
  for (const text of ["ab", "abb"]) {
    project.editFile("lib/sized.dart", "'a", "'ab");
    await reload();
    await triggerWork();
    expect((await waitForStop()).text).toBe("text.trim();");
    await resume();
    expect(await readResult()).toContain(text);
  }
});

test.for(["x//a.dart", "x/a%2Bb.dart", "x/%61.dart", "x/../x/./a.dart"])(
  "a file that is imported as %s is reloaded",
  async (uri) => {
    const file = `lib/x/${decodeURIComponent(basename(uri))}`;
    const applyEdit = await launchEditableProgram({
      "lib/value.dart": `import '${uri}';\nString value() => load();`,
      [file]: "String load() => 'one';",
    });
    expect(await applyEdit(file, "one", "two")).toMatchObject({ outcome: "applied", value: "two" });
    expect(await applyEdit(file, "String", "dynamic")).toMatchObject({ outcome: "applied", value: "two" });
  },
);
