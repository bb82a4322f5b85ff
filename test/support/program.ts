import { expect, onTestFinished, test } from "vitest";
import { parseOptions, type ProgramArguments } from "../../src/targets/options.ts";
import { Program, type ProgramSetup } from "../../src/reload/program.ts";
import type { Report } from "../../src/reload/report.ts";
import { findSdk } from "../../src/sdk/find-sdk.ts";
import { EventQueue, LineQueue } from "./event-queue.ts";
import type { Project } from "./project.ts";

export const IS_SAFE_MODE = Boolean(process.env.HOTDART_TEST_SAFE_MODE);
/** Declares a test of an optimization that `safeMode` turns off. */
export const testOptimization = (name: string, body: () => Promise<void>) =>
  void (IS_SAFE_MODE || test(name, body));
export const sdk = await findSdk();

/** Creates a `Program` on the real compiler and VM, which stops when the test ends. `watch` defaults to false. */
export function createProgram(
  project: Project,
  args: ProgramArguments = {},
  setup: Partial<ProgramSetup> = {},
) {
  const options = parseOptions({
    program: project.getPath("bin/main.dart"),
    watch: false,
    safeMode: IS_SAFE_MODE,
    ...args,
  });
  const program = new Program({ sdk, options, ...setup });
  const output = new LineQueue();
  const reports = new EventQueue<Report>();
  program.on("output", (text) => output.write(text));
  program.on("report", (report) => reports.add(report));
  onTestFinished(() => program.stop());

  /** Writes `line` to stdin. Returns the next output line that starts with `= `, without that prefix. */
  async function sendQuery(line = "") {
    program.writeInput(`${line}\n`);
    return (await output.waitForLine(/^= /)).slice(2);
  }
  return { program, output, reports, sendQuery };
}

export async function launchProgram(...args: Parameters<typeof createProgram>) {
  const fixture = createProgram(...args);
  expect(await fixture.program.launch()).toMatchObject({ outcome: "restarted", problems: [] });
  return fixture;
}
