import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { launchRefactoring } from "./refactoring-fixture.ts";

const COUNTER = `late Function f;
observe() => f();
class Counter { int «count→total» = 0; }
final counter = Counter();
«beat→pulse»() => ++counter.«count→total»;
start() { f = «beat→pulse»; }`;

test("a function stays reachable through further renames and their undo", async () => {
  const { program, project, sendQuery, writeVersion } = await launchRefactoring(COUNTER);
  const edits = [
    () => writeVersion("after"),
    () => project.writeFile("lib/a.dart", project.readFile("lib/a.dart").replaceAll("pulse", "tick")),
    () => writeVersion("before"),
  ];
  expect(await sendQuery()).toBe("1");
  for (const [index, applyEdit] of edits.entries()) {
    applyEdit();
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [], needsRestart: [] });
    expect(await sendQuery()).toBe(`${index + 2}`);
  }
});

test("no shim reaches a restart or the cache", async () => {
  const { program, output, sendQuery, writeVersion } = await launchRefactoring(COUNTER);
  await sendQuery();
  writeVersion("after");
  await program.reload();
  const readLoadedText = async () => {
    const { service, mainIsolate } = program.vm!;
    const isolateId = mainIsolate!.id;
    const list = await service.call("getScripts", { isolateId });
    const { id } = (list.type === "ScriptList" &&
      list.scripts.find(({ uri }) => uri === "package:app/a.dart")) || { id: "" };
    return JSON.stringify(await service.call("getObject", { isolateId, objectId: id }));
  };
  expect(await readLoadedText()).toContain("=> pulse()");
  await program.restart();
  await output.waitForLine(/^started/);
  expect(await readLoadedText()).not.toContain("=> pulse()");
  expect(await sendQuery()).toBe("1");
  await program.stop();
  const cache = process.env.HOTDART_CACHE ?? "";
  const kernels = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const texts = kernels.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  expect(texts.some((text) => text.includes("class Counter"))).toBe(true);
  expect(texts.some((text) => /=> pulse\(\)|hotdart\$/.test(text))).toBe(false);
});

test("a busy program never sees a half-migrated heap", async () => {
  const { program, sendQuery, writeVersion } = await launchRefactoring(`
class Account { int «cents→balance» = 0; }
final accounts = List.generate(1000, (_) => Account());
var deposits = 0;
void deposit() { accounts[deposits++ % 1000].«cents→balance»++; Timer.run(deposit); }
start() => deposit();
observe() => accounts.fold(0, (sum, account) => sum + account.«cents→balance») - deposits;`);
  for (const version of ["after", "before", "after"] as const) {
    writeVersion(version);
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe("0");
  }
});

test("a variable that is removed and declared again is reported as reset", async () => {
  const { program, sendQuery, writeVersion } = await launchRefactoring(
    "«var hits = 0;→»\nstart() {}\nobserve() => «++hits→0»;",
  );
  await sendQuery();
  writeVersion("after");
  expect((await program.reload()).problems).toMatchObject([
    { message: expect.stringMatching(/^hits was removed/) },
  ]);
  writeVersion("before");
  expect((await program.reload()).problems).toMatchObject([
    { line: 2, message: expect.stringMatching(/^hits was reset/) },
  ]);
  expect(await sendQuery()).toBe("1");
});

test("an entry leaves the list in a superseding report once its code has run", async () => {
  const { program, sendQuery, writeVersion } = await launchRefactoring(
    "start() {}\nobserve() => '¤';\nunused() => '¤';",
  );
  await sendQuery();
  writeVersion("after");
  const report = await program.reload();
  expect(report).toMatchObject({ needsRestart: [], notExecutedSinceReload: [{ name: "observe", line: 3 }] });
  expect(program.status).toBe("live");
  const revised = new Promise((resolve) => program.once("reportRevised", resolve));
  await sendQuery();
  expect(await revised).toMatchObject({
    supersedes: report.id,
    outcome: "applied",
    notExecutedSinceReload: [],
  });
});

test("set-up code is listed after a reload of a file that it imports has erased its coverage", async () => {
  const { program, project } = await launchRefactoring({
    "a.dart":
      "import 'b.dart';\nvar name = '';\nsetUp() { name = 'one'; }\nstart() => Future(setUp);\nobserve() => name;",
    "b.dart": "other() { return 'one'; }",
  });
  project.editFile("lib/b.dart", "one", "two");
  await program.reload();
  project.editFile("lib/a.dart", "one", "two");
  expect((await program.reload()).notExecutedSinceReload).toMatchObject([{ name: "setUp" }]);
});

test("set-up code is listed unless the reload hook has run it, whatever the hook's name", async () => {
  const code =
    "var names = [];\nbuild() => names.add('¤');\nrebuildCache() {}\nstart() => build();\nobserve() => names;";
  for (const [afterReload, expected] of [
    ["rebuildCache()", ["build"]],
    ["build()", []],
  ] as const) {
    const { program, writeVersion } = await launchRefactoring(code, { afterReload });
    writeVersion("after");
    expect((await program.reload()).needsRestart.map(({ name }) => name)).toEqual(expected);
  }
});

