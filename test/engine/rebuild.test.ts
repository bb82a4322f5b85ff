import { expect, onTestFinished, test } from "vitest";
import type { DebuggerHooks } from "../../src/reloaders/reloader.ts";
import { WarmPool } from "../../src/targets/local/warm-pool.ts";
import { setLogSink } from "../../src/system/log.ts";
import { CACHE_STORED, captureLog, VERIFIED_EQUAL } from "../support/log.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { launchProgram } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";

const CORE = `const step = 1;
const first = 3;
sealed class Shape {}
class Circle extends Shape {}
class Used { int size() => 1; }
class Base { int size() => 2; }
String text() => 'start';
`;

const FILES = {
  "lib/core.dart": CORE,
  "lib/barrel.dart": "export 'core.dart';\n",
  "lib/value.dart": `import 'barrel.dart';
class Derived extends Base { final own = first; }
int sides(Shape shape) => switch (shape) { Circle() => 0 };
extension on Used { int get taken => 4; }
String value() { return '\${text()} $step \${Derived().own} \${Used().taken}'; }
`,
};

const CORE_ONLY = ["core.dart"];
const WITH_EXPORTER = ["barrel.dart", "core.dart"];
const WITH_USER = ["core.dart", "value.dart"];

const EDITS: [description: string, core: string, rebuilt: string[], expectedValue: string][] = [
  ["an arrow body", CORE.replace("start", "arrow"), CORE_ONLY, "arrow 1 3 4"],
  ["a private helper", `${CORE.replace("'start'", "_h()")}String _h() => 'h';`, CORE_ONLY, "h 1 3 4"],
  ["an import", `import 'dart:math';${CORE.replace("start", "${max(1, 2)}")}`, CORE_ONLY, "2 1 3 4"],
  ["a public function", `${CORE.replace("'start'", "h()")}String h() => 'p';`, WITH_EXPORTER, "p 1 3 4"],
  [
    "a public class",
    `${CORE.replace("start", "${Fresh()}")}class Fresh {}`,
    WITH_EXPORTER,
    "Instance of 'Fresh' 1 3 4",
  ],
  [
    "a field of a class that nothing extends",
    CORE.replace("Used {", "Used { var n = 0;"),
    CORE_ONLY,
    "start 1 3 4",
  ],
  [
    "a field of a class that is extended",
    CORE.replace("Base {", "Base { var n = 0;"),
    WITH_USER,
    "start 1 3 4",
  ],
  [
    "a member that shadows an extension's",
    CORE.replace("Used {", "Used { int get taken => 5;"),
    WITH_USER,
    "start 1 3 5",
  ],
  ["a constant that a body inlines", CORE.replace("step = 1", "step = 2"), WITH_USER, "start 2 3 4"],
  [
    "a signature that a body calls",
    CORE.replace("text() => 'start'", "text([a = 'a']) => a"),
    WITH_USER,
    "a 1 3 4",
  ],
  [
    "a constant that a field initializer uses",
    CORE.replace("first = 3", "first = 6"),
    WITH_USER,
    "start 1 6 4",
  ],
];

