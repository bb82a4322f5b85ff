import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { projectRoot } from "../../scripts/support/project.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { spawnPiped, waitForExit } from "./support/command.ts";
import { createPollingProject } from "./support/fixtures.ts";

async function runNpm(args: string[], cwd: string) {
  const commonFlags = ["--prefer-offline", "--no-audit", "--no-fund", "--silent"];
  const { code, stdout } = await waitForExit(spawnPiped("npm", [...args, ...commonFlags], { cwd }));
  expect(code).toBe(0);
  return stdout.trim();
}

async function packTarball() {
  const outputDirectory = createTempDirectory("pack");
  return join(outputDirectory, await runNpm(["pack", `--pack-destination=${outputDirectory}`], projectRoot));
}

test.each([
  ["npm pack", packTarball],
  ["a git URL of the last commit", async () => `git+${pathToFileURL(projectRoot).href}`],
])("installed from %s, it reloads a program", async (_, getPackageSpec) => {
  const prefix = createTempDirectory("install");
  await runNpm(["install", `--prefix=${prefix}`, await getPackageSpec()], prefix);
  const project = createPollingProject();
  const command = join(prefix, "node_modules", ".bin", "hotdart");
  const { child, stdout, code } = spawnPiped(command, ["run", "bin/main.dart"], { cwd: project.root });
  await stdout.waitForLine(/= 1 one/);
  project.editFile("lib/value.dart", "one", "two");
  await stdout.waitForLine(/= 2 two/);
  child.stdin.write("q");
  expect(await code).toBe(0);
});
