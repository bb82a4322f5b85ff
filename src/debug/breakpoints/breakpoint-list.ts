import type { DebugProtocol } from "@vscode/debugprotocol";
import { getCanonicalPath } from "../../system/paths.ts";
import type { DebugClient } from "../client.ts";
import type { ClientDocuments } from "../sources/documents.ts";
import { mapPosition, type Position } from "../sources/line-map.ts";
import type { BreakpointRules, ClientBreakpoint } from "./breakpoint.ts";

const STALE_CODE_MESSAGE =
  "A call or closure from before a reload runs stale code here, which accepts no new breakpoint. Restart the program.";

type BreakpointRequest = Pick<ClientBreakpoint, "target" | "rules">;

/** The breakpoints that the client has requested, possibly before the launch. */
export class BreakpointList {
  private readonly groups = new Map<string, ClientBreakpoint[]>();
  private lastId = 0;

  constructor(
    private readonly client: DebugClient,
    private readonly documents: ClientDocuments,
  ) {}

  get all(): ClientBreakpoint[] {
    return [...this.groups.values()].flat();
  }

  setFileBreakpoints(path: string, positions: (Position & BreakpointRules)[]): ClientBreakpoint[] {
    const file = { path, text: this.documents.getText(path) ?? "" };
    const requests = positions.map(({ line, column, ...rules }) => ({
      target: { ...file, line, column },
      rules,
    }));
    return this.setGroup(getCanonicalPath(path), requests);
  }

  /** An existing breakpoint keeps its `id` and `hitCount`, even if an edit has moved its line. */
  setGroup(groupKey: string, requests: BreakpointRequest[]): ClientBreakpoint[] {
    const unmatched = new Set(this.groups.get(groupKey));
    const breakpoints = requests.map((request): ClientBreakpoint => {
      const existing = unmatched.values().find(({ target }) => isSameTarget(target, request.target));
      if (!existing) return { id: ++this.lastId, hitCount: 0, sites: [], ...request };
      unmatched.delete(existing);
      if (JSON.stringify(existing.rules) !== JSON.stringify(request.rules)) existing.hitCount = 0;
      return Object.assign(existing, request, { lastSentJson: undefined });
    });
    this.groups.set(groupKey, breakpoints);
    return breakpoints;
  }

  /** Returns `breakpoint` in DAP form, for a response. This enables `sendUpdate` for it. */
  publishState(breakpoint: ClientBreakpoint): DebugProtocol.Breakpoint {
    const state = this.getState(breakpoint);
    breakpoint.lastSentJson = JSON.stringify(state);
    return state;
  }

  sendUpdate(breakpoint: ClientBreakpoint): void {
    const { lastSentJson } = breakpoint;
    if (lastSentJson === undefined) return;
    const body = { reason: "changed", breakpoint: this.publishState(breakpoint) };
    if (breakpoint.lastSentJson !== lastSentJson) this.client.sendEvent("breakpoint", body);
  }

  private getState({
    id,
    target,
    resolved,
    error,
    hasStaleCode,
  }: ClientBreakpoint): DebugProtocol.Breakpoint {
    if (!resolved) {
      const message = error ?? "The program has not loaded this code.";
      return { id, verified: false, message, reason: error ? "failed" : "pending" };
    }
    if (hasStaleCode) return { id, verified: false, message: STALE_CODE_MESSAGE, reason: "pending" };
    const { site } = resolved;
    const path = "path" in target ? target.path : site.path;
    const text = path && this.documents.getText(path);
    const position = text && site.text ? mapPosition(site.text, text, resolved) : resolved;
    const column = "column" in target && target.column ? position?.column : undefined;
    const source = "name" in target ? { path } : undefined;
    return { id, verified: true, line: position?.line, column, source };
  }
}

function isSameTarget(previous: ClientBreakpoint["target"], current: ClientBreakpoint["target"]): boolean {
  if (!("path" in previous && "path" in current)) return JSON.stringify(previous) === JSON.stringify(current);
  const position = mapPosition(previous.text, current.text, previous);
  return position?.line === current.line && position.column === current.column;
}
