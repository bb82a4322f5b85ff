import type { DebugProtocol } from "@vscode/debugprotocol";
import { getOutline } from "../../syntax/outline.ts";
import { UserError } from "../../system/errors.ts";
import type { Frame, InstanceRef } from "../../vm/objects.ts";
import type { DebugContext } from "../context.ts";
import type { Thread } from "../threads/thread.ts";
import { describeFrame, findThrowFrames } from "../threads/traces.ts";
import { getScopeLibraryId, THREAD_EXCEPTION } from "../values/evaluate.ts";
import { getTypeName } from "../values/literals.ts";
import { formatPreview } from "../values/preview.ts";
import { evaluateCondition } from "./hits.ts";

const TO_STRING_TIMEOUT_MS = 1000;

/** Maps the id of each enabled filter to its condition, or to "" if it has none. */
export type ExceptionFilters = Map<string, string>;

export class ExceptionBreakpoints {
  constructor(
    private readonly context: DebugContext,
    private readonly filters: ExceptionFilters,
  ) {}

  get pauseMode(): "All" | "Unhandled" | "None" {
    return (["All", "Unhandled"] as const).find((filter) => this.filters.has(filter)) ?? "None";
  }

  async shouldStop(thread: Thread, exception: InstanceRef): Promise<boolean> {
    const { pauseMode, context } = this;
    if (!this.filters.get(pauseMode)) return true;
    const { frames, asyncCausalFrames = frames } = await thread.getStack();
    // The condition names user types, which are not in scope in the SDK frame that threw.
    const userFrameIndex = frames.findIndex((frame) => context.justMyCode.isUserFrame(frame));
    const target = userFrameIndex < 0 ? await getScopeLibraryId(context, { thread }) : userFrameIndex;
    const matchFilter = async (filter: string): Promise<boolean> => {
      const condition = this.filters.get(filter);
      if (!condition) return condition === "";
      return evaluateCondition(context.client, thread, condition, target, { error: exception.id });
    };
    if (await matchFilter(pauseMode)) return true;
    // In pause mode "All", the VM does not report whether an exception is uncaught.
    if (pauseMode !== "All" || asyncCausalFrames.some((frame) => this.isInTryBlock(frame))) return false;
    return matchFilter("Unhandled");
  }

  async getInfo(thread: Thread): Promise<DebugProtocol.ExceptionInfoResponse["body"]> {
    const exception = thread.stopEvent?.exception;
    if (!exception) throw new UserError(`${thread.label} is not paused on an exception.`);
    const { inspector } = thread;
    const { frames, asyncCausalFrames = frames } = await thread.getStack();
    const message = await inspector
      .getText(exception, TO_STRING_TIMEOUT_MS)
      .catch(() => formatPreview(inspector, exception));
    const stackTrace = ((await findThrowFrames(thread)) ?? asyncCausalFrames).map(describeFrame).join("\n");
    const typeName = getTypeName(exception);
    return {
      exceptionId: typeName,
      description: message,
      breakMode: this.pauseMode === "All" ? "always" : "unhandled",
      details: { message, typeName, stackTrace, evaluateName: THREAD_EXCEPTION },
    };
  }

  private isInTryBlock({ location }: Frame): boolean {
    const { program, uris } = this.context;
    const text = location && program.sources.get(uris.resolvePath(location.script.uri) ?? "")?.text;
    if (!text) return false;
    const { tokens } = getOutline(text);
    const { line = 0 } = location;
    return tokens.texts.some((token, index) => {
      const endIndex = tokens.getMatchingIndex(index + 1);
      if (token !== "try" || tokens.getText(endIndex + 1) === "finally") return false;
      return tokens.getLine(index) <= line && line <= tokens.getLine(endIndex);
    });
  }
}
