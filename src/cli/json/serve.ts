import { once } from "node:events";
import { createInterface } from "node:readline";
import { OutputLimiter } from "../../reload/output-limiter.ts";
import type { Program } from "../../reload/program.ts";
import type { Report } from "../../reload/report.ts";
import type { CliSession } from "../session.ts";
import { emitEvent } from "./events.ts";
import { parseRequest, type JsonRequest } from "./requests.ts";

/** Writes session events to stdout and reads requests from stdin, as JSON lines. */
export function serveJson(session: CliSession): void {
  const { program } = session;
  const launched = Promise.withResolvers<void>();
  const emitReport = (report: Report): void => emitEvent({ event: "report", ...report });
  program.on("report", emitReport).on("reportRevised", emitReport);
  program.on("status", (status) => emitEvent({ event: "status", status }));
  program.on("progress", (message) => emitEvent({ event: "progress", message }));
  const limiter = new OutputLimiter(process.stdout, {
    getProcess: () => program.process,
    printMessage: (message) => program.printMessage(message),
  });
  program.on("output", (text, category) => {
    if (category === "console" || limiter.acceptOutput(text)) emitEvent({ event: "output", category, text });
  });
  program.on("exit", (exit) => emitEvent({ event: "exit", ...exit }));
  session.on("started", ({ id, timings }) =>
    emitEvent({ event: "started", pid: process.pid, reportId: id, timings }),
  );
  for (const event of ["started", "idle", "quitting"] as const) session.once(event, () => launched.resolve());

  // An input request waits for the launch, or for the latest preceding restart.
  let lastStart: Promise<unknown> = launched.promise;
  let pendingResponses: Promise<unknown> = Promise.resolve();
  const handleRequest = async (parsed: JsonRequest): Promise<void> => {
    const { id, request } = parsed;
    if (request === "input") {
      await lastStart;
      writeInput(program, parsed);
    } else if (request === "quit") {
      await Promise.race([pendingResponses, waitUntilBlocked(program)]);
      emitEvent({ event: "response", id, request });
      session.endSession();
    } else {
      const report =
        request === "reload" ? program.reload("request", parsed.force) : (lastStart = program.restart());
      emitEvent({ event: "response", id, request, report: await report });
    }
  };
  createInterface({ input: process.stdin, crlfDelay: Infinity }).on("line", (line) => {
    if (line.trim() === "") return;
    const parsed = parseRequest(line);
    if (parsed.request === undefined) emitEvent({ event: "error", ...parsed });
    else
      pendingResponses = Promise.allSettled([pendingResponses, handleRequest(parsed)]).then(() => undefined);
  });
}

/** Resolves when a reload is waiting for a blocked program, which has no timeout. */
async function waitUntilBlocked(program: Program): Promise<void> {
  while (program.status !== "waiting") await once(program, "status");
}

function writeInput(program: Program, { id, request, text, end }: JsonRequest): void {
  const stdin = program.process?.stdin;
  if (stdin?.writable) {
    if (text) stdin.write(text);
    if (end) stdin.end();
    emitEvent({ event: "response", id, request });
  } else {
    const cause = program.isRunning ? "program's stdin is closed or not piped" : "program is not running";
    emitEvent({ event: "error", id, message: `Cannot write input: the ${cause}.` });
  }
}
