import { expect, test } from "vitest";
import type { Report } from "../../src/reload/report.ts";
import { runFresh } from "../oracle/compare-output.ts";
import { launchProgram, sdk } from "../support/program.ts";
import { Project } from "../support/project.ts";
import { EDITS, HELPERS, PRELUDE } from "./edits.ts";
import { parseEditMarkup } from "./edit-markup.ts";

// The code of these may run again, so the report lists it only as not executed.
const UNCERTAIN_EDITS = [
  "the constructor of an object that a callback created",
  "a late field that was read",
  "a function that a reassignable variable's initialiser called",
  "a field of a lazily created singleton",
  "the set-up of another isolate",
  "the right side of ??=",
  "a statement behind a guard",
  "a default value that set-up code used",
  "an override that is added after set-up",
];

const cases = Object.entries(EDITS).map(([name, marked], index) => ({
  name,
  id: `c${index}`,
  file: `lib/c${index}.dart`,
  startFunction: marked.includes("main()") ? "main" : "start",
  line: (PRELUDE + marked).split(/[«¤]/)[0].split("\n").length,
  ...parseEditMarkup(PRELUDE + marked),
}));

type EditCase = (typeof cases)[number];

const MAIN = `import 'dart:convert';
import 'dart:io';
${cases.map(({ id }) => `import 'package:app/${id}.dart' as ${id};`).join("\n")}

main(List<String> args) async {
  ${cases.map(({ id, startFunction }) => `await ${id}.${startFunction}();`).join("\n")}
  if (args.isNotEmpty) await handleQuery(null).then((_) => exit(0));
  stdin.listen(handleQuery);
  print('started');
}

handleQuery(_) async {
  final observed = [${cases.map(({ id }) => `'\${await ${id}.observe()}'`).join(", ")}];
  print('= \${jsonEncode(observed)}');
}
`;

test("lists exactly the edits that make a reloaded program differ from dart run", async () => {
  const project = new Project({ "bin/main.dart": MAIN, "lib/helpers.dart": HELPERS });
  for (const { file, before } of cases) project.writeFile(file, before);
  const { program, output, sendQuery } = await launchProgram(project);
  await output.waitForLine(/^started/);
  // One reload reads the coverage of a limited number of files.
  const batches = Object.values(Object.groupBy(cases, (_, index) => index % 4));
  const reloadAll = async (getText: (entry: EditCase) => string) => {
    let needsRestart: Report["needsRestart"] = [];
    for (const batch of batches) {
      for (const entry of batch ?? []) project.writeFile(entry.file, getText(entry));
      const report = await program.reload();
      expect(report).toMatchObject({ outcome: "applied", problems: [] });
      expect(report.analysisIncompleteReason).toBeUndefined();
      ({ needsRestart } = report);
    }
    return needsRestart;
  };

  const listed = await reloadAll(({ after }) => after);
  const movedDown = listed.map((entry) => ({ ...entry, line: entry.line + 2 }));
  expect(await reloadAll(({ after }) => `// Moved down.\n\n${after}`)).toEqual(movedDown);
  expect(await reloadAll(({ before }) => before)).toEqual([]);
  expect((await program.reload()).notExecutedSinceReload).toEqual([]);
  expect(await reloadAll(({ after }) => after)).toEqual(listed);

  const reloaded = JSON.parse(await sendQuery());
  const { notExecutedSinceReload } = await program.reload();
  const freshOutput = await runFresh(sdk, project.getPath("bin/main.dart"), ["once"]);
  const fresh = JSON.parse(/^= (.*)/m.exec(freshOutput)?.[1] ?? "");

  const results = cases.map((entry, index) => {
    const isInFile = ({ path }: { path: string }) => path === project.getPath(entry.file);
    const lines = listed.filter(isInFile).map(({ line }) => line);
    return {
      ...entry,
      isStale: reloaded[index] !== fresh[index],
      lines,
      isPending: notExecutedSinceReload.some(isInFile),
    };
  });
  const filterNames = (predicate: (result: (typeof results)[number]) => unknown) =>
    results.filter(predicate).map(({ name }) => name);
  expect({
    editCount: results.length,
    staleCount: filterNames(({ isStale }) => isStale).length,
    unlisted: filterNames(({ isStale, lines, isPending }) => isStale && lines.length === 0 && !isPending),
    uncertain: filterNames(({ isStale, lines, isPending }) => isStale && lines.length === 0 && isPending),
    falsePositives: filterNames(({ isStale, lines }) => !isStale && lines.length > 0),
    wrongLines: filterNames(({ lines, line }) => lines.length > 0 && lines.join() !== String(line)),
  }).toEqual({
    editCount: 121,
    staleCount: 69,
    unlisted: [],
    uncertain: UNCERTAIN_EDITS,
    falsePositives: [],
    wrongLines: [],
  });
});