async function launchWithRebuildLog(extraFiles = {}) {
  const rebuilt: string[][] = [];
  const recorder: DebuggerHooks = {
    attachVm: () => Promise.resolve(),
    prepareIsolate: () => Promise.resolve(),
    hasBreakpoints: () => false,
    restoreBreakpoints: (paths) =>
      Promise.resolve(void rebuilt.push(paths.map((path) => path.replace(/.*\//, "")).sort())),
  };
  const project = createQueryProject({ ...FILES, ...extraFiles });
  return { project, rebuilt, ...(await launchProgram(project, {}, { debugger: recorder })) };
}

test("importers are rebuilt only for edits that are visible to them", async () => {
  const { project, program, rebuilt, sendQuery } = await launchWithRebuildLog();
  for (const [description, core, expected, expectedValue] of EDITS) {
    project.writeFile("lib/core.dart", core);
    expect(await program.reload(), description).toMatchObject({ outcome: "applied" });
    expect([rebuilt.at(-1), (await sendQuery()).replace(/^\d+ /, "")], description).toEqual([
      expected,
      expectedValue,
    ]);
    project.writeFile("lib/core.dart", CORE);
    await program.reload();
  }

  project.writeFile("lib/core.dart", `${CORE}class Square extends Shape {}`);
  expect((await program.reload()).problems[0]?.message).toMatch(/not exhaustively matched/);
  project.writeFile("lib/core.dart", `${CORE}String later() => 'later';`);
  await program.reload();
  project.editFile("lib/value.dart", "text()", "later()");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect([rebuilt.at(-1), await sendQuery()]).toEqual([["value.dart"], expect.stringContaining("later 1")]);
});

test("a file that imports a library and its exporter compiles after both were rebuilt", async () => {
  const { project, program, sendQuery } = await launchWithRebuildLog({
    "lib/value.dart": "import 'barrel.dart';\nimport 'core.dart';\nString value() { return text(); }\n",
  });
  project.writeFile("lib/core.dart", `${CORE}String added() => '!';`);
  await program.reload();
  project.editFile("lib/value.dart", "text()", "text() + added()");
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  expect(await sendQuery()).toBe("1 start!");
});

test("a file with a mixin is rebuilt with the libraries that apply it, and no others", async () => {
  const { project, program, rebuilt, sendQuery } = await launchWithRebuildLog({
    "lib/core.dart": `${CORE}mixin Loud<T> { String say() { return 'hey'; } }\nString plain() { return 'a'; }\n`,
    "lib/mixed.dart": `import 'core.dart';
abstract mixin class Both = Object // A comment with Words
    with Loud<List<int>>;
`,
    "lib/speaker.dart": "import 'mixed.dart';\nclass Speaker with Both {}\n",
    "lib/value.dart": `import 'barrel.dart';
import 'speaker.dart';
String value() { return '\${Speaker().say()} \${plain()}'; }
`,
  });
  for (const [from, to, expectedValue] of [
    ["'a'", "'b'", "1 hey b"],
    ["'hey'", "'ho'", "2 ho b"],
  ] as const) {
    project.editFile("lib/core.dart", from, to);
    await program.reload();
    expect([rebuilt.at(-1), await sendQuery()]).toEqual([
      ["core.dart", "mixed.dart", "speaker.dart"],
      expectedValue,
    ]);
  }
});

test("an unclosed bracket is reported only in its own file, and fixing it rebuilds no importer", async () => {
  const { project, program, rebuilt, sendQuery } = await launchWithRebuildLog();
  project.editFile("lib/core.dart", "const first", "void open() {\nconst first");
  const { outcome, problems, files } = await program.reload();
  expect([outcome, files]).toEqual(["compileError", [project.getPath("lib/core.dart")]]);
  expect(new Set(problems.map(({ path }) => path))).toEqual(new Set(files));
  expect(problems).toContainEqual(expect.objectContaining({ line: 9, message: "Expected to find '}'." }));
  project.writeFile("lib/core.dart", CORE.replace("start", "fixed"));
  await program.reload();
  expect([rebuilt.at(-1), await sendQuery()]).toEqual([CORE_ONLY, "1 fixed 1 3 4"]);
});

/** Runs `action` when the compiler next receives a recompile request for core.dart, before it has read any file. */
function runOnNextCompile(action: () => void) {
  onTestFinished(() => setLogSink(undefined));
  return new Promise<void>((resolve) => {
    setLogSink((line) => {
      if (!/^\[compiler <-\] recompile .*core\.dart/.test(line)) return;
      setLogSink(undefined);
      resolve(action());
    });
  });
}

test("a file that changes between the plan and the compile still reaches its importers", async () => {
  const { project, program, sendQuery } = await launchWithRebuildLog();
  project.editFile("lib/core.dart", "start", "arrow");
  void runOnNextCompile(() => project.editFile("lib/core.dart", "first = 3", "first = 6"));
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("1 arrow 1 6 4");
});

test("a save does not wait for a speculative compile that it makes obsolete", { tags: "posix" }, async () => {
  const { project, program, rebuilt, sendQuery } = await launchWithRebuildLog();
  const saved = `${CORE.replace("'start'", "_h()")}String _h() => 'helper';\n`;
  const [compiler] = getProcessTree(process.pid).filter(({ command }) => command.includes("frontend_server"));
  const log = captureLog();
  project.writeFile("lib/core.dart", saved);
  await program.reload();
  await log.waitForLine(VERIFIED_EQUAL);
  await log.waitForLine(CACHE_STORED);

  // SIGSTOP simulates a long compile.
  const compileStarted = runOnNextCompile(() =>
    process.kill(compiler?.pid ?? expect.unreachable(), "SIGSTOP"),
  );
  const speculativeCompile = program.compileUnsavedText(
    project.getPath("lib/core.dart"),
    `// @dart=3.0\n${saved}`,
  );
  await compileStarted;
  project.editFile("lib/value.dart", "return '", "return '!");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect([await speculativeCompile, rebuilt.at(-1), await sendQuery()]).toEqual([
    false,
    ["value.dart"],
    "1 !helper 1 3 4",
  ]);
  expect(await findLeakedProcesses([compiler!])).toEqual([]);

  project.editFile("lib/core.dart", "first = 3", "first = 7");
  await program.restart();
  expect(await sendQuery()).toBe("1 !helper 1 7 4");
});

test("unsaved text never runs", async () => {
  const { project, program, sendQuery } = await launchWithRebuildLog();
  const typeUnsavedText = (file: string, from: string, to: string) =>
    program.compileUnsavedText(project.getPath(file), project.readFile(file).replace(from, to));

  expect(await typeUnsavedText("lib/core.dart", "step = 1", "step = 7")).toBe(true);
  expect(await program.reload()).toMatchObject({ outcome: "unchanged" });
  expect(await sendQuery()).toBe("1 start 1 3 4");

  await typeUnsavedText("lib/core.dart", "step = 1", "step = 7");
  project.editFile("lib/value.dart", "=> 4", "=> 8");
  await program.reload();
  expect(await sendQuery()).toBe("2 start 1 3 8");

  // The saved text differs from the typed text, as with format on save.
  void typeUnsavedText("lib/core.dart", "start", "typed");
  project.editFile("lib/core.dart", "start", "saved");
  await program.reload();
  expect(await sendQuery()).toBe("3 saved 1 3 8");

  await typeUnsavedText("lib/core.dart", "saved", "typed");
  await program.restart();
  expect(await sendQuery()).toBe("1 saved 1 3 8");
  expect([
    await typeUnsavedText("lib/core.dart", "'saved';", "'half"),
    await typeUnsavedText("lib/core.dart", "'saved'", "nope"),
  ]).toEqual([false, false]);
  expect(await program.reload()).toMatchObject({ outcome: "unchanged" });
});

test("a library that was removed and is imported again reaches every VM", async () => {
  const importingSource = "import 'extra.dart';\nString value() => extra();\n";
  const project = createQueryProject({
    "lib/value.dart": importingSource,
    "lib/extra.dart": "String extra() => 'extra';\n",
    "lib/typed.dart": "String extra() => 'typed';\n",
  });
  const first = await launchProgram(project);
  const saveAndQuery = async (
    { program, sendQuery }: typeof first,
    text: string,
    action: "reload" | "restart",
  ) => {
    project.writeFile("lib/value.dart", text);
    expect((await program[action]()).problems).toEqual([]);
    return (await sendQuery()).replace(/^\d+ /, "");
  };
  expect(await saveAndQuery(first, "String value() => 'none';\n", "reload")).toBe("none");
  // Enough alternating changes for the next VM to boot from a new full kernel.
  for (let count = 0; count < 10; count++) {
    const file = count % 2 ? "lib/value.dart" : "bin/main.dart";
    project.writeFile(file, `${project.readFile(file)}//\n`);
    await first.program.reload();
  }
  await first.program.stop();

  const warmPool = new WarmPool();
  onTestFinished(() => warmPool.dispose());
  const second = await launchProgram(project, {}, { warmPool });
  expect(await saveAndQuery(second, importingSource, "reload")).toBe("extra");
  const typed = importingSource.replace("extra.dart", "typed.dart");
  await second.program.compileUnsavedText(project.getPath("lib/value.dart"), typed);
  expect(await saveAndQuery(second, "String value() => 'none';\n", "reload")).toBe("none");
  project.writeFile("lib/extra.dart", "String extra() => 'edited';\n");
  await second.program.reload();
  expect(await saveAndQuery(second, typed, "restart")).toBe("typed");
  expect(await saveAndQuery(second, importingSource, "reload")).toBe("edited");

  expect(await saveAndQuery(second, "String value() => 'none';\n", "reload")).toBe("none");
  // Another client's reload forces a full kernel, from which the next VM boots.
  const { service, mainIsolate } = second.program.vm!;
  service.emit("event", { kind: "IsolateReload", timestamp: 0, isolate: mainIsolate }, "Isolate");
  await second.program.reload();
  await second.program.restart();
  await second.program.restart();
  expect(await saveAndQuery(second, importingSource, "reload")).toBe("edited");
});
