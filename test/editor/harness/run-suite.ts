import { existsSync } from "node:fs";
import { cp, readdir, readFile } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { runTests } from "@vscode/test-electron";
import * as esbuild from "esbuild";
import { getProfileArgs } from "../../../scripts/support/editor-profile.ts";
import { resolveProjectPath, projectRoot } from "../../../scripts/support/project.ts";
import { getWorkbenchUrl } from "../../../scripts/support/serve-editor.ts";
import { ensureEditor } from "../../../scripts/tools/index.ts";
import { startBrowserEditor } from "./browser-editor.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "./sandbox.ts";
import type { SuiteResult } from "./suite-entry.ts";

export interface SuiteOptions extends SandboxOptions {
  /** The directory of an extension to install in addition to hotdart. */
  extraExtensionDirectory?: string;
  /** The directory that contains the `*.suite.ts` files. */
  suiteDirectory?: string;
  timeoutMs?: number;
}

/**
 * Runs the mocha suites in the extension host of a real editor, and returns the title of each test.
 * Throws if no test ran or any did not pass. `HOTDART_TEST_GREP` filters tests by a substring of the title.
 */
export async function runSuite(options: SuiteOptions): Promise<string[]> {
  const { extraExtensionDirectory, timeoutMs = 110_000 } = options;
  const sandbox = await createSandbox(options);
  try {
    const suiteModule = path.join(sandbox.profileDirectory, "suite.js");
    const resultsFile = path.join(sandbox.profileDirectory, "results.json");
    sandbox.env.HOTDART_TEST_RESULTS = resultsFile;
    await bundleSuites(options.suiteDirectory ?? resolveProjectPath("test/editor/suite"), suiteModule);
    if (extraExtensionDirectory) {
      const destination = path.join(sandbox.profileDirectory, "extensions", "extra");
      await cp(extraExtensionDirectory, destination, { recursive: true });
    }

    const editor = await ensureEditor();
    if (editor.kind === "server") await runInBrowser(sandbox, suiteModule, timeoutMs);
    else {
      await runTests({
        vscodeExecutablePath: editor.executable,
        extensionDevelopmentPath: projectRoot,
        extensionTestsPath: suiteModule,
        extensionTestsEnv: { ...sandbox.env, ELECTRON_RUN_AS_NODE: undefined },
        launchArgs: [sandbox.workspacePath, ...getProfileArgs(sandbox.profileDirectory)],
      });
    }
    return getPassedTitles(JSON.parse(await readFile(resultsFile, "utf8")));
  } finally {
    await sandbox.remove();
  }
}

async function bundleSuites(directory: string, outfile: string) {
  const files = (await readdir(directory)).filter((file) => file.endsWith(".suite.ts")).sort();
  const requireCalls = files
    .map((file) => `require(${JSON.stringify(path.join(directory, file))});`)
    .join("");
  await esbuild.build({
    stdin: {
      contents: `import { runMocha } from "./suite-entry.ts"; export const run = () => runMocha(() => {${requireCalls}});`,
      resolveDir: resolveProjectPath("test/editor/harness"),
    },
    outfile,
    bundle: true,
    platform: "node",
    // The extension host's version of Node.js.
    target: "node22",
    external: ["vscode"],
    // mocha calls `require.resolve` for its worker script, which only parallel mode loads.
    logOverride: { "require-resolve-not-external": "silent" },
  });
}

async function runInBrowser(sandbox: Sandbox, suiteModule: string, timeoutMs: number) {
  const { page, url, close } = await startBrowserEditor(sandbox);
  const logLines: string[] = [];
  try {
    await page.exposeFunction("codeAutomationLog", (_: string, args: unknown[]) =>
      logLines.push(args.join(" ")),
    );
    await page.addInitScript("globalThis.codeAutomationExit = () => { globalThis.suiteEnded = true; }");
    const convertToRemoteUri = (file: string) =>
      `vscode-remote://${new URL(url).host}${pathToFileURL(file).pathname}`;
    await page.goto(
      getWorkbenchUrl(url, sandbox.workspacePath, [
        ["extensionDevelopmentPath", convertToRemoteUri(projectRoot)],
        ["extensionTestsPath", convertToRemoteUri(suiteModule)],
        ["skipWelcome", "true"],
      ]),
    );
    await page.waitForFunction("globalThis.suiteEnded", undefined, { timeout: timeoutMs, polling: 100 });
    if (!existsSync(sandbox.env.HOTDART_TEST_RESULTS!)) throw new Error("The suite wrote no results.");
  } catch (cause) {
    await page.screenshot({ path: resolveProjectPath("test-results", "failed-suite.png") });
    const results = await readFile(sandbox.env.HOTDART_TEST_RESULTS!, "utf8").catch(() => "[]");
    const report = [...JSON.parse(results).map(formatResult), "The editor's log:", ...logLines].join("\n");
    throw new Error(`The editor suite did not finish.\n${report}`, { cause });
  } finally {
    await close();
  }
}

function formatResult({ outcome, title, durationMs, error }: SuiteResult) {
  return `${outcome}: ${title} (${durationMs} ms)\n${error ?? ""}`.trim();
}

function getPassedTitles(results: SuiteResult[]): string[] {
  if (results.length === 0) throw new Error("The editor suite ran no tests.");
  const lines = results.map(formatResult);
  if (results.some(({ outcome }) => outcome !== "passed")) throw new Error(lines.join("\n"));
  return results.map(({ title }) => title);
}
