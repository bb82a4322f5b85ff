import { writeFileSync } from "node:fs";
import Mocha from "mocha";

export interface SuiteResult {
  title: string;
  outcome: "passed" | "failed" | "skipped";
  durationMs: number;
  error?: string;
}

/** Runs in the extension host. Results are written to a file, which works in both code-server and desktop VS Code. */
export async function runMocha(loadSuites: () => void): Promise<void> {
  const mocha = new Mocha({
    timeout: 45_000,
    reporter: Mocha.reporters.Base,
    fgrep: process.env.HOTDART_TEST_GREP,
    forbidOnly: true,
    // Tests share a workspace, so the tests after a failure would time out for the same cause.
    bail: true,
  });
  // This defines `describe` and `it`, which mocha otherwise does only for files that it loads itself.
  mocha.suite.emit("pre-require", globalThis, "suite", mocha);
  loadSuites();

  const results: SuiteResult[] = [];
  // Called after each test, so that a suite that hangs still reports its completed tests.
  const writeResults = () => writeFileSync(process.env.HOTDART_TEST_RESULTS!, JSON.stringify(results));
  const createRecorder = (outcome: SuiteResult["outcome"]) => (test: Mocha.Runnable, error?: Error) => {
    results.push({ title: test.fullTitle(), outcome, durationMs: test.duration ?? 0, error: error?.stack });
    writeResults();
  };
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on("pass", createRecorder("passed"))
      .on("fail", createRecorder("failed"))
      .on("pending", createRecorder("skipped"));
  });
  writeResults();
}
