import { Event, type DebugSession } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as v from "valibot";
import type { OutputLimiter } from "../reload/output-limiter.ts";
import { UserError } from "../system/errors.ts";
import { convertPathToUri, resolveFileUri } from "../system/file-uris.ts";

const TERMINAL_TIMEOUT_MS = 30_000;

export const ClientCapabilities = v.object({
  linesStartAt1: v.nullish(v.boolean(), true),
  columnsStartAt1: v.nullish(v.boolean(), true),
  pathFormat: v.nullish(v.picklist(["path", "uri"]), "path"),
  supportsRunInTerminalRequest: v.nullish(v.boolean(), false),
  supportsInvalidatedEvent: v.nullish(v.boolean(), false),
});

const OutputBody = v.object({ output: v.string() });

/** Messages that have paths and 1-based positions for every client, or whose data must pass through unchanged. */
const UNCONVERTED_MESSAGE = /^(hot|dart\.|callService$|launch$|attach$|restart$)/;

/** The DAP client. Inside the adapter, lines and columns are always 1-based, and a source has a path. */
export class DebugClient {
  capabilities = v.parse(ClientCapabilities, {});
  /** Absent for an adapter that runs inside the editor, which has no output stream. */
  outputLimiter: OutputLimiter | undefined;

  constructor(private readonly session: DebugSession) {}

  sendEvent(event: string, body?: object): void {
    if (
      event === "output" &&
      v.is(OutputBody, body) &&
      this.outputLimiter?.acceptOutput(body.output) === false
    )
      return;
    this.session.sendEvent(new Event(event, this.convertMessage(event, body, -1)));
  }

  printMessage(message: string): void {
    this.sendEvent("output", { category: "console", output: `${message}\n` });
  }

  invalidateStacks(): void {
    if (this.capabilities.supportsInvalidatedEvent) this.sendEvent("invalidated", { areas: ["stacks"] });
  }

  async runInTerminal(args: DebugProtocol.RunInTerminalRequestArguments): Promise<void> {
    const { success, message } = await new Promise<DebugProtocol.Response>((resolve) => {
      this.session.runInTerminalRequest(args, TERMINAL_TIMEOUT_MS, resolve);
    });
    if (!success) throw new UserError(`The runInTerminal request failed: ${message ?? "no error message"}.`);
  }

  /** Converts the positions and source paths in `body` from the client's format (`offset` 1) or to it (`offset` -1). */
  convertMessage(messageName: string, body: unknown, offset: 1 | -1): unknown {
    const { linesStartAt1, columnsStartAt1, pathFormat } = this.capabilities;
    const isNativeFormat = linesStartAt1 && columnsStartAt1 && pathFormat === "path";
    if (isNativeFormat || !body || UNCONVERTED_MESSAGE.test(messageName)) return body;
    // The only number array that a client sends is the deprecated `lines` of setBreakpoints.
    const isZeroBased = (key: string): boolean =>
      (!linesStartAt1 && (/^(line|endLine)$/.test(key) || (offset === 1 && /^\d+$/.test(key)))) ||
      (!columnsStartAt1 && /^(column|endColumn)$/.test(key));
    return JSON.parse(JSON.stringify(body), (key, value: unknown) => {
      if (pathFormat === "uri" && key === "path" && typeof value === "string")
        return offset === 1 ? parseSourceUri(value) : convertPathToUri(value);
      return typeof value === "number" && isZeroBased(key) ? Math.max(0, value + offset) : value;
    });
  }
}

/** A source that is not a file keeps its URI, and so matches no script. */
function parseSourceUri(uri: string): string {
  return resolveFileUri(uri) ?? uri;
}
