import { dirname, join, relative } from "node:path";
import { Program } from "../src/reload/program.ts";
import type { Sdk } from "../src/sdk/sdk.ts";
import { parseOptions } from "../src/targets/options.ts";
import { LineQueue } from "../test/support/event-queue.ts";
import { FINISHED_LINE, PackageCopy, readVersions, type HistoryOptions } from "./history/package-history.ts";

const EXITED = "hotdart history: exited";

export interface ExampleOptions {
  url?: string;
  args?: string[];
}

/**
 * Replays the commits of a package under its running example, and prints each one that is rejected or needs a restart.
 * Returns whether the program never exited or failed a request.
 */
export async function soakHistory(
  sdk: Sdk,
  options: HistoryOptions,
  { url, args }: ExampleOptions,
): Promise<boolean> {
  const [first = new Map(), ...versions] = readVersions(options);
  const copy = new PackageCopy(options.repository, first);
  const program = new Program({
    sdk,
    options: parseOptions({
      program: copy.entry,
      args,
      cwd: join(options.repository, dirname(options.example ?? ".")),
      watch: false,
    }),
  });
  const output = new LineQueue();
  const counts = {
    commits: 0,
    compileErrors: 0,
    rejected: 0,
    needsRestart: 0,
    withoutEffect: 0,
    incomplete: 0,
    failures: 0,
  };
  program
    .on("output", (text) => output.write(text))
    .on("exit", () => output.write(`\n${EXITED}\n${FINISHED_LINE}\n`));
  const readOutput = async (): Promise<string> => {
    const lines: string[] = [];
    for (let line; (line = await output.waitForNext()) !== FINISHED_LINE;) lines.push(line);
    return lines.join("\n");
  };
  /** Returns the response of a server, or else the output of one more run. */
  const observeExample = async (): Promise<string> => {
    if (url)
      return fetch(url).then(
        (response) => (response.ok ? response.text() : EXITED),
        () => EXITED,
      );
    return program.writeInput("\n") ? readOutput() : EXITED;
  };
  const observeFreshRun = async (): Promise<string | undefined> => {
    if ((await program.restart()).outcome !== "restarted" || (await readOutput()).includes(EXITED))
      return undefined;
    return observeExample();
  };
  let isRunning = (await observeFreshRun()) !== undefined;
  for (const [index, files] of versions.entries()) {
    copy.writeVersion(files);
    if (!isRunning) {
      isRunning = (await observeFreshRun()) !== undefined;
      continue;
    }
    const { outcome, problems, needsRestart, analysisIncompleteReason, canForce } = await program.reload();
    const isFlagged = outcome === "rejected" || (outcome === "applied" && needsRestart.length > 0);
    const isLoaded =
      outcome === "applied" || (canForce && (await program.reload("request", true)).outcome === "applied");
    const actual = await observeExample();
    counts.commits++;
    if (outcome === "compileError") counts.compileErrors++;
    if (analysisIncompleteReason) counts.incomplete++;
    if (outcome === "failed" || !program.isRunning || (!canForce && actual.includes(EXITED)))
      counts.failures++;
    if (!isFlagged) continue;
    counts[outcome === "rejected" ? "rejected" : "needsRestart"]++;
    // Each commit is counted once, against a program that is up to date.
    const expected = await observeFreshRun();
    const hasEffect = !isLoaded || actual !== expected;
    isRunning = expected !== undefined;
    if (!hasEffect) counts.withoutEffect++;
    const entries = needsRestart.map(
      ({ path, line, name }) => `${relative(copy.root, path)}:${line} ${name}`,
    );
    const heading = `Commit ${index + 1}: ${outcome}${hasEffect ? "" : ", and the example behaves as in a fresh run"}`;
    console.log(
      [heading, ...[...problems.map(({ message }) => message), ...entries].slice(0, 5)].join("\n  "),
    );
  }
  await program.stop();
  console.table([counts]);
  return counts.failures === 0;
}
