import { basename } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describeReport } from "../../reload/describe-report.ts";
import type { Report } from "../../reload/report.ts";
import { logRejection } from "../../system/log.ts";
import { SerialQueue } from "../../system/queue.ts";
import { isFlutterProject } from "../../targets/flutter/project.ts";
import type { InstanceRef, VmEvent } from "../../vm/objects.ts";
import type { Vm } from "../../vm/vm.ts";
import type { DebugContext } from "../context.ts";
import type { Position } from "../sources/line-map.ts";
import type { Thread } from "../threads/thread.ts";
import { DECIMAL_FORMAT } from "../values/literals.ts";
import { createReference, createVariable } from "../values/variables.ts";
import { INPUT_HINT, isPipeUsed } from "./input.ts";
import { WriteSequencer } from "./write-order.ts";

/** The input hint scans every source, so it is deferred until the program has started. */
const HINT_DELAY_MS = 50;

/** A line of a stack trace, in the format of the VM or of package:stack_trace. */
const FRAME_LINE =
  /^(?:#\d+ .*\(|[ \t]*)((?:package|file|dart):[^\s()]+?\.dart)[: ](\d+)(?::(\d+))?.*\r?\n?/gm;

/** Prints a program's stdout, stderr, log records and reload reports to the Debug Console. */
export class DebugConsole {
  private readonly sequencer = new WriteSequencer((text, pipe) => this.printText(text, pipe));
  private readonly logQueue = new SerialQueue();
  /** Sequencing adds overhead to each write, so it is enabled only for programs that use stderr. */
  private isStderrUsed: boolean | undefined;

  constructor(private readonly context: DebugContext) {
    const { program, client } = context;
    program.on("progress", (message) => client.printMessage(message));
    program.on("report", (report) => this.printReport(report));
    program.on("output", (text, category) => {
      if (category === "console") this.printText(text, category);
      else this.sequencer.add(text, category);
    });
    program.on("vm", (vm) => this.attachVm(vm));
    program.once("vm", () => {
      const printHint = (): unknown => isPipeUsed(context, "stdin") && client.printMessage(INPUT_HINT);
      logRejection("hint", setTimeout(HINT_DELAY_MS).then(printHint));
    });
  }

  /** Prints a record from `log` in `dart:developer`. */
  async printLogRecord({ inspector }: Thread, { logRecord }: VmEvent): Promise<void> {
    if (!logRecord) return;
    const { message, loggerName, error, stackTrace } = logRecord;
    // If the isolate exits before the full text is fetched, print the truncated text in the record.
    const fetchText = (part: InstanceRef): Promise<string> =>
      inspector.getText(part).catch(() => `${part.valueAsString ?? part.class.name}…`);
    const texts = Promise.all(
      [message, error, stackTrace].filter(({ kind }) => kind !== "Null").map(fetchText),
    );
    await this.logQueue.run(async () => {
      const text = (await texts).join("\n").trimEnd();
      this.printText(`[${loggerName.valueAsString || "log"}] ${text}\n`, "console");
    });
  }

  /** Prints the argument of `inspect` in `dart:developer`. It is expandable until `thread` next resumes. */
  printInspectee(thread: Thread, { inspectee }: VmEvent): Promise<void> {
    const { context } = this;
    const node = { name: "inspect", value: inspectee };
    return this.logQueue.run(async () => {
      const output = `[inspect] ${(await createVariable(context, { thread }, node, DECIMAL_FORMAT)).value}\n`;
      // Clients display the children of `variablesReference` instead of `output`.
      const variablesReference = createReference(context, { thread }, { listNamed: () => [node] });
      context.client.sendEvent("output", { category: "console", output, variablesReference });
    });
  }

  flushOutput(): Promise<void> {
    return this.logQueue.run(() => this.sequencer.waitForFlush());
  }

  private attachVm({ service }: Vm): void {
    const { program, threads } = this.context;
    logRejection("log", service.subscribeStreams("Logging"));
    if (program.options.request === "attach" || isFlutterProject(program.options.program)) return;
    if ((this.isStderrUsed ??= isPipeUsed(this.context, "stderr"))) this.sequencer.attachService(service);
    // Pause the main isolate on exit until its last log records have been fetched.
    logRejection("log", threads.main.call("setIsolatePauseMode", { shouldPauseOnExit: true }));
  }

  /** Each stack trace line in `text` is linked to its source location. */
  private printText(text: string, category: string): void {
    let printedLength = 0;
    for (const match of text.includes(".dart") ? text.matchAll(FRAME_LINE) : []) {
      const [frameLine, uri = "", line, column = 1] = match;
      const path = this.context.uris.resolveClientPath(uri);
      if (!path) continue;
      this.sendOutput(text.slice(printedLength, match.index), category);
      this.sendOutput(frameLine, category, { path, line: Number(line), column: Number(column) });
      printedLength = match.index + frameLine.length;
    }
    this.sendOutput(text.slice(printedLength), category);
  }

  private printReport(report: Report): void {
    const { options, isRunning } = this.context.program;
    const { severity, headline, details, note } = describeReport(report, options.cwd, isRunning);
    const category = severity === "error" ? "stderr" : "console";
    this.sendOutput(`${headline}\n`, "console");
    for (const { text, location } of details) this.sendOutput(`${text}\n`, category, location);
    if (note) this.sendOutput(`${note}\n`, "console");
  }

  private sendOutput(output: string, category: string, link?: Partial<Position> & { path?: string }): void {
    const { path, line, column } = link ?? {};
    const source = path && { name: basename(path), path };
    if (output) this.context.client.sendEvent("output", { category, output, source, line, column });
  }
}
