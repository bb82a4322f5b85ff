import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { UsageFinder } from "../../src/analysis/usage-finder.ts";
import { Build } from "../../src/compiler/build.ts";
import { KernelCache } from "../../src/compiler/kernel-cache.ts";
import { planRebuild } from "../../src/compiler/rebuild-plan.ts";
import { computeEdits } from "../../src/compiler/sources.ts";
import { findSdk } from "../../src/sdk/find-sdk.ts";
import { Packages } from "../../src/sdk/packages.ts";
import { diffLibrary } from "../../src/syntax/library-diff.ts";
import { tokenize } from "../../src/syntax/tokenize.ts";
import { FileCache } from "../../src/system/file-cache.ts";

vi.mock("../../src/syntax/tokenize.ts", { spy: true });
vi.mock("../../src/syntax/library-diff.ts", { spy: true });

const sdk = await findSdk();

/** Writes `files` to a temp directory, and compiles and accepts them. */
async function createBuild(files: Record<string, string>) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "hotdart-planning-")));
  const getPath = (name: string) => join(directory, name);
  const writeFile = (name: string, text: string) => writeFileSync(getPath(name), text);
  for (const [name, text] of Object.entries(files)) writeFile(name, text);
  const spec = { sdk, entry: getPath("main.dart"), packages: Packages.loadConfig(undefined), flags: [] };
  const fileCache = new FileCache();
  const build = new Build(spec, fileCache, new KernelCache(spec.entry, getPath("cache")), false);
  onTestFinished(async () => {
    await build.dispose();
    rmSync(directory, { recursive: true });
  });
  const compileAndAccept = async () => {
    const version = await build.compileVersion(fileCache.captureSnapshot());
    expect(version.errors).toEqual([]);
    build.acceptVersion(version);
    return version;
  };
  await compileAndAccept();
  vi.clearAllMocks();
  return { build, getPath, writeFile, compileAndAccept };
}

test("planning and analysis tokenize each text once", async () => {
  const userNames = Array.from({ length: 30 }, (_, index) => `user${index}.dart`);
  const users = userNames.map(
    (name, index) => [name, `import 'core.dart'; int f${index}() => step;`] as const,
  );
  const { build, getPath, writeFile, compileAndAccept } = await createBuild({
    "main.dart": `${userNames.map((name) => `import '${name}';`).join("")} void main() {}`,
    "core.dart": "const step = 1;",
    ...Object.fromEntries(users),
  });
  const finder = new UsageFinder(getPath("main.dart"));
  const listTokenizedTexts = async (coreText: string) => {
    vi.mocked(tokenize).mockClear();
    const oldSources = build.accepted.sources;
    writeFile("core.dart", coreText);
    const { sources } = await compileAndAccept();
    finder.setSources(sources, computeEdits(oldSources, sources));
    expect([...finder.findUsages({ identifier: "step" }, getPath("core.dart"))]).toHaveLength(users.length);
    // The import graph reads only the directives of a file.
    return vi
      .mocked(tokenize)
      .mock.calls.flat()
      .filter((text) => text !== "import 'core.dart';")
      .toSorted();
  };
  const expected = ["const step = 1;", "const step = 2;", ...users.map(([, text]) => text)];
  expect(await listTokenizedTexts("const step = 2;")).toEqual(expected.toSorted());
  expect(await listTokenizedTexts("const step = 3;")).toEqual(["const step = 3;"]);
});

test("both speculative attempts and the save that follows them share one plan", async () => {
  const { build, getPath, writeFile, compileAndAccept } = await createBuild({
    "main.dart": "import 'core.dart'; void main() {}",
    "core.dart": "const first = 1;",
  });
  const overrides = new Map([[getPath("core.dart"), "// @dart=3.0\nconst first = 2;"]]);
  expect(await build.compileSpeculatively(overrides, false)).toBeUndefined();
  expect(await build.compileSpeculatively(overrides, true)).toBe(true);
  // Writing a full kernel rolls back the speculative version, so the save compiles the edit again.
  await build.writeFullKernel();
  writeFile("core.dart", "// @dart=3.0\nconst first = 2;");
  expect((await compileAndAccept()).delta?.sources.size).toBe(2);
  expect(diffLibrary).toHaveBeenCalledTimes(1);
});

test("a plan is computed again when its base or a file that it read has changed", () => {
  const environment = { sdk, packages: Packages.loadConfig(undefined) };
  const getPath = (name: string) => join(tmpdir(), name);
  const oldText = "var length = 'a'.size;";
  const userText = "import 'core.dart'; f() => length;";
  const texts = new Map([
    [getPath("core.dart"), `import 'added.dart'; ${oldText}`],
    [getPath("user.dart"), userText],
  ]);
  const createPlan = (addedText: string, baseText = oldText) => {
    texts.set(getPath("added.dart"), addedText);
    const base = new Map([
      [getPath("core.dart"), { uri: "", text: baseText }],
      [getPath("user.dart"), { uri: "", text: userText }],
    ]);
    return planRebuild(environment, base, [getPath("core.dart")], (path) => texts.get(path));
  };
  const plan = createPlan("class Unrelated {}");
  expect(plan.dependents).not.toContain(getPath("user.dart"));
  expect(createPlan("class Unrelated {}")).toBe(plan);
  expect(createPlan("extension E on String { int get size => 1; }").dependents).toContain(
    getPath("user.dart"),
  );
  expect(createPlan("class Unrelated {}", `export 'a.dart'; ${oldText}`).isNarrow).toBe(false);
});
