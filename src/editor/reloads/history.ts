import { relative } from "node:path";
import type { ReportDescription } from "../../reload/describe-report.ts";
import type { Edit, Report } from "../../reload/report.ts";
import type { HistoryRow } from "./row.ts";

const MAX_ROW_COUNT = 100;
/** The limit in characters on the edits of all rows. Above it, the oldest rows' edits are evicted. */
const MAX_DIFF_LENGTH = 8_000_000;
const MAX_LIST_LENGTH = 10;
const MAX_DETAIL_LENGTH = 500;
const POST_LOAD_PHASES = new Set(["afterReload", "analyse"]);

export interface ReloadRecord {
  sessionName: string;
  cwd: string;
  report: Report;
  description: ReportDescription;
  edits: Edit[];
}

/** The most recent reloads and their edits, in bounded memory. */
export class ReloadHistory {
  /** Oldest first. */
  readonly rows: HistoryRow[] = [];
  private readonly editsById = new Map<number, Edit[]>();
  private readonly rowIdsByReportId = new Map<string | undefined, number>();
  private nextId = 1;

  get oldestId(): number {
    return this.rows[0]?.id ?? this.nextId;
  }

  /** Returns the row of `report`. A correction takes the id, the position and the diff of the row that it supersedes. */
  add({ sessionName, cwd, report, description, edits }: ReloadRecord): HistoryRow {
    const supersededId = this.rowIdsByReportId.get(report.supersedes);
    const superseded = this.rows.find(({ id }) => id === supersededId);
    const row: HistoryRow = {
      id: superseded?.id ?? this.nextId++,
      timestampMs: superseded?.timestampMs ?? Date.now(),
      sessionName,
      severity: description.severity,
      headline: description.headline,
      files: truncateList(report.files.map((path) => relative(cwd, path))),
      details: truncateList(description.details.map(({ text }) => text.slice(0, MAX_DETAIL_LENGTH))),
      ...groupPhases(report),
      hasDiff: superseded?.hasDiff === true || edits.length > 0,
    };
    this.rows[superseded ? this.rows.indexOf(superseded) : this.rows.length] = row;
    this.rowIdsByReportId.set(report.id, row.id);
    if (!superseded?.hasDiff) this.editsById.set(row.id, edits);
    this.evictOldest();
    return row;
  }

  getEdits(id: number): Edit[] | undefined {
    return this.editsById.get(id);
  }

  clear(): void {
    this.rows.length = 0;
    this.editsById.clear();
    this.rowIdsByReportId.clear();
  }

  private evictOldest(): void {
    if (this.rows.length > MAX_ROW_COUNT) this.rows.shift();
    for (const [reportId, id] of this.rowIdsByReportId)
      if (id < this.oldestId) this.rowIdsByReportId.delete(reportId);
    let totalLength = 0;
    for (const [id, edits] of [...this.editsById].reverse()) {
      for (const { before, after } of edits) totalLength += before.length + after.length;
      if (totalLength > MAX_DIFF_LENGTH || id < this.oldestId) this.editsById.delete(id);
    }
  }
}

function truncateList(lines: string[]): string[] {
  const omittedCount = lines.length - MAX_LIST_LENGTH;
  return omittedCount > 1 ? [...lines.slice(0, MAX_LIST_LENGTH), `and ${omittedCount} more`] : lines;
}

function groupPhases({ timings }: Report): Pick<HistoryRow, "phases" | "postLoadPhases"> {
  const { total = 0, ...durations } = timings;
  const phases = Object.entries(durations).filter(([name]) => !POST_LOAD_PHASES.has(name));
  const postLoadPhases = Object.entries(durations).filter(([name]) => POST_LOAD_PHASES.has(name));
  const otherMs = total - phases.reduce((sumMs, [, durationMs]) => sumMs + durationMs, 0);
  return { phases: otherMs > 0 ? [...phases, ["other", otherMs]] : phases, postLoadPhases };
}