test("a large heap is not searched, and the report says so", async () => {
  const { program, sendQuery, writeVersion } = await launchRefactoring(`late Function f;
final blocks = List.generate(20, (_) => List.filled(1000000, 0));
class Pet { «int→String» age = «1→''»; }
start() { blocks; f = () => '¤'; }
observe() => [blocks.length, Pet().age, f()];`);
  await sendQuery();
  const calls = vi.spyOn(program.vm!.service, "callUntyped");
  writeVersion("after");
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    needsRestart: [{ name: "Pet.age" }, { name: "closure in start" }],
    analysisIncompleteReason: expect.stringContaining("larger than 128 MB"),
  });
  expect(calls.mock.calls.filter(([method]) => /getInstances|Inbound|Snapshot/.test(method))).toEqual([]);
});

test("an unrelated edit does not repeat the search for a stale closure", async () => {
  const { program, project, writeVersion } = await launchRefactoring(
    "late Function f;\nstart() { f = () => '¤'; }\nobserve() => [1, f()];",
  );
  writeVersion("after");
  expect((await program.reload()).needsRestart).toHaveLength(1);
  const calls = vi.spyOn(program.vm!.service, "callUntyped");
  project.editFile("lib/a.dart", "[1,", "[2,");
  expect((await program.reload()).needsRestart).toHaveLength(1);
  expect(calls.mock.calls.map(([method]) => method)).not.toContain("getInstances");
});

test("safeMode rejects an edit whose text shows that it can crash the VM, and marks others as unchecked", async () => {
  const { program, project, sendQuery, writeVersion } = await launchRefactoring(COUNTER, { safeMode: true });
  await sendQuery();
  writeVersion("after");
  expect(await program.reload()).toMatchObject({
    outcome: "rejected",
    problems: [{ message: expect.stringMatching(/^beat was removed/) }],
  });
  writeVersion("before");
  project.editFile("lib/a.dart", "int count", "num count");
  expect(await program.reload()).toMatchObject({
    outcome: "applied",
    analysisIncompleteReason: expect.stringContaining("not checked"),
  });
  expect(await sendQuery()).toBe("2");
});

test("a class that is added after a rename is reachable by the old name too", async () => {
  const { program, project, sendQuery, writeVersion } = await launchRefactoring(`late Function f;
class Api { int «find→lookUp»() => 1; }
Api create() => Api();
start() { f = () => create().«find→lookUp»(); }
observe() => f();`);
  writeVersion("after");
  await program.reload();
  project.editFile("lib/a.dart", "=> Api();", "=> Fake();\nclass Fake implements Api { int lookUp() => 2; }");
  expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
  expect(await sendQuery()).toBe("2");
});

test("the old name of a held function is not given to other code", async () => {
  const { program, project, writeVersion } = await launchRefactoring(COUNTER);
  writeVersion("after");
  await program.reload();
  project.editFile("lib/a.dart", "start()", "beat() => 0;\nstart()");
  expect((await program.reload()).problems).toMatchObject([
    { message: expect.stringMatching(/^beat was renamed earlier/) },
  ]);
});

test("a variable is listed when an import makes its initializer name other code", async () => {
  const { program, sendQuery, writeVersion } = await launchRefactoring({
    "a.dart": "import '«b→c».dart';\nfinal name = load();\nstart() {}\nobserve() => name;",
    "b.dart": "load() => 'one';",
    "c.dart": "load() => 'two';",
  });
  await sendQuery();
  writeVersion("after");
  expect((await program.reload()).needsRestart).toMatchObject([{ name: "name" }]);
  writeVersion("before");
  expect((await program.reload()).needsRestart).toEqual([]);
});

test.for([
  ["var total = [1].first;", "const total = 1;", "const sum = 1;", "total"],
  ["extension E on int { total() => 1; }", "extension E on int { sum() => 1; }", "", "1.total()"],
])("old code still protects %s after an edit that it survived", async ([first, second, third, use]) => {
  const createSource = (declaration = "", value = "0") =>
    `import 'b.dart';\n${declaration}\nlate Function f;\nstart() { f = () => ${value}; }\nobserve() => f();`;
  const { program, project, sendQuery } = await launchRefactoring({
    "a.dart": createSource(first, use),
    "b.dart": "// Empty.",
  });
  project.writeFile("lib/a.dart", createSource(second, second?.includes("sum") ? "1.sum()" : use));
  expect((await program.reload()).outcome).toBe("applied");
  project.writeFile("lib/a.dart", createSource(third, third ? "sum" : "1.sum()"));
  project.writeFile("lib/b.dart", (third ? "" : second) ?? "");
  expect((await program.reload()).outcome).toBe("rejected");
  expect(await sendQuery()).toBe("1");
});
