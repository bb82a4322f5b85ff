import { expect, test } from "vitest";
import { ReloadHistory } from "../../src/editor/reloads/history.ts";
import { describeReport } from "../../src/reload/describe-report.ts";
import type { Report } from "../../src/reload/report.ts";

function addRow(history: ReloadHistory, text: string, timings = {}, fields: Partial<Report> = {}) {
  const path = "/app/lib/a.dart";
  const report: Report = {
    id: "first",
    action: "reload",
    reason: "save",
    outcome: "applied",
    files: [path],
    problems: [],
    needsRestart: [],
    notExecutedSinceReload: [],
    timings,
    ...fields,
  };
  const edits = [{ path, uri: "package:app/a.dart", before: "", after: text }];
  return history.add({
    sessionName: "app",
    cwd: "/app",
    report,
    description: describeReport(report, "/app"),
    edits,
  });
}

test("phases sum to the total and exclude the post-load phases", () => {
  const row = addRow(new ReloadHistory(), "", { compile: 5, reload: 20, total: 27, analyse: 9 });
  expect(row.phases).toEqual([
    ["compile", 5],
    ["reload", 20],
    ["other", 2],
  ]);
  expect(row.postLoadPhases).toEqual([["analyse", 9]]);
});

test("the oldest rows are evicted with their edits", () => {
  const history = new ReloadHistory();
  for (let index = 0; index < 150; index++) addRow(history, "text");
  expect(history.rows).toHaveLength(100);
  expect([50, 51].map((id) => history.getEdits(id)?.length)).toEqual([undefined, 1]);
});

test("large edits evict the oldest diffs but not their rows", () => {
  const history = new ReloadHistory();
  const rows = [1, 2, 3].map(() => addRow(history, "x".repeat(3_000_000)));
  expect(rows.map(({ id }) => history.getEdits(id)?.length)).toEqual([undefined, 1, 1]);
  expect(history.rows).toEqual(rows);
});

test("a correction replaces the superseded row in its position, and keeps its diff", () => {
  const history = new ReloadHistory();
  const { id } = addRow(history, "edited");
  addRow(history, "later", {}, { id: "second" });
  addRow(history, "other", {}, { id: "third", supersedes: "first", outcome: "compileError" });
  expect(history.rows.map(({ severity }) => severity)).toEqual(["error", "success"]);
  const row = addRow(history, "other", {}, { id: "fourth", supersedes: "third", reason: "verification" });
  expect(history.rows).toHaveLength(2);
  expect(row).toMatchObject({ id, headline: "Corrected the reload of lib/a.dart.", hasDiff: true });
  expect(history.getEdits(id)).toMatchObject([{ after: "edited" }]);

  // A successful launch has no row.
  addRow(history, "", {}, { id: "fifth", supersedes: "launch" });
  expect(history.rows).toHaveLength(3);
});
