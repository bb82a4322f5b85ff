import { BreakpointList } from "./breakpoints/breakpoint-list.ts";
import type { ExceptionFilters } from "./breakpoints/exceptions.ts";
import type { DebugClient } from "./client.ts";
import type { ClientDocuments } from "./sources/documents.ts";

/** The state that the client configures before, during or after the launch. It persists across restarts. */
export class ClientConfiguration {
  readonly breakpoints: BreakpointList;
  readonly exceptionFilters: ExceptionFilters = new Map();
  readonly done = Promise.withResolvers<void>();
  isDone = false;

  constructor(
    client: DebugClient,
    readonly documents: ClientDocuments,
  ) {
    this.breakpoints = new BreakpointList(client, documents);
  }

  markDone(): void {
    this.isDone = true;
    this.done.resolve();
  }
}
