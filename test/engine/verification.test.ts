import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeReport } from "../../src/reload/describe-report.ts";
import { findDependents } from "../../src/syntax/dependents.ts";
import { CACHE_STORED, captureLog, VERIFIED_EQUAL } from "../support/log.ts";
import { getProcessTree } from "../support/processes.ts";
import { createProgram, launchProgram } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";

vi.mock("../../src/syntax/dependents.ts", { spy: true });

/** A silent reload has no event, so these tests query the program until its value changes. */
const POLL_OPTIONS = { timeout: 60_000 };
const CORE = "const limit = 1;\nint twice(int n) => n * 2;\nString label() => 'one';\n";
const createProject = () =>
  createQueryProject({
    "lib/core.dart": CORE,
    "lib/other.dart": "int other() { return 0; }\n",
    "lib/value.dart":
      "import 'core.dart';\nimport 'other.dart';\nString value() { return '${label()} ${twice(limit) + other()}'; }\n",
  });

/** Gives the analysis a fault: it claims that no edit affects an importer. The compilers and the VM are real. */
async function launchWithWrongAnalysis(args = {}) {
  vi.mocked(findDependents).mockReturnValue(new Set());
  onTestFinished(() => void vi.mocked(findDependents).mockReset());
  const project = createProject();
  const log = captureLog();
  return { project, log, ...(await launchProgram(project, args)) };
}

test("a correct narrow rebuild is verified, with no second load and no report", async () => {
  const project = createProject();
  const log = captureLog();
  const { program, reports, sendQuery } = await launchProgram(project);
  for (const text of [CORE.replace("one", "two"), `${CORE}class Added {}\n`, CORE.replace("= 1", "= 2")]) {
    project.writeFile("lib/core.dart", text);
    await program.reload();
    await log.waitForLine(VERIFIED_EQUAL);
  }
  expect(reports.items.map(({ outcome }) => outcome)).toEqual(["applied", "applied", "applied"]);
  expect([await sendQuery(), program.status]).toEqual(["1 one 4", "live"]);
});

test("a rejected compile that added a name causes no correction", async () => {
  const project = createProject();
  const log = captureLog();
  const { program, reports } = await launchProgram(project);
  project.editFile("lib/core.dart", "one", "two");
  await program.reload();
  const unsaved = `${project.readFile("lib/other.dart")}class Unsaved { void method() {} }\n`;
  expect(await program.compileUnsavedText(project.getPath("lib/other.dart"), unsaved)).toBe(true);
  await log.waitForLine(VERIFIED_EQUAL);
  expect(reports.items).toHaveLength(1);
});

test("a wrong narrow rebuild is corrected with the state intact, and is never cached", async () => {
  const { project, log, program, reports, sendQuery } = await launchWithWrongAnalysis();
  project.editFile("lib/core.dart", "limit = 1", "limit = 5");
  const first = await program.reload();
  expect(await sendQuery()).toBe("1 one 2");

  const correction = await reports.waitForNext(({ supersedes }) => supersedes);
  expect(correction).toMatchObject({ supersedes: first.id, outcome: "applied", files: first.files });
  expect([await sendQuery(), program.status]).toEqual(["2 one 10", "live"]);
  await log.waitForLine(/wrong kernel.*core\.dart/);
  await log.waitForLine(CACHE_STORED);

  project.editFile("lib/other.dart", "0", "1");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("3 one 11");
  await program.stop();
  expect(await (await launchProgram(project)).sendQuery()).toBe("1 one 11");
});

test("a correction loads the verified text, and not a later write that no one has reloaded", async () => {
  const { project, program, reports, sendQuery } = await launchWithWrongAnalysis();
  project.editFile("lib/core.dart", "limit = 1", "limit = 5");
  await program.reload();
  project.editFile("lib/core.dart", "one", "unrequested");
  await reports.waitForNext(({ supersedes }) => supersedes);
  expect([await sendQuery(), program.status]).toEqual(["1 one 10", "outdated"]);
});

