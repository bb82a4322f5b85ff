import { beforeAll, expect, test } from "vitest";
import { buildBundles } from "../../scripts/build.ts";
import { resolveProjectPath } from "../../scripts/support/project.ts";
import { runSuite } from "./harness/run-suite.ts";

const sandboxOptions = {
  workspace: resolveProjectPath("test/editor/fixture"),
  workspaceFile: "both.code-workspace",
};

beforeAll(() => buildBundles());

test("the extension passes its suite in a real editor", { timeout: 300_000 }, async () => {
  expect(await runSuite({ ...sandboxOptions, timeoutMs: 280_000 })).not.toEqual([]);
});

test("with a fake Dart-Code installed, the extension duplicates none of its features", async () => {
  const suiteDirectory = resolveProjectPath("test/editor/with-dart-code");
  const extraExtensionDirectory = `${suiteDirectory}/fake-extension`;
  expect(await runSuite({ ...sandboxOptions, suiteDirectory, extraExtensionDirectory })).not.toEqual([]);
});
