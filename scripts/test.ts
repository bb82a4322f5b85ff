import { styleText } from "node:util";
import { buildBundles } from "./build.ts";
import { reportScriptFailure } from "./support/failure.ts";
import { projectRoot, resolveProjectPath } from "./support/project.ts";
import { runSubprocess } from "./support/subprocess.ts";
import { ensureBrowser, ensureDartSdk, ensureEditor } from "./tools/index.ts";

/** Runs `script`, a path under `node_modules`, with the current Node executable. */
function runPackageScript(
  script: string,
  args: string[],
  output: "pipe" | "inherit" = "pipe",
): Promise<string> {
  return runSubprocess(process.execPath, [resolveProjectPath("node_modules", script), ...args], {
    cwd: projectRoot,
    stdio: ["ignore", output, output],
  });
}

/** Runs `steps` concurrently, waits for all of them, and returns the names of those that failed. */
async function runSteps(steps: Record<string, () => Promise<unknown>>): Promise<string[]> {
  const failures = Object.entries(steps).map(async ([name, runStep]) => {
    const startTimeMs = performance.now();
    try {
      await runStep();
      const durationSeconds = (performance.now() - startTimeMs) / 1000;
      console.log(`${styleText("green", "ok")}      ${name} (${durationSeconds.toFixed(1)} s)`);
      return [];
    } catch (error) {
      const label = styleText("red", "FAILED", { stream: process.stderr });
      console.error(`${label}  ${name}\n${(error as Error).message}\n`);
      return [name];
    }
  });
  return (await Promise.all(failures)).flat();
}

/** Passes `vitestArgs` to vitest, so `npm test -- test/grammar` runs only those tests. */
async function runChecks(vitestArgs: string[]): Promise<void> {
  const failedSteps = await runSteps({
    dart: ensureDartSdk,
    editor: ensureEditor,
    browser: ensureBrowser,
    build: buildBundles,
  });
  if (failedSteps.length === 0) {
    failedSteps.push(
      ...(await runSteps({
        lint: () => runPackageScript("oxlint/bin/oxlint", []),
        format: () => runPackageScript("prettier/bin/prettier.cjs", ["--check", "."]),
        "source types": () => runPackageScript("typescript/bin/tsc", ["-p", "src"]),
        "script types": () => runPackageScript("typescript/bin/tsc", []),
        "page types": () => runPackageScript("typescript/bin/tsc", ["-p", "src/editor/reloads/page"]),
      })),
      ...(await runSteps({
        tests: () => runPackageScript("vitest/vitest.mjs", ["run", ...vitestArgs], "inherit"),
      })),
    );
  }
  if (failedSteps.length > 0) throw new Error(`Failed: ${failedSteps.join(", ")}`);
}

if (import.meta.main) runChecks(process.argv.slice(2)).catch(reportScriptFailure);
