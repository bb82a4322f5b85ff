import { getErrorMessage, UserError } from "../../system/errors.ts";
import type { Frame, VmEvent } from "../../vm/objects.ts";
import { ErrorCode, hasRpcCode } from "../../vm/protocol.ts";
import type { JustMyCode } from "./just-my-code.ts";
import { getFrameName, getOwnerLibrary, type StepState, type Thread } from "./thread.ts";

export class Stepper {
  constructor(private readonly justMyCode: JustMyCode) {}

  async startStep(thread: Thread, kind: "Over" | "Into" | "Out", isByLine: boolean): Promise<void> {
    const { stopEvent } = thread;
    if (!stopEvent) throw new UserError(`${thread.label} is not paused.`);
    const startFrame = stopEvent.topFrame;
    const [{ frames }] = await Promise.all([
      thread.getStack(),
      this.justMyCode.prepareStep(thread, startFrame),
    ]);
    const visitedTokens =
      isByLine && kind !== "Out" ? new Set([startFrame?.location?.tokenPos ?? 0]) : undefined;
    thread.step = { kind, startFrame, depth: frames.length, visitedTokens };
    await sendStep(thread, thread.step, stopEvent);
  }

  /** Pops the frame at `index` and those above it, and calls its function again. */
  async restartFrame(thread: Thread, index: number): Promise<void> {
    const { frames } = await thread.getStack(index + 2);
    const startFrame = frames[index];
    if (startFrame) await this.justMyCode.prepareStep(thread, startFrame);
    thread.step = { kind: "Restart", startFrame, depth: frames.length - index, isFrameRestart: true };
    try {
      await thread.resume({ step: "Rewind", frameIndex: index + 1 });
    } catch (error) {
      thread.step = undefined;
      if (!hasRpcCode(error, ErrorCode.cannotResume)) throw error;
      throw new UserError(
        `Cannot restart frame ${index}. Call its function again, or restart the program. VM error: ${getErrorMessage(error)}`,
      );
    }
  }

  /** Handles the end of a VM step. Returns true if the user's step is incomplete and `thread` was resumed. */
  async continueStep(thread: Thread, event: VmEvent): Promise<boolean> {
    const { step } = thread;
    const frame = event.topFrame;
    if (!step || !frame) return false;
    if (step.isReturning && (await isTooDeep(thread, step))) await thread.resume({ step: "Out" });
    else if (step.kind === "Restart" && !step.isReturning) {
      // The rewind ends in the caller, just before the call.
      thread.step = { ...step, kind: "Into" };
      await thread.resume({ step: "Into" });
    } else if (!this.canStop(frame, step)) {
      await this.justMyCode.disableLibrary(thread, frame);
      await thread.resume({ step: "Into" });
    } else if (isNewTokenOnLine(frame, step)) await sendStep(thread, step, event);
    else return false;
    return true;
  }

  /** Handles a breakpoint that does not stop. Returns false if the user's step ends there, else resumes. */
  async skipBreakpoint(thread: Thread, event: VmEvent): Promise<boolean> {
    const { step } = thread;
    const frame = event.topFrame;
    const isOtherTask =
      step?.isAwaiting && frame && getFrameName(frame) !== getFrameName(step.startFrame ?? frame);
    if (!step || isOtherTask) {
      await thread.resume();
      return true;
    }
    step.isReturning = step.kind !== "Into" && !step.isAwaiting;
    return this.continueStep(thread, event);
  }

  private canStop(frame: Frame, { startFrame }: StepState): boolean {
    if (this.justMyCode.isUserFrame(frame)) return true;
    if (!frame.function || !startFrame?.function || this.justMyCode.isUserFrame(startFrame)) return false;
    return getOwnerLibrary(frame.function).id === getOwnerLibrary(startFrame.function).id;
  }
}

async function sendStep(thread: Thread, step: StepState, { atAsyncSuspension }: VmEvent): Promise<void> {
  step.isReturning = false;
  step.isAwaiting = atAsyncSuspension && step.kind !== "Out";
  const synchronousKind = step.kind === "Restart" ? "Into" : step.kind;
  await thread.resume({ step: step.isAwaiting ? "OverAsyncSuspension" : synchronousKind });
}

async function isTooDeep(thread: Thread, { kind, depth }: StepState): Promise<boolean> {
  return (await thread.getStack()).frames.length > (kind === "Out" ? depth - 1 : depth);
}

/** A token that is visited twice indicates a single-line loop, where each iteration is one step. */
function isNewTokenOnLine(frame: Frame, { startFrame, visitedTokens }: StepState): boolean {
  const { location } = frame;
  if (!visitedTokens || !startFrame || !location || visitedTokens.has(location.tokenPos)) return false;
  visitedTokens.add(location.tokenPos);
  const { script, line } = startFrame.location ?? {};
  const isSameLine = line === location.line && script?.uri === location.script.uri;
  return isSameLine && getFrameName(startFrame) === getFrameName(frame);
}
