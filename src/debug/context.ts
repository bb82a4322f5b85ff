import type { Program } from "../reload/program.ts";
import type { DebugOptions } from "./arguments.ts";
import type { DebugClient } from "./client.ts";
import type { ClientDocuments } from "./sources/documents.ts";
import type { SourceLocator } from "./sources/locator.ts";
import type { UriResolver } from "./sources/uris.ts";
import type { JustMyCode } from "./threads/just-my-code.ts";
import type { ThreadRegistry } from "./threads/threads.ts";

/** The session state that breakpoints, stack traces, variables and the console share. */
export interface DebugContext {
  readonly client: DebugClient;
  readonly program: Program;
  readonly options: DebugOptions;
  readonly documents: ClientDocuments;
  readonly uris: UriResolver;
  readonly locator: SourceLocator;
  readonly threads: ThreadRegistry;
  readonly justMyCode: JustMyCode;
}
