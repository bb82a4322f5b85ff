import { logRejection } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { VmEvent } from "./objects.ts";
import type { LiveIsolate, Vm } from "./vm.ts";

/** An isolate that exceeds this timeout is blocked in a native call. */
export const BLOCKED_TIMEOUT_MS = 2000;

/** Keeps the isolates of some groups paused. No listener of the VM's events learns of those pauses. */
export class IsolateHold {
  /** The isolates that are paused, by this hold or by a debugger. */
  isolates: LiveIsolate[] = [];
  /** Whether an isolate is blocked in a native call. It pauses as soon as it returns. */
  hasBlockedIsolate = false;
  /** Whether the program was blocked, so that pausing it again could take as long. */
  wasDelayed = false;
  private readonly vm: Vm;
  /** By isolate id, until the isolate has resumed. */
  private readonly requests = new Map<string, PromiseWithResolvers<boolean>>();

  constructor(vm: Vm) {
    this.vm = vm;
  }

  /** Resolves when the first isolate of each group is paused, and each other one is paused or blocked. */
  async pauseGroups(groupIds: ReadonlySet<string>): Promise<void> {
    const { vm } = this;
    const members = [...vm.isolates.values()].filter(({ isolateGroupId }) => groupIds.has(isolateGroupId));
    vm.service.eventInterceptors.add(this.interceptEvent);
    const pauses = members.map(async (isolate) => {
      const isFirst = members.find((other) => other.isolateGroupId === isolate.isolateGroupId) === isolate;
      const paused = this.pauseIsolate(isolate);
      if (!isFirst && !(await waitForSettlement(paused, BLOCKED_TIMEOUT_MS))) {
        this.hasBlockedIsolate = true;
        return [];
      }
      return (await paused) ? [isolate] : [];
    });
    this.wasDelayed = !(await waitForSettlement(Promise.all(pauses), BLOCKED_TIMEOUT_MS / 4));
    this.isolates = (await Promise.all(pauses)).flat();
  }

  /** An isolate that has not paused yet is resumed when it does. */
  async release(): Promise<void> {
    const resumes = Array.from(this.requests, async ([isolateId, { promise }]) => {
      if (await promise) await this.vm.resumeIsolate(isolateId);
    });
    const released = Promise.all(resumes);
    logRejection("reload", released);
    this.removeInterceptorIfIdle();
    if (this.isolates.length > 0 && !this.hasBlockedIsolate) await Promise.allSettled([released]);
  }

  /** Returns false if `isolate` has exited, or has not started. */
  private async pauseIsolate(isolate: LiveIsolate): Promise<boolean> {
    if (isolate.pause) return isolate.pause.kind !== "PauseStart" || isolate === this.vm.mainIsolate;
    const { service } = this.vm;
    const request = Promise.withResolvers<boolean>();
    const cancelRequest = (): void => this.finishRequest(isolate.id);
    this.requests.set(isolate.id, request);
    service.once("close", cancelRequest);
    service.call("pause", { isolateId: isolate.id }).catch(cancelRequest);
    const isHeld = await request.promise;
    service.off("close", cancelRequest);
    return isHeld || this.vm.isolates.get(isolate.id)?.pause !== undefined;
  }

  private readonly interceptEvent = ({ kind, isolate }: VmEvent): boolean => {
    const request = this.requests.get(isolate?.id ?? "");
    if (!isolate || !request) return false;
    if (kind === "PauseInterrupted") request.resolve(true);
    // An isolate that stops at a breakpoint first ignores the request.
    else if (kind === "Resume" || kind === "IsolateExit" || kind.startsWith("Pause"))
      this.finishRequest(isolate.id);
    return kind === "PauseInterrupted" || (kind === "Resume" && !this.vm.isolates.get(isolate.id)?.pause);
  };

  private finishRequest(isolateId: string): void {
    this.requests.get(isolateId)?.resolve(false);
    this.requests.delete(isolateId);
    this.removeInterceptorIfIdle();
  }

  private removeInterceptorIfIdle(): void {
    if (this.requests.size === 0) this.vm.service.eventInterceptors.delete(this.interceptEvent);
  }
}