test("errors that only the exact compile finds supersede the report, and the next reload is exact", async () => {
  const { project, program, reports, sendQuery } = await launchWithWrongAnalysis();
  project.editFile("lib/core.dart", "int twice(int n) => n * 2", "int twice(int n, [int? m]) => n * 2");
  project.editFile("lib/core.dart", "const limit = 1", "const limit = 'text'");
  const first = await program.reload();
  expect(first.outcome).toBe("applied");

  const correction = await reports.waitForNext(({ supersedes }) => supersedes);
  expect(correction).toMatchObject({
    supersedes: first.id,
    outcome: "compileError",
    problems: [
      { path: project.getPath("lib/value.dart") },
      { message: expect.stringContaining("already loaded") },
    ],
  });
  expect(describeReport(correction, project.root).headline).toContain("already loaded");
  expect(program.status).toBe("error");
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });

  project.editFile("lib/core.dart", "'text'", "7");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect([await sendQuery(), program.status]).toEqual(["1 one 14", "live"]);
});

test("a false compile error of a narrow rebuild is corrected", async () => {
  const { project, program, reports, sendQuery } = await launchWithWrongAnalysis();
  project.writeFile("lib/middle.dart", "import 'core.dart';\nconst copy = limit;\n");
  project.writeFile("lib/other.dart", "import 'middle.dart';\nint other() { return copy; }\n");
  await program.restart();
  // `copy` becomes a String only if middle.dart is rebuilt.
  project.writeFile(
    "lib/core.dart",
    CORE.replace("= 1", "= 'abc'").replace("int n) => n * 2", "Object n) => 0"),
  );
  project.editFile("lib/other.dart", "return copy", "return copy.length");
  const first = await program.reload();
  expect(first.outcome).toBe("compileError");

  const correction = await reports.waitForNext(({ supersedes }) => supersedes);
  expect(correction).toMatchObject({ supersedes: first.id, outcome: "applied", problems: [] });
  expect([await sendQuery(), program.status]).toEqual(["1 one 3", "live"]);
});

test.each(["after its reload", "with no reload", "after a speculative compile"])(
  "a restart %s does not rely on a narrow rebuild",
  async (when) => {
    const { project, program, sendQuery } = await launchWithWrongAnalysis();
    const text = CORE.replace("limit = 1", "limit = 5");
    if (when.includes("speculative"))
      await program.compileUnsavedText(project.getPath("lib/core.dart"), text);
    project.writeFile("lib/core.dart", text);
    if (when.includes("its reload")) await program.reload();
    expect(await program.restart()).toMatchObject({ outcome: "restarted" });
    expect(await sendQuery()).toBe("1 one 10");
  },
);

test("a launch does not rely on a narrow rebuild, from the cache or from a stopped run", async () => {
  const { project, program } = await launchWithWrongAnalysis();
  project.editFile("lib/core.dart", "limit = 1", "limit = 5");
  await program.reload();
  await program.stop();
  const next = createProgram(project);
  await next.program.launch();
  expect(await next.sendQuery()).toBe("1 one 10");
});

test.each([
  ["adds no name", "twice(missing)"],
  ["adds a name", "twice(missing)}'; }\nclass Added {}\nString rest() { return '${0"],
])("a compile error in the importer that %s, and is undone, hides no wrong rebuild", async (_, broken) => {
  const { project, program, sendQuery } = await launchWithWrongAnalysis();
  const valueSource = project.readFile("lib/value.dart");
  project.editFile("lib/core.dart", "limit = 1", "limit = 5");
  await program.reload();
  project.editFile("lib/value.dart", "twice(limit)", broken);
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });
  project.writeFile("lib/value.dart", valueSource);
  await program.reload();
  await expect.poll(() => sendQuery(), POLL_OPTIONS).toMatch(/ one 10$/);
  await program.restart();
  expect([await sendQuery(), program.status]).toEqual(["1 one 10", "live"]);
});

test.each(["primary compiler", "verifier", "temp directory"])(
  "the loss of the %s leaves no wrong rebuild running",
  async (lost) => {
    const { project, log, program, sendQuery } = await launchWithWrongAnalysis();
    const listCompilers = () =>
      getProcessTree(process.pid).filter(({ command }) => command.includes("frontend_server"));
    const [primary] = listCompilers();
    project.editFile("lib/core.dart", "limit = 1", "limit = 5");
    await program.reload();
    if (lost === "verifier") await log.waitForLine(/initialize-from-dill=\S*verifier/);
    const killed = lost === "verifier" ? listCompilers().find(({ pid }) => pid !== primary.pid)! : primary;
    if (lost === "temp directory")
      rmSync(dirname(/--output-dill=(\S+)/.exec(primary.command)![1]), { recursive: true });
    else process.kill(killed.pid, "SIGKILL");
    await expect.poll(() => sendQuery(), POLL_OPTIONS).toMatch(/ one 10$/);
    expect(program.isRunning).toBe(true);
  },
);
