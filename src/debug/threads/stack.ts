import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Edit } from "../../reload/report.ts";
import { mayBeReplaced, type Frame } from "../../vm/objects.ts";
import type { DebugContext } from "../context.ts";
import { getFrameName, type FrameHandle, type Thread } from "./thread.ts";
import { findThrowFrames } from "./traces.ts";

const NO_POSITION = { line: 0, column: 0 };

/** Returns `levels` frames of `thread` from `startIndex`, with the async callers after each gap. */
export async function getStackTrace(
  context: DebugContext,
  thread: Thread,
  startIndex = 0,
  levels = Infinity,
): Promise<DebugProtocol.StackTraceResponse["body"]> {
  if (!thread.stopEvent) return { stackFrames: [], totalFrames: 0 };
  const stack = await thread.getStack(startIndex + levels);
  const throwFrames = await findThrowFrames(thread);
  const frames = [...(throwFrames ?? stack.asyncCausalFrames ?? stack.frames)];
  if (!stack.truncated && frames.at(-1)?.kind === "AsyncSuspensionMarker") frames.pop();
  if (frames.length === 0 && startIndex === 0) {
    const id = context.threads.frames.add({ thread });
    return { stackFrames: [{ id, name: "<waiting for events>", ...NO_POSITION }], totalFrames: 1 };
  }
  const gapIndex = throwFrames ? 0 : frames.findIndex(({ kind }) => kind === "AsyncSuspensionMarker");
  const stackFrames = await Promise.all(
    frames.slice(startIndex, startIndex + levels).map((frame, offset) => {
      const index = gapIndex < 0 || startIndex + offset < gapIndex ? startIndex + offset : undefined;
      return createStackFrame(context, { thread, frame, index });
    }),
  );
  // If `totalFrames` exceeds the frames received, the client requests another page.
  return { stackFrames, totalFrames: frames.length + (stack.truncated ? 1 : 0) };
}

async function createStackFrame(
  { threads, locator, justMyCode }: DebugContext,
  { thread, frame, index }: FrameHandle & { frame: Frame },
): Promise<DebugProtocol.StackFrame> {
  const id = threads.frames.add({ thread, frame, index });
  if (frame.kind === "AsyncSuspensionMarker") {
    return { id, name: "<asynchronous gap>", presentationHint: "label", ...NO_POSITION };
  }
  const name = getFrameName(frame);
  if (!frame.location) return { id, name, presentationHint: "subtle", ...NO_POSITION };
  const { isStale, ...location } = await locator.mapLocation(thread, frame.location);
  // Clients open the first frame that is not deemphasized. After a throw, that must be a user frame.
  const isStopLocation = index === 0 && !thread.stopEvent?.exception;
  if (!justMyCode.isUserFrame(frame) && !isStopLocation) location.source.presentationHint = "deemphasize";
  return { id, name: isStale ? `${name} (old code)` : name, canRestart: index !== undefined, ...location };
}

/** Fix and continue: reports the innermost frame of `thread` whose function `edits` changed. */
export async function reportStaleFrame(context: DebugContext, thread: Thread, edits: Edit[]): Promise<void> {
  const { threads, locator, client } = context;
  const { stopEvent } = thread;
  for (const [index, frame] of (await thread.getStack()).frames.entries()) {
    const { location } = frame;
    if (!location || !mayBeReplaced(location.script, thread.inspector.capabilities)) continue;
    if (!edits.some(({ uri }) => uri === location.script.uri)) continue;
    if (!(await locator.mapLocation(thread, location)).isStale || thread.stopEvent !== stopEvent) continue;
    const name = getFrameName(frame);
    const frameId = threads.frames.add({ thread, frame, index });
    client.printMessage(`${name} is paused in its old code. Restart Frame runs it again with the edit.`);
    client.sendEvent("hotdart.frameOutdated", { threadId: thread.id, frameId, name });
    return;
  }
}
