import { basename, relative } from "node:path";
import { containsPath } from "../system/paths.ts";
import { isFailure, type Problem, type Report } from "./report.ts";

const MAX_NAMED_FILE_COUNT = 3;
const MAX_NAMED_ENTRY_COUNT = 5;

export interface ReportDescription {
  severity: "success" | "warning" | "error";
  headline: string;
  /** Each `text` starts with `path:line:column`, as far as `location` has them. */
  details: { text: string; location: Omit<Problem, "message"> }[];
  /** One line of information that needs no action, or "". */
  note: string;
}

/** The text of `report`, the same in every front end. Paths inside `directory` are relative to it. */
export function describeReport(report: Report, directory: string, isRunning = true): ReportDescription {
  const formatPath = (path: string): string =>
    containsPath(directory, path) ? relative(directory, path) : path;
  const staleCode = report.needsRestart.map(({ path, line, name, reason }): Problem => ({
    path,
    line,
    message: `${name} needs a restart: ${reason}`,
  }));
  const details = [...report.problems, ...staleCode].map(({ message, ...location }) => {
    const { path, line, column } = location;
    const prefix =
      path === undefined ? "" : `${[formatPath(path), line, column].filter(Boolean).join(":")}: `;
    return { text: prefix + message, location };
  });
  const severity = isFailure(report.outcome) ? "error" : details.length > 0 ? "warning" : "success";
  return {
    severity,
    headline: formatHeadline(report, report.files.map(formatPath), isRunning),
    details,
    note: formatNote(report),
  };
}

function formatNote({ outcome, notExecutedSinceReload, analysisIncompleteReason }: Report): string {
  const names = [...new Set(notExecutedSinceReload.map(({ name }) => name))];
  const omitted = names.splice(MAX_NAMED_ENTRY_COUNT);
  const suffix = omitted.length > 0 ? `, and ${omitted.length} more` : "";
  const sentences = [
    names.length > 0 && `Not run since the reload: ${names.join(", ")}${suffix}.`,
    analysisIncompleteReason && `The check was incomplete: ${analysisIncompleteReason}.`,
  ];
  return isFailure(outcome) ? "" : sentences.filter(Boolean).join(" ");
}

function formatHeadline(report: Report, files: string[], isRunning: boolean): string {
  const { action, reason, outcome, timings, needsRestart, program } = report;
  const isCorrection = reason === "verification";
  const durationText = `${Math.round(timings.total ?? 0)} ms`;
  const failure = { launch: "Not started", reload: "Not reloaded", restart: "Not restarted" }[action];
  const scope = program === undefined ? "" : ` in ${basename(program)}`;
  const oldCodeSuffix = isRunning && action !== "launch" ? ` The old code is still running${scope}.` : "";
  switch (outcome) {
    case "applied": {
      const subject = files.length > MAX_NAMED_FILE_COUNT ? `${files.length} files` : files.join(", ");
      const staleCodeSuffix = needsRestart.length > 0 ? ", but some of the edited code needs a restart" : "";
      if (isCorrection) return `Corrected the reload of ${subject || "the program"}${staleCodeSuffix}.`;
      return `Reloaded ${subject || "the program"} in ${durationText}${staleCodeSuffix}.`;
    }
    case "restarted":
      if (reason === "attach") return `Attached in ${durationText}.`;
      return `${action === "launch" ? "Started" : "Restarted"} in ${durationText}.`;
    case "unchanged":
      return "Nothing to reload: the program has the code that is on disk.";
    case "compileError":
      if (isCorrection) return "The edit is already loaded, but the code does not compile.";
      return `${failure}: the code does not compile.${oldCodeSuffix}`;
    case "rejected":
      return `${failure}: the change was refused.${oldCodeSuffix} Restart to apply it.`;
    case "failed":
      return `${failure}.`;
  }
}
