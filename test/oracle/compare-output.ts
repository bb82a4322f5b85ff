import { Program } from "../../src/reload/program.ts";
import type { Sdk } from "../../src/sdk/sdk.ts";
import { runTool } from "../../src/system/processes.ts";
import { parseOptions } from "../../src/targets/options.ts";
import { LineQueue } from "../support/event-queue.ts";
import { ScenarioProject } from "./scenario-project.ts";
import { ENTRY_FILE, EXPERIMENT_FLAG, type Scenario } from "./scenario.ts";

export const COMPILE_ERROR = "a compile error";
const COMPILE_ERROR_EXIT_CODE = 254;

/** Returns the output of `dart run`, or `COMPILE_ERROR`. */
export async function runFresh(sdk: Sdk, entry: string, args: string[] = []): Promise<string> {
  const { code, output } = await runTool({
    executable: sdk.dart,
    args: ["run", EXPERIMENT_FLAG, entry, ...args],
  });
  return code === COMPILE_ERROR_EXIT_CODE ? COMPILE_ERROR : output;
}

/** Hot restarts a generated program at each version. Returns its output, and that of `dart run`. */
export async function compareOutput(
  sdk: Sdk,
  scenario: Scenario,
): Promise<{ label: string; actual: string; expected: string }[]> {
  const project = new ScenarioProject(scenario[0].files);
  const entry = project.getPath(ENTRY_FILE);
  const options = parseOptions({ program: entry, watch: false, vmAdditionalArgs: [EXPERIMENT_FLAG] });
  const program = new Program({ sdk, options });
  const lines = new LineQueue();
  let output = "";
  program.on("output", (text) => {
    output += text;
    lines.write(text);
  });
  const results = [];
  try {
    for (const [index, { files, label }] of scenario.entries()) {
      project.writeVersion(files);
      output = "";
      const { outcome } = await (index === 0 ? program.launch() : program.restart());
      if (outcome === "restarted") await lines.waitForLine(/^done$/);
      const actual = outcome === "restarted" ? output : outcome === "compileError" ? COMPILE_ERROR : outcome;
      results.push({ label, actual, expected: await runFresh(sdk, entry) });
    }
  } finally {
    await program.stop();
  }
  return results;
}
