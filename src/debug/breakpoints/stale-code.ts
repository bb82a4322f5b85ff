import { hasStaleCodeAtLine } from "../../analysis/stale-line.ts";
import type { Vm } from "../../vm/vm.ts";
import type { BreakpointList } from "./breakpoint-list.ts";
import type { ClientBreakpoint } from "./breakpoint.ts";

/** The VM adds a breakpoint to current code only, but reports it as resolved even where stale code runs. */
export class StaleBreakpointDetector {
  /** The files reloaded since the last start or restart. */
  private reloadedPaths = new Set<string>();

  constructor(private readonly list: BreakpointList) {}

  recordReload(paths: string[]): void {
    for (const path of paths) this.reloadedPaths.add(path);
  }

  /** Sets `hasStaleCode` on each of the new `breakpoints` whose line runs stale code. */
  async checkBreakpoints(vm: Vm | undefined, breakpoints: ClientBreakpoint[]): Promise<void> {
    const { reloadedPaths } = this;
    for (const breakpoint of breakpoints) {
      const { sites, hitCount } = breakpoint;
      for (const { path, text, uri, line } of sites) {
        if (!vm || path === undefined || text === undefined || !reloadedPaths.has(path)) continue;
        if (!(await hasStaleCodeAtLine(vm, { path, uri, text, line }))) continue;
        // A restart or a hit during the search invalidates its result.
        if (this.reloadedPaths === reloadedPaths && breakpoint.hitCount === hitCount)
          this.setStale(breakpoint, true);
      }
    }
  }

  recordRestart(): void {
    this.reloadedPaths = new Set();
    for (const breakpoint of this.list.all) this.setStale(breakpoint, false);
  }

  setStale(breakpoint: ClientBreakpoint, isStale: boolean): void {
    if ((breakpoint.hasStaleCode ?? false) === isStale) return;
    breakpoint.hasStaleCode = isStale;
    this.list.sendUpdate(breakpoint);
  }
}
