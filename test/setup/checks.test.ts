import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempDisposableSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../../scripts/support/project.ts";

const OXLINT = ["oxlint/bin/oxlint", "--format=json", "src"];
const TSC = ["typescript/bin/tsc", "-p", "src"];

/**
 * Runs a checker with the project's configuration on a `src/` that has only `files`, and returns its stdout.
 */
function runChecker([script, ...args]: string[], files: Record<string, string>) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "hotdart-checks-"));
  const cwd = directory.path;
  for (const file of ["oxlint.config.mts", "tsconfig.json", "src/tsconfig.json"])
    cpSync(join(projectRoot, file), join(cwd, file));
  symlinkSync(join(projectRoot, "node_modules"), join(cwd, "node_modules"), "junction");
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, "src", file)), { recursive: true });
    writeFileSync(join(cwd, "src", file), text);
  }
  const command = [join(projectRoot, "node_modules", script), ...args];
  return spawnSync(process.execPath, command, { cwd, encoding: "utf8" }).stdout;
}

function listViolatedRules(files: Record<string, string>) {
  return JSON.parse(runChecker(OXLINT, files)).diagnostics.map(({ code }: { code: string }) => code);
}

test.each([
  ["vm/a.ts", "../sdk/sdk.ts", true],
  ["vm/a.ts", "../system/errors.ts", true],
  ["vm/a.ts", "../compiler/build.ts", false],
  ["system/a.ts", "../syntax/lexer.ts", false],
  ["reload/flutter/a.ts", "../report.ts", true],
  ["reload/flutter/a.ts", "../../debug/debug-adapter.ts", false],
  ["analysis/a.ts", "../reload/report.ts", false],
  ["reloaders/a.ts", "../targets/target.ts", false],
  ["targets/local/a.ts", "../../reloaders/reloader.ts", true],
  ["targets/local/a.ts", "../../reload/program.ts", false],
  ["cli/a.ts", "../../package.json", true],
  ["cli/a.ts", "../editor/extension.ts", false],
  ["editor/a.ts", "../cli/main.ts", false],
  ["editor/language/a.ts", "vscode", true],
  ["debug/a.ts", "vscode", false],
])("src/%s importing %s is allowed: %s", (file, specifier, isAllowed) => {
  expect(listViolatedRules({ [file]: `import "${specifier}";\n` })).toEqual(
    isAllowed ? [] : ["eslint(no-restricted-imports)"],
  );
});

test("an import cycle is an error, even one of types", () => {
  const files = {
    "vm/a.ts": 'import type { B } from "./b.ts";\nexport interface A { b: B }\n',
    "vm/b.ts": 'import type { A } from "./a.ts";\nexport interface B { a: A }\n',
  };
  expect(listViolatedRules(files)).toEqual(["import(no-cycle)", "import(no-cycle)"]);
});

test.each([
  ['import "ws";\nexport const result = Promise.withResolvers<number>();', /^$/],
  ['import "ws";\nexport { mkdtempDisposableSync } from "node:fs";', /error .*mkdtempDisposableSync/],
  ['import "ws";\nexport const isMain = import.meta.main;', /error .*'main'/],
  ["export const result = Promise.try(() => 1);", /error .*'try'/],
  ['export const pattern = RegExp.escape("a");', /error .*'escape'/],
])("the type checker accepts only the APIs of the editor's Node in src/: %s", (text, expected) => {
  expect(runChecker(TSC, { "vm/a.ts": text })).toMatch(expected);
});

test("DisposableStack, which the editor's Node lacks, is an error in src/", () => {
  expect(listViolatedRules({ "vm/a.ts": "export const stack = new DisposableStack();\n" })).toEqual([
    "eslint(no-restricted-globals)",
  ]);
});
