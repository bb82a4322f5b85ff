import * as v from "valibot";
import { parseArguments } from "../../targets/options.ts";
import { getErrorMessage } from "../../system/errors.ts";
import type { RequestId } from "./events.ts";

const RequestIdSchema = v.object({ id: v.optional(v.union([v.string(), v.number()])) });

const RequestSchema = v.object({
  ...RequestIdSchema.entries,
  request: v.optional(v.picklist(["reload", "restart", "input", "quit"])),
  text: v.optional(v.string()),
  end: v.optional(v.boolean()),
  force: v.optional(v.boolean()),
});

export type JsonRequest = Required<Pick<RequestFields, "request">> & RequestFields;
type RequestFields = v.InferOutput<typeof RequestSchema>;

export type ParsedLine = JsonRequest | { request?: undefined; id?: RequestId; message: string };

export function parseRequest(line: string): ParsedLine {
  let json: unknown;
  const createError = (reason: string): ParsedLine => ({
    id: v.is(RequestIdSchema, json) ? json.id : undefined,
    message: `${reason} Send one object per line, such as {"request":"reload"}.`,
  });
  try {
    json = JSON.parse(line.trim());
    if (!v.is(v.object({}), json)) return createError("The line is not a JSON object.");
    const { request, ...fields } = parseArguments(RequestSchema, json);
    if (!request) return createError('"request" is missing.');
    const isEmpty = request === "input" && fields.text === undefined && !fields.end;
    return isEmpty ? createError('An input request needs "text", or "end": true.') : { request, ...fields };
  } catch (error) {
    const reason = getErrorMessage(error);
    return createError(error instanceof SyntaxError ? `The line is not JSON: ${reason}.` : reason);
  }
}
