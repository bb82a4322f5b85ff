import { expect, test } from "vitest";
import { CurrentReports } from "../../src/editor/session/current-reports.ts";
import type { Report } from "../../src/reload/report.ts";

type ReportFields = [id: string, outcome: Report["outcome"], supersedes?: string];

/** Each of `requests` lists the reports of one request. Returns the ids of the current reports. */
async function getCurrentIds(...requests: ReportFields[][]) {
  const current = new CurrentReports();
  const defaults = { reason: "save", files: [], problems: [], needsRestart: [], timings: {} };
  for (const reports of requests) {
    for (const [id, outcome, supersedes] of reports)
      current.add({ ...defaults, action: "reload", id, outcome, supersedes });
    await Promise.resolve();
  }
  return current.reports.map(({ id }) => id);
}

test("all reports of the last request are current", async () => {
  expect(
    await getCurrentIds(
      [["a", "failed"]],
      [
        ["b", "rejected"],
        ["c", "compileError"],
      ],
    ),
  ).toEqual(["b", "c"]);
});

test("a correction replaces only the report that it supersedes", async () => {
  expect(await getCurrentIds([["a", "compileError"]], [["b", "applied", "a"]])).toEqual(["b"]);
  expect(
    await getCurrentIds(
      [
        ["a", "applied"],
        ["b", "compileError"],
      ],
      [["c", "applied", "a"]],
    ),
  ).toEqual(["c", "b"]);
});

test("the correction of an earlier reload replaces a later success, and not a later failure", async () => {
  expect(await getCurrentIds([["a", "applied"]], [["b", "unchanged"]], [["c", "compileError", "a"]])).toEqual(
    ["c"],
  );
  expect(await getCurrentIds([["a", "applied"]], [["b", "compileError"]], [["c", "applied", "a"]])).toEqual([
    "b",
  ]);
});
