import { setImmediate } from "node:timers/promises";
import { getErrorMessage } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import type { VmEvent } from "../../vm/objects.ts";
import type { BreakpointManager } from "../breakpoints/breakpoints.ts";
import type { ExceptionBreakpoints } from "../breakpoints/exceptions.ts";
import { handleHit } from "../breakpoints/hits.ts";
import type { StaleBreakpointDetector } from "../breakpoints/stale-code.ts";
import type { DebugConsole } from "../console/debug-console.ts";
import type { DebugContext } from "../context.ts";
import { getTypeName } from "../values/literals.ts";
import type { Stepper } from "./stepping.ts";
import type { Thread } from "./thread.ts";

export interface PauseContext extends DebugContext {
  readonly breakpoints: BreakpointManager;
  readonly exceptions: ExceptionBreakpoints;
  readonly staleDetector: StaleBreakpointDetector;
  readonly stepper: Stepper;
  readonly console: DebugConsole;
}

/** Handles a VM pause `event`: either sends the `stopped` event or resumes `thread`. */
export async function handlePause(context: PauseContext, thread: Thread, event: VmEvent): Promise<void> {
  const { client, program, threads } = context;
  if (event.kind === "PauseExit") return context.console.flushOutput().then(() => thread.resume());
  if (event.kind === "PauseStart" || event.kind === "PausePostRequest") return;
  // While its Debug stream has a subscriber, the VM pauses at `debugger()` even with `noDebug`.
  if (program.options.noDebug) return event.kind === "PauseBreakpoint" ? thread.resume() : undefined;

  const stopReason = await getStopReason(context, thread, event).catch((error: unknown) => ({
    // Report a stop, or the isolate would stay paused without the user's knowledge.
    reason: "pause",
    description: `Paused after a debugger error: ${getErrorMessage(error)}`,
  }));
  if (!stopReason) return;
  // Prefetch the stack, which every client requests next.
  logRejection("stack", thread.getStack());
  // The response to the step or pause request must precede the `stopped` event.
  await Promise.allSettled([thread.pauseRequest]);
  await setImmediate();
  if (thread.isolate.pause !== event || thread.vm.service.isClosed || !threads.all.includes(thread)) return;
  thread.stopEvent = event;
  thread.step = thread.pauseRequest = undefined;
  client.sendEvent("stopped", { ...stopReason, threadId: thread.id, allThreadsStopped: false });
}

async function getStopReason(
  context: PauseContext,
  thread: Thread,
  event: VmEvent,
): Promise<object | undefined> {
  const { breakpoints, exceptions, staleDetector, stepper, client } = context;
  const stepReason = { reason: thread.step?.isFrameRestart ? "restart" : "step" };
  if (event.kind === "PauseInterrupted") return { reason: "pause" };
  if (event.exception) {
    const text = getTypeName(event.exception);
    if (await exceptions.shouldStop(thread, event.exception)) return { reason: "exception", text };
  } else if (event.pauseBreakpoints?.length) {
    const hits = await breakpoints.getIsolateBreakpoints(thread).findHits(event);
    if (!hits) return { reason: "breakpoint", description: "Paused on another debugger's breakpoint" };
    for (const breakpoint of hits) staleDetector.setStale(breakpoint, false);
    const stopping = [];
    for (const breakpoint of hits) if (await handleHit(client, thread, breakpoint)) stopping.push(breakpoint);
    const reason = stopping.every(({ target }) => "name" in target) ? "function breakpoint" : "breakpoint";
    if (stopping.length > 0) return { reason, hitBreakpointIds: stopping.map(({ id }) => id) };
  } else if (!thread.step) return { reason: "breakpoint", description: "Paused by debugger()" };
  else if (!thread.pauseRequest) return (await stepper.continueStep(thread, event)) ? undefined : stepReason;
  if (thread.pauseRequest) return { reason: "pause" };
  return (await stepper.skipBreakpoint(thread, event)) ? undefined : stepReason;
}
