import type { ExitStatus } from "../system/processes.ts";
import type { OutputCategory } from "../targets/target.ts";
import type { Vm } from "../vm/vm.ts";
import type { Report, ReportedResult, Status } from "./report.ts";

export interface ProgramEvents {
  /** Every reload and restart, and a launch that failed. */
  report: ReportedResult;
  /** A report that supersedes the last one, without the entries that no longer apply. */
  reportRevised: [Report];
  status: [Status];
  /** A step that takes long enough to display. It lasts until the next status. */
  progress: [message: string];
  /** The program's streams are included only when they are piped. */
  output: [text: string, category: OutputCategory];
  /** A new VM, before its program runs. */
  vm: [Vm];
  /** The program has exited by itself, and can be restarted. `exit` is unknown for an attached program. */
  exit: [exit: ExitStatus | undefined];
}
