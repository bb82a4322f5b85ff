import type { DebugContext } from "../context.ts";
import { mapPosition } from "../sources/line-map.ts";
import type { Thread } from "../threads/thread.ts";
import type { BreakpointList } from "./breakpoint-list.ts";
import type { BreakpointSite, ClientBreakpoint } from "./breakpoint.ts";
import { IsolateBreakpoints } from "./isolate-breakpoints.ts";
import { findSites } from "./sites.ts";

/** Maps the client's breakpoints to the loaded code of every isolate, across reloads and restarts. */
export class BreakpointManager {
  private readonly byThread = new WeakMap<Thread, IsolateBreakpoints>();

  constructor(
    private readonly context: DebugContext,
    private readonly list: BreakpointList,
  ) {}

  /** Recomputes the `sites` of `breakpoints` for the code that is loaded now. */
  updateSites(breakpoints = this.list.all): void {
    const { program } = this.context;
    const isDebugging = !program.options.noDebug && !(program.isRunning && !program.vm);
    for (const breakpoint of breakpoints) {
      const result = isDebugging
        ? findSites(this.context, breakpoint)
        : "The program runs without debugging.";
      const sites = typeof result === "string" ? [] : result;
      const isUnchanged = sites.every((site, index) => isSameSite(site, breakpoint.sites[index]));
      if (isUnchanged && sites.length > 0 && sites.length === breakpoint.sites.length) continue;
      breakpoint.sites = sites;
      breakpoint.error = typeof result === "string" ? result : undefined;
      if (!sites.some(({ uri }) => uri === breakpoint.resolved?.site.uri)) breakpoint.resolved = undefined;
      rebaseTarget(breakpoint);
      if (!breakpoint.resolved) this.list.sendUpdate(breakpoint);
    }
  }

  /** A reload of any `paths` can declare the function of an unresolved function breakpoint. */
  findAffected(paths: string[]): ClientBreakpoint[] {
    const { program } = this.context;
    return this.list.all.filter(({ target, sites, resolved }) => {
      if (sites.some(({ path = "" }) => paths.includes(path))) return true;
      if (resolved || "uri" in target) return false;
      return "name" in target || paths.includes(program.findSourcePath(target.path) ?? target.path);
    });
  }

  getIsolateBreakpoints(thread: Thread): IsolateBreakpoints {
    const breakpoints = this.byThread.get(thread) ?? new IsolateBreakpoints(this.context, thread, this.list);
    this.byThread.set(thread, breakpoints);
    return breakpoints;
  }
}

function isSameSite(a: BreakpointSite, b: BreakpointSite | undefined): boolean {
  return a.uri === b?.uri && a.line === b.line && a.column === b.column && a.text === b.text;
}

/** Edits accumulate, so `target` is moved to the loaded text, from which the next edit is diffed. */
function rebaseTarget(breakpoint: ClientBreakpoint): void {
  const { target, sites } = breakpoint;
  const text = sites[0]?.text;
  if (!("path" in target) || text === undefined) return;
  const position = mapPosition(target.text, text, target);
  if (position) breakpoint.target = { path: target.path, text, ...position };
}
