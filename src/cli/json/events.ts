import type { OutputCategory } from "../../targets/target.ts";
import type { Report, Status } from "../../reload/report.ts";

export type RequestId = string | number;

/** The lines that `--json` prints. This is a public interface for other programs. */
export type JsonEvent =
  | { event: "started"; pid: number; reportId: Report["id"]; timings: Report["timings"] }
  | ({ event: "report" } & Report)
  | { event: "status"; status: Status }
  | { event: "progress"; message: string }
  | { event: "output"; category: OutputCategory; text: string }
  | { event: "exit"; code?: number; signal?: string }
  | { event: "response"; id?: RequestId; request: string; report?: Report }
  | { event: "error"; id?: RequestId; message: string };

export function emitEvent(event: JsonEvent): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}
