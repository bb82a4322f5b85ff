import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import {
  defineDebuggeeHandler,
  defineHandler,
  OptionalInt,
  SourceArgument,
  UnsignedInt,
  type RequestHandler,
} from "../request.ts";
import { getStackTrace } from "../threads/stack.ts";
import { enforceTimeout } from "../values/inspector.ts";

const ThreadArguments = v.object({
  threadId: UnsignedInt,
  granularity: v.nullish(v.string()),
  startFrame: OptionalInt,
  levels: OptionalInt,
});
const SourceArguments = v.object({ source: v.nullish(SourceArgument), sourceReference: OptionalInt });

function defineStepHandler(kind: "Over" | "Into" | "Out"): RequestHandler {
  return defineDebuggeeHandler(ThreadArguments, ({ threadId, granularity }, { stepper, threads }) =>
    stepper.startStep(threads.get(threadId), kind, granularity !== "instruction"),
  );
}

export const THREAD_HANDLERS = {
  threads: defineHandler(v.object({}), (_, { debuggee }) => ({
    threads: (debuggee?.threads.all ?? []).map(({ id, isolate }) => ({ id, name: isolate.name })),
  })),
  stackTrace: defineDebuggeeHandler(ThreadArguments, ({ threadId, startFrame, levels }, debuggee) =>
    getStackTrace(debuggee, debuggee.threads.get(threadId), startFrame, levels),
  ),
  exceptionInfo: defineDebuggeeHandler(ThreadArguments, ({ threadId }, { exceptions, threads }) =>
    exceptions.getInfo(threads.get(threadId)),
  ),

  continue: defineDebuggeeHandler(ThreadArguments, async ({ threadId }, { threads }) => {
    const thread = threads.get(threadId);
    if (thread.stopEvent) await thread.resume();
    return { allThreadsContinued: false };
  }),
  pause: defineDebuggeeHandler(ThreadArguments, async ({ threadId }, { program, threads }) => {
    const thread = threads.get(threadId);
    if (program.options.noDebug)
      throw new UserError('Cannot pause: "noDebug" is true. Start with debugging.');
    if (thread.stopEvent) return;
    thread.pauseRequest = thread.call("pause", {});
    await enforceTimeout(thread.pauseRequest, "The program's read or native call");
  }),
  next: defineStepHandler("Over"),
  stepIn: defineStepHandler("Into"),
  stepOut: defineStepHandler("Out"),
  restartFrame: defineDebuggeeHandler(v.object({ frameId: UnsignedInt }), ({ frameId }, debuggee) => {
    const { thread, index } = debuggee.threads.frames.get(frameId);
    if (index !== undefined) return debuggee.stepper.restartFrame(thread, index);
    throw new UserError(
      `Cannot restart frameId ${frameId}. Select a frame above the first asynchronous gap.`,
    );
  }),

  source: defineDebuggeeHandler(SourceArguments, async ({ source, sourceReference = 0 }, { locator }) => ({
    content: await locator.readSource(source?.sourceReference ?? sourceReference),
    mimeType: "text/x-dart",
  })),
  loadedSources: defineHandler(v.object({}), async (_, { debuggee }) => {
    const thread = debuggee?.threads.all[0];
    if (!thread) return { sources: [] };
    const scripts = await thread.listScripts();
    return { sources: scripts.map((script) => debuggee.locator.getSource(thread, script)) };
  }),
};
