import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { createVSIX } from "@vscode/vsce";
import * as esbuild from "esbuild";
import { packageExtension } from "../scripts/package.ts";
import { resolveProjectPath } from "../scripts/support/project.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { Workbench } from "../test/editor/harness/workbench.ts";
import { START_INTERVAL_MS, createEmptyCacheEnv, type BenchContext } from "./context.ts";
import type { TimingSample } from "./results.ts";
import type { ProbeEditKind } from "./workload.ts";

/** The delay between the last keystroke of an edit and Ctrl+S. */
const SAVE_DELAY_MS = 600;
const POLL_INTERVAL_MS = 400;
const OUTPUT_TIMEOUT_MS = 300_000;
const ANY_PROBE_PATTERN = /probe=\S* at=(\d+)/;

/** Measures keystrokes in an editor, first with hotdart's `.vsix` and then with the SDK's adapter. */
export async function benchmarkEditor(context: BenchContext): Promise<void> {
  const tempDirectory = createTempDirectory("vsix");
  await benchmarkExtension(
    context,
    "editor",
    "hotdart",
    await packageExtension(join(tempDirectory, "hotdart.vsix")),
  );
  await benchmarkExtension(
    context,
    "SDK editor",
    "sdk-adapter",
    await packageBaselineExtension(tempDirectory),
  );
}

async function benchmarkExtension(
  { workload, results }: BenchContext,
  tool: string,
  debugType: string,
  vsix: string,
): Promise<void> {
  const program = `\${workspaceFolder}/${relative(workload.root, workload.entryPoint)}`;
  const configuration = {
    type: debugType,
    request: "launch",
    name: "bench",
    program,
    cwd: "${workspaceFolder}",
  };
  mkdirSync(join(workload.root, ".vscode"), { recursive: true });
  writeFileSync(
    join(workload.root, ".vscode", "launch.json"),
    JSON.stringify({ configurations: [configuration] }),
  );
  workload.writeVersion(workload.createVersion("body"));
  // The baseline extension has no language server, so disable hotdart's for equal CPU load.
  const settings = { "hotdart.languageServer": false, "debug.internalConsoleOptions": "openOnSessionStart" };
  const editor = await Workbench.open({
    vsix,
    workspace: workload.root,
    env: createEmptyCacheEnv(),
    settings,
  });
  const probeLine = workload.originalText.split("\n").length + 1;

  /** Measures from the `keydown` event to the output that matches `outputPattern`, by the system clock. */
  const measureKeystroke = async (key: string, outputPattern: RegExp): Promise<TimingSample> => {
    await editor.page.evaluate(
      'addEventListener("keydown", () => (window.keyDownTimeMs = Date.now()), true)',
    );
    await editor.pressKeys(key);
    const keyDownTimeMs = await editor.page.evaluate<number>("window.keyDownTimeMs");
    // Polling the page uses CPU time, so it starts only after a fast reload would have finished.
    await delay(POLL_INTERVAL_MS);
    for (;;) {
      const line = await editor.waitForText("debugConsole", outputPattern, OUTPUT_TIMEOUT_MS);
      const durationMs = Number(outputPattern.exec(line)?.[1]) / 1000 - keyDownTimeMs;
      // Until a restarted program prints, the console still shows the line of the previous run.
      if (durationMs > 0) return { durationMs };
      await delay(POLL_INTERVAL_MS);
    }
  };
  const typeEdit = async (kind: ProbeEditKind): Promise<RegExp> => {
    const { probe, outputPattern } = workload.createVersion(kind);
    await editor.replaceLine(probeLine, probe);
    await delay(SAVE_DELAY_MS);
    return outputPattern;
  };
  const openProbeFile = (): Promise<void> => editor.openFile(relative(workload.root, workload.probeFile));

  try {
    await openProbeFile();
    await measureKeystroke("F5", ANY_PROBE_PATTERN);
    await openProbeFile();
    for (const kind of ["body", "private"] as const) {
      await results.collectSamples(tool, `Ctrl+S, ${kind} edit`, 0, async () =>
        measureKeystroke("ControlOrMeta+S", await typeEdit(kind)),
      );
    }
    await measureKeystroke("ControlOrMeta+S", await typeEdit("body"));
    await results.collectSamples(tool, "restart", START_INTERVAL_MS, () =>
      measureKeystroke("Control+Shift+F5", ANY_PROBE_PATTERN),
    );
    await results.collectSamples(tool, "launch after an edit", 0, async () => {
      await editor.pressKeys("Shift+F5");
      await editor.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
      await openProbeFile();
      const outputPattern = await typeEdit("body");
      await editor.pressKeys("ControlOrMeta+S");
      await delay(START_INTERVAL_MS);
      return measureKeystroke("F5", outputPattern);
    });
  } finally {
    await editor.close();
  }
}

async function packageBaselineExtension(cwd: string): Promise<string> {
  const getSourcePath = (name: string): string => resolveProjectPath("bench", "baseline-extension", name);
  copyFileSync(getSourcePath("package.json"), join(cwd, "package.json"));
  await esbuild.build({ entryPoints: [getSourcePath("extension.ts")], outdir: cwd, format: "cjs" });
  const packagePath = join(cwd, "baseline.vsix");
  await createVSIX({
    cwd,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
  return packagePath;
}
