import { UserError } from "../../system/errors.ts";
import type { DebugContext } from "../context.ts";
import { getOwnerLibrary, type FrameHandle, type Thread } from "../threads/thread.ts";
import { describeEvaluationError, enforceTimeout, type VmValue } from "./inspector.ts";

/** The SDK adapter's name for the exception on which a thread is paused. */
export const THREAD_EXCEPTION = "$_threadException";
export const LOCAL_ASSIGNMENT_ERROR =
  "The Dart VM cannot assign to a local variable. Fields, elements and statics can be set.";
const ASSIGNMENT_TARGET =
  /^(?:(?:\+\+|--)\s*([\w$]+)$|([\w$]+)\s*(?:\+\+$|--$|(?:[-+*/%&|^]|~\/|\?\?|<<|>>>?)?=(?![=>])))/;
const EVALUATION_TIMEOUT_MS = 15_000;

const rootLibraryIds = new WeakMap<Thread, string>();

/** Returns the library that is in scope in the frame of `handle`, or without a frame, the entry point's. */
export async function getScopeLibraryId({ program }: DebugContext, handle: FrameHandle): Promise<string> {
  const { thread, frame } = handle;
  if (frame?.function) return getOwnerLibrary(frame.function).id;
  const cachedId = rootLibraryIds.get(thread);
  if (cachedId) return cachedId;
  const { rootLib, libraries } = await thread.getIsolate();
  const entryPointUri = program.sources.get(program.options.program)?.uri;
  // After a reload of a single library, `rootLib` is that library or undefined.
  const id = (libraries.find(({ uri }) => uri === entryPointUri) ?? rootLib)?.id;
  if (!id) throw new UserError(`${thread.label} has no root library to evaluate in. Pass a frameId.`);
  rootLibraryIds.set(thread, id);
  return id;
}

export async function evaluateExpression(
  context: DebugContext,
  handle: FrameHandle,
  text: string,
): Promise<VmValue> {
  const { thread, frame, index } = handle;
  const expression = text.trim().replace(/;$/, "");
  if (!expression) throw new UserError('"expression" must not be empty.');
  const [, prefixOperand, assignedName = prefixOperand] = ASSIGNMENT_TARGET.exec(expression) ?? [];
  if (frame?.vars?.some(({ name }) => name === assignedName)) throw new UserError(LOCAL_ASSIGNMENT_ERROR);
  const exception = expression.includes(THREAD_EXCEPTION) ? thread.stopEvent?.exception : undefined;
  // The VM rejects an underscore in the name of a `scope` variable.
  const renamed = exception ? expression.split(THREAD_EXCEPTION).join("$thrown") : expression;
  const evaluation = Promise.resolve(index ?? getScopeLibraryId(context, handle)).then((target) =>
    thread.inspector.evaluate(target, renamed, exception && { $thrown: exception.id }),
  );
  return enforceTimeout(evaluation, "The expression", EVALUATION_TIMEOUT_MS).catch((error: unknown) => {
    throw new UserError(describeEvaluationError(error));
  });
}
