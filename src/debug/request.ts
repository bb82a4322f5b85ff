import * as v from "valibot";
import { parseArguments } from "../targets/options.ts";
import type { Debuggee } from "./debuggee.ts";
import type { SessionLifecycle } from "./lifecycle.ts";

/** Returns the response body, or a promise of it. `args` are the request's unvalidated arguments. */
export type RequestHandler = (args: unknown, session: SessionLifecycle) => unknown;

export function defineHandler<Schema extends v.GenericSchema>(
  schema: Schema,
  handleRequest: (args: v.InferOutput<Schema>, session: SessionLifecycle) => unknown,
): RequestHandler {
  return (args, session) => handleRequest(parseArguments(schema, args), session);
}

/** Defines a handler that requires an earlier launch or attach request. */
export function defineDebuggeeHandler<Schema extends v.GenericSchema>(
  schema: Schema,
  handleRequest: (args: v.InferOutput<Schema>, debuggee: Debuggee) => unknown,
): RequestHandler {
  return defineHandler(schema, async (args, session) => handleRequest(args, await session.getDebuggee()));
}

export const UnsignedInt = v.pipe(v.number(), v.minValue(0), v.integer());

/** Some clients send null or 0 for an absent number. */
export const OptionalInt = v.optional(
  v.pipe(
    v.nullable(UnsignedInt),
    v.transform((value) => value || undefined),
  ),
);

export const SourceArgument = v.object({ path: v.nullish(v.string()), sourceReference: OptionalInt });
