import { getErrorMessage } from "./errors.ts";
import { redactSecrets } from "./redaction.ts";

export { redactAuthCodes, registerSecret } from "./redaction.ts";

type LogSink = (line: string) => void;

const MAX_LINE_LENGTH = 2000;
const loggedOnce = new Set<string>();
let sink: LogSink | undefined;

export function setLogSink(newSink: LogSink | undefined): void {
  sink = newSink;
}

export function appendLog(source: string, text: string): void {
  sink?.(`[${source}] ${redactSecrets(text).slice(0, MAX_LINE_LENGTH)}`);
}

/** For a fact that each launch, or each SDK search, would repeat. */
export function appendLogOnce(source: string, text: string): void {
  if (!sink || loggedOnce.has(text)) return;
  loggedOnce.add(text);
  appendLog(source, text);
}

/** Logs a rejection of `promise`, which no caller awaits. The next request retries or reports the failure. */
export function logRejection(source: string, promise: Promise<unknown>): void {
  promise.catch((error: unknown) => appendLog(source, getErrorMessage(error)));
}
