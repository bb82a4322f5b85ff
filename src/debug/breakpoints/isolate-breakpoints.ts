import { getErrorMessage } from "../../system/errors.ts";
import { SerialQueue } from "../../system/queue.ts";
import { mayBeReplaced, type Breakpoint, type VmEvent } from "../../vm/objects.ts";
import { ErrorCode, hasRpcCode } from "../../vm/protocol.ts";
import type { DebugContext } from "../context.ts";
import type { Thread } from "../threads/thread.ts";
import type { BreakpointList } from "./breakpoint-list.ts";
import type { BreakpointSite, ClientBreakpoint } from "./breakpoint.ts";

/** A stale binding is removed once it has paused current code this many times. */
const MAX_SPURIOUS_HIT_COUNT = 20;

/** Links one site of a client breakpoint to the VM breakpoint with this `id`. */
interface Binding {
  breakpoint: ClientBreakpoint;
  site: BreakpointSite;
  id?: string;
  /** Its file has been reloaded. Only this binding can stop a loop or closure that still runs stale code. */
  isStale?: boolean;
  spuriousHitCount?: number;
}

/** Synchronizes one isolate's VM breakpoints with the client's list. VM breakpoints are per isolate. */
export class IsolateBreakpoints {
  private readonly queue = new SerialQueue();
  private bindings: Binding[] = [];
  /** Includes the ids of removed breakpoints, whose pause events may be in flight. */
  private readonly ownedIds = new Set<string>();

  constructor(
    private readonly context: DebugContext,
    private readonly thread: Thread,
    private readonly list: BreakpointList,
  ) {}

  syncBindings(reloadedPaths?: ReadonlySet<string>): Promise<void> {
    return this.queue.run(async () => {
      const requested = this.list.all;
      for (const binding of this.bindings) binding.isStale ||= reloadedPaths?.has(binding.site.path ?? "");
      const missing = requested.flatMap((breakpoint) =>
        breakpoint.sites
          .filter((site) => !this.bindings.some((binding) => binding.site === site && !binding.isStale))
          .map((site): Binding => ({ breakpoint, site })),
      );
      // Add before removing, so that a running isolate cannot miss a breakpoint in between.
      await Promise.all(missing.map((binding) => this.addBinding(binding)));
      // If an edit moves a line only slightly, the VM returns the stale breakpoint, which is no longer hit.
      const staleIds = new Set(this.bindings.flatMap(({ id, isStale }) => (isStale && id) || []));
      const reused = missing.filter(({ id = "" }) => staleIds.has(id));
      await this.retainBindings(({ id }) => !reused.some((binding) => binding.id === id));
      await Promise.all(reused.map((binding) => this.addBinding(binding)));
      const currentIds = new Set(this.bindings.filter(({ isStale }) => !isStale).map(({ id }) => id));
      await this.retainBindings(
        ({ breakpoint, site, id, isStale }) =>
          requested.includes(breakpoint) &&
          (isStale ? id !== undefined && !currentIds.has(id) : breakpoint.sites.includes(site)),
      );
    });
  }

  /** A breakpoint in a file that the VM loads later, such as a deferred import, resolves by this event. */
  handleResolved({ breakpoint }: VmEvent): void {
    for (const binding of this.bindings) {
      if (breakpoint && binding.id === breakpoint.id && !binding.isStale)
        this.recordResult(binding, breakpoint);
    }
  }

  /** Returns undefined if another debugger set all of `pauseBreakpoints`. */
  findHits({ pauseBreakpoints = [], topFrame }: VmEvent): Promise<ClientBreakpoint[] | undefined> {
    return this.queue.run(async () => {
      if (!pauseBreakpoints.some(({ id }) => this.ownedIds.has(id))) return undefined;
      const isInStaleCode =
        topFrame?.location && mayBeReplaced(topFrame.location.script, this.thread.inspector.capabilities);
      const hits = new Set<ClientBreakpoint>();
      for (const binding of this.bindings) {
        if (!pauseBreakpoints.some(({ id }) => id === binding.id)) continue;
        if (binding.isStale && !isInStaleCode) binding.spuriousHitCount = (binding.spuriousHitCount ?? 0) + 1;
        else hits.add(binding.breakpoint);
      }
      await this.retainBindings(({ spuriousHitCount = 0 }) => spuriousHitCount < MAX_SPURIOUS_HIT_COUNT);
      return [...hits];
    });
  }

  private async addBinding(binding: Binding): Promise<void> {
    const { thread, context } = this;
    const { uri: scriptUri, line, column } = binding.site;
    this.bindings.push(binding);
    try {
      if (context.uris.getOrigin(scriptUri) !== "user") await context.justMyCode.enableLibraries(thread);
      const result = await thread.call("addBreakpointWithScriptUri", { scriptUri, line, column });
      if (result.type === "Sentinel") return;
      this.ownedIds.add((binding.id = result.id));
      this.recordResult(binding, result);
    } catch (error) {
      if (!thread.vm.isolates.has(thread.isolate.id) || thread.vm.service.isClosed) return;
      const hasNoCode = hasRpcCode(error, ErrorCode.cannotAddBreakpoint);
      this.recordResult(binding, hasNoCode ? "This line has no executable code." : getErrorMessage(error));
    }
  }

  /** `result` is the VM's breakpoint, or an error message. */
  private recordResult({ breakpoint, site }: Binding, result: Breakpoint | string): void {
    if (!breakpoint.sites.includes(site)) return;
    if (typeof result === "string") {
      breakpoint.error = result;
      if (breakpoint.resolved?.site.uri === site.uri) breakpoint.resolved = undefined;
    } else if (result.resolved && !breakpoint.sites.some((other) => other === breakpoint.resolved?.site)) {
      const { line = site.line, column } = result.location;
      breakpoint.resolved = { site, line, column };
    }
    this.list.sendUpdate(breakpoint);
  }

  /** Bindings at one position share a VM breakpoint, so it is removed only with its last binding. */
  private async retainBindings(shouldRetain: (binding: Binding) => boolean): Promise<void> {
    const unusedIds = new Set(this.bindings.flatMap(({ id }) => id ?? []));
    this.bindings = this.bindings.filter(shouldRetain);
    for (const { id = "" } of this.bindings) unusedIds.delete(id);
    await Promise.allSettled(
      [...unusedIds].map((breakpointId) => this.thread.call("removeBreakpoint", { breakpointId })),
    );
  }
}
