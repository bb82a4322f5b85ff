export type PhaseTiming = [name: string, durationMs: number];

/** A row of the Reloads view. The extension host and the webview both import this file. */
export interface HistoryRow {
  id: number;
  /** Unix time. */
  timestampMs: number;
  sessionName: string;
  severity: "success" | "warning" | "error";
  headline: string;
  files: string[];
  details: string[];
  /** The phases until the code was loaded or rejected. The rest are in `postLoadPhases`. */
  phases: PhaseTiming[];
  postLoadPhases: PhaseTiming[];
  hasDiff: boolean;
}

/** Sent to the webview, which removes the rows with an id below `oldestId`. */
export interface HistoryUpdate {
  /** Each replaces the row with its id, or else is prepended. */
  addedRows: HistoryRow[];
  oldestId: number;
}

export type PageMessage = { kind: "ready" } | { kind: "open"; id: number };
