import type { Frame } from "../../vm/objects.ts";
import { getFrameName, type Thread } from "./thread.ts";

const TRACE_LINE = /^#\d+ +(.*) \((\S+?)(?::(\d+))?(?::(\d+))?\)$|^<asynchronous suspension>$/gm;

/** Parses the text of a Dart `StackTrace`. The resulting frames have no variables. */
export function parseStackTrace(trace: string): Frame[] {
  return Array.from(trace.matchAll(TRACE_LINE), ([, name, uri = "", line = 1, column = 1], index): Frame => {
    if (name === undefined) return { index, kind: "AsyncSuspensionMarker" };
    const script = { type: "@Script", id: "", uri } as const;
    const location = { script, tokenPos: 0, line: Number(line), column: Number(column) };
    return { index, kind: "AsyncCausal", code: { name }, location };
  });
}

export function describeFrame(frame: Frame): string {
  if (!frame.location) return "<asynchronous suspension>";
  const { script, line, column } = frame.location;
  return `${getFrameName(frame)} (${[script.uri, line, column].join(":")})`;
}

/** Returns the frames that threw an unawaited future's error. The VM pauses only on its later rethrow. */
export async function findThrowFrames(thread: Thread): Promise<Frame[] | undefined> {
  if (!thread.stopEvent?.exception) return undefined;
  const [, rethrowFrame, callerFrame] = (await thread.getStack()).frames;
  if (!rethrowFrame || getFrameName(rethrowFrame) !== "Error.throwWithStackTrace") return undefined;
  if (!callerFrame?.location?.script.uri.startsWith("dart:async")) return undefined;
  const trace = rethrowFrame.vars?.find(({ name }) => name === "stackTrace")?.value;
  const frames = trace?.type === "@Instance" ? parseStackTrace(await thread.inspector.getText(trace)) : [];
  return frames.length > 0 ? frames : undefined;
}
