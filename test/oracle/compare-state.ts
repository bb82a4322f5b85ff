import { rmSync } from "node:fs";
import { basename } from "node:path";
import { Program } from "../../src/reload/program.ts";
import type { Report } from "../../src/reload/report.ts";
import type { Sdk } from "../../src/sdk/sdk.ts";
import { parseOptions } from "../../src/targets/options.ts";
import { HELPERS } from "../stale/edits.ts";
import { LineQueue } from "../support/event-queue.ts";
import { Project } from "../support/project.ts";
import { runFresh } from "./compare-output.ts";
import { createRandom } from "./scenario.ts";
import { generateCell, mutateCell, renderCell, type Cell } from "./state-model.ts";

const EDITS_PER_CELL = 4;
/** The same cells are launched twice: `dart run` observes each once, and a `Program` on request. */
const createMain = (ids: string[], isFresh: boolean) => `import 'dart:convert';
import 'dart:io';
${ids.map((id) => `import 'package:app/${id}.dart' as ${id};`).join("\n")}

Future<void> handleQuery(String id) async {
  try {
    print('= \${await switch (id) { ${ids.map((id) => `'${id}' => ${id}.observe(),`).join(" ")} _ => 'started' }}');
  } catch (error) {
    print('= threw \${jsonEncode('$error')}');
  }
}

main() async {
  ${ids.map((id) => `await ${id}.start();`).join("\n")}
  ${isFresh ? `for (final id in ${JSON.stringify(ids)}) await handleQuery(id);\nexit(0);` : "stdin.transform(utf8.decoder).transform(LineSplitter()).listen(handleQuery);"}
}
`;

export interface StateStep {
  label: string;
  outcome: Report["outcome"];
  /** Whether the running program differs from a fresh run, as its report says. */
  isStale: boolean;
  problems: string[];
  /** Which guarantee the step breaks, with both versions of the cell. */
  failure?: string;
}

interface Observation {
  step: StateStep;
  cell: Cell;
  actual: string;
  isReported: boolean;
  details: string;
}

/** Refactors a running program whose state holds every kind of declaration, and compares it with `dart run`. */
export async function compareState(sdk: Sdk, seed: number, editCount: number): Promise<StateStep[]> {
  const nextInteger = createRandom(seed);
  const cells = Array.from({ length: Math.ceil(editCount / EDITS_PER_CELL) }, () =>
    generateCell(nextInteger),
  );
  const ids = cells.map((_, index) => `c${index}`);
  const project = new Project({ "bin/main.dart": createMain(ids, false), "lib/helpers.dart": HELPERS });
  for (const [index, cell] of cells.entries()) writeCell(project, cell, `c${index}`);
  const program = new Program({
    sdk,
    options: parseOptions({ program: project.getPath("bin/main.dart"), watch: false }),
  });
  const output = new LineQueue();
  program
    .on("output", (text) => output.write(text.replace("Unhandled exception:", "= threw in an isolate")))
    .on("exit", () => output.write("\n= exited\n"));
  const sendQuery = (id: string) =>
    program.writeInput(`${id}\n`) ? output.waitForLine(/^= /) : Promise.resolve("= exited");
  const observations: Observation[] = [];
  const steps: StateStep[] = [];
  try {
    const { outcome, problems } = await program.launch();
    if (outcome !== "restarted") throw new Error(`Seed ${seed} did not launch: ${JSON.stringify(problems)}`);
    await sendQuery("");
    const excusedIds = new Set<string>();
    const histories = cells.map((cell) => [Object.values(renderCell(cell, "c")).join("")]);
    for (let count = 0; count < editCount && program.isRunning; count++) {
      const index = count % cells.length;
      const [id, previous, history] = [`c${index}`, cells[index] as Cell, histories[index] ?? []];
      const { cell, label } = mutateCell(previous, nextInteger);
      const isInCell = (path: string) => new RegExp(`^${id}[._]`).test(basename(path));
      const before = await sendQuery(id);
      writeCell(project, cell, id);
      const report = await program.reload();
      const actual = await sendQuery(id);
      const isApplied = report.outcome === "applied";
      if (isApplied)
        history.push(`// ${label}\n${Object.values(renderCell((cells[index] = cell), "c")).join("")}`);
      else writeCell(project, previous, id);
      if (report.problems.some(({ message }) => message.includes("was reset"))) excusedIds.add(id);
      // The entry of a constructor or a field is cleared by a new object, although the old ones remain.
      if (
        report.notExecutedSinceReload.some(
          ({ path, name }) => isInCell(path) && /^Item\d+(\.legs|\.size\d+)?$/.test(name),
        )
      )
        excusedIds.add(id);
      // This report has only the entries that remain after the query. After a rejection, it loads the undo.
      const lists = await program.reload();
      const entries = [...lists.needsRestart, ...lists.notExecutedSinceReload].filter(({ path }) =>
        isInCell(path),
      );
      const step: StateStep = {
        label,
        outcome: report.outcome,
        isStale: false,
        problems: report.problems.map(({ message }) => message),
      };
      const rejected = isApplied
        ? ""
        : `\n// rejected: ${label}\n${Object.values(renderCell(cell, "c")).join("")}`;
      const details = `seed ${seed}, edit ${count}, ${label}\n${JSON.stringify(report.problems)}\n${history.join("\n")}${rejected}\nbefore: ${before}\nafter: ${actual}`;
      if (/^= (threw|exited)/.test(actual))
        step.failure = `${actual}\n${output.items.slice(-12).join("\n")}\n${details}`;
      else if (!isApplied && (report.outcome !== "rejected" || actual !== before))
        step.failure = `${report.outcome}\n${details}`;
      else if (isApplied)
        observations.push({
          step,
          cell,
          actual,
          details,
          isReported: entries.length > 0 || excusedIds.has(id),
        });
      steps.push(step);
      if (step.failure) break;
    }
  } finally {
    await program.stop();
  }
  const freshIds = observations.map((_, index) => `v${index}`);
  const fresh = new Project({ "bin/main.dart": createMain(freshIds, true), "lib/helpers.dart": HELPERS });
  for (const [index, { cell }] of observations.entries()) writeCell(fresh, cell, `v${index}`);
  const expected = (await runFresh(sdk, fresh.getPath("bin/main.dart"))).split(/\r?\n/);
  for (const [index, { step, actual, isReported, details }] of observations.entries()) {
    step.isStale = actual !== expected[index];
    if (step.isStale && !isReported)
      step.failure = `The report omits a difference from dart run.\n${details}\nfresh: ${expected[index]}`;
  }
  return steps;
}

function writeCell(project: Project, cell: Cell, id: string) {
  rmSync(project.getPath(`lib/${id}_${1 - cell.fileVersion}.dart`), { force: true });
  for (const [file, text] of Object.entries(renderCell(cell, id))) project.writeFile(`lib/${file}`, text);
}
