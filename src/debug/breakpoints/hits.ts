import { ConnectionClosedError } from "../../vm/service.ts";
import type { DebugClient } from "../client.ts";
import type { Thread } from "../threads/thread.ts";
import { describeEvaluationError, type EvaluationTarget } from "../values/inspector.ts";
import { isHitConditionMet, type ClientBreakpoint } from "./breakpoint.ts";

const LOG_MESSAGE_TOKEN = /\\([{}])|\$?\{((?:[^{}]|\{[^{}]*\})+)\}|[^]/g;

/** Applies the condition, hit condition and log message of `breakpoint`. Returns whether to stop. */
export async function handleHit(
  client: DebugClient,
  thread: Thread,
  breakpoint: ClientBreakpoint,
): Promise<boolean> {
  const { condition, logMessage } = breakpoint.rules;
  if (condition && !(await evaluateCondition(client, thread, condition))) return false;
  breakpoint.hitCount++;
  if (!isHitConditionMet(breakpoint)) return false;
  if (logMessage) client.printMessage(await interpolateMessage(thread, logMessage));
  return !logMessage;
}

/** Returns true if `condition` fails to evaluate, so that the user sees the error immediately. */
export async function evaluateCondition(
  client: DebugClient,
  { inspector }: Thread,
  condition: string,
  target: EvaluationTarget = 0,
  scope?: Record<string, string>,
): Promise<boolean> {
  try {
    const value = await inspector.evaluate(target, condition, scope);
    return value.kind === "String" || !["false", "null", "0"].includes(value.valueAsString ?? "");
  } catch (error) {
    client.printMessage(`The condition ${condition} failed: ${describeFailure(error)}`);
    return true;
  }
}

/** Evaluates each `{expression}` or `${expression}` in `message`. A backslash escapes a brace. */
async function interpolateMessage({ inspector }: Thread, message: string): Promise<string> {
  let text = "";
  for (const [token, escaped = token, expression] of message.matchAll(LOG_MESSAGE_TOKEN)) {
    try {
      text += expression ? await inspector.getText(await inspector.evaluate(0, expression)) : escaped;
    } catch (error) {
      text += `<${describeFailure(error)}>`;
    }
  }
  return text;
}

/** Rethrows `error` if a restart or a stop interrupted the evaluation: the expression did not cause it. */
function describeFailure(error: unknown): string {
  if (error instanceof ConnectionClosedError) throw error;
  return describeEvaluationError(error);
}
