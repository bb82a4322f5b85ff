import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import { forwardInput, INPUT_HINT, isPipeUsed } from "../console/input.ts";
import { defineDebuggeeHandler, OptionalInt, UnsignedInt } from "../request.ts";
import { getCompletions } from "../values/completions.ts";
import { evaluateExpression } from "../values/evaluate.ts";
import { describeEvaluationError } from "../values/inspector.ts";
import { getScopes } from "../values/scopes.ts";
import { createVariable, evaluateAndFormat, listVariables, setVariable } from "../values/variables.ts";

const format = v.nullish(v.object({ hex: v.nullish(v.boolean(), false) }), {});
const FRAME_ENTRIES = { frameId: OptionalInt, format };
const CONTAINER_ENTRIES = { variablesReference: UnsignedInt, format };
const VariablesArguments = v.object({
  ...CONTAINER_ENTRIES,
  filter: v.nullish(v.picklist(["indexed", "named"])),
  start: OptionalInt,
  count: OptionalInt,
});
const EvaluateArguments = v.object({
  ...FRAME_ENTRIES,
  expression: v.string(),
  context: v.nullish(v.string(), "watch"),
});
const SetVariableArguments = v.object({ ...CONTAINER_ENTRIES, name: v.string(), value: v.string() });
const SetExpressionArguments = v.object({ ...FRAME_ENTRIES, expression: v.string(), value: v.string() });
const CompletionArguments = v.object({
  ...FRAME_ENTRIES,
  text: v.string(),
  column: UnsignedInt,
  line: OptionalInt,
});

export const VALUE_HANDLERS = {
  scopes: defineDebuggeeHandler(v.object({ frameId: UnsignedInt }), ({ frameId }, debuggee) => ({
    scopes: getScopes(debuggee, debuggee.threads.getFrame(frameId)),
  })),
  variables: defineDebuggeeHandler(VariablesArguments, async (args, debuggee) => ({
    variables: await listVariables(debuggee, args),
  })),
  setVariable: defineDebuggeeHandler(SetVariableArguments, (args, debuggee) => setVariable(debuggee, args)),
  setExpression: defineDebuggeeHandler(SetExpressionArguments, async (args, debuggee) => {
    const { frameId, expression, format } = args;
    const handle = debuggee.threads.getFrame(frameId);
    const value = await evaluateExpression(debuggee, handle, `${expression} = ${args.value}`);
    return createVariable(debuggee, handle, { name: expression, value, path: expression }, format);
  }),
  evaluate: defineDebuggeeHandler(EvaluateArguments, async (args, debuggee) => {
    const isRepl = args.context === "repl";
    const isPaused = args.frameId !== undefined || debuggee.threads.all[0]?.stopEvent !== undefined;
    if (isRepl && (await forwardInput(debuggee, args.expression, isPaused)))
      return { result: "", variablesReference: 0 };
    return evaluateAndFormat(debuggee, args).catch((error: unknown) => {
      const hint = isRepl && !isPaused && isPipeUsed(debuggee, "stdin") ? `\n${INPUT_HINT}` : "";
      throw new UserError(describeEvaluationError(error) + hint);
    });
  }),
  completions: defineDebuggeeHandler(CompletionArguments, async (args, debuggee) => {
    const { frameId, text, line = 1, column } = args;
    const input = text.split("\n")[line - 1]?.slice(0, column - 1) ?? "";
    return { targets: await getCompletions(debuggee, debuggee.threads.getFrame(frameId), input) };
  }),
};
