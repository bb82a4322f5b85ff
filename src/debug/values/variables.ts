import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { getErrorMessage, UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import type { DebugContext } from "../context.ts";
import type { FrameHandle } from "../threads/thread.ts";
import { getChildren } from "./children.ts";
import { evaluateExpression, getScopeLibraryId } from "./evaluate.ts";
import { describeEvaluationError, enforceTimeout } from "./inspector.ts";
import { getTypeName, quoteString, type ValueFormat } from "./literals.ts";
import { formatPreview } from "./preview.ts";
import type { VariableChildren, VariableNode } from "./variable-node.ts";

/** Longer lists are grouped in ranges, unless the client requests a page of at most `MAX_PAGE_SIZE`. */
const RANGE_SIZE = 100;
const MAX_PAGE_SIZE = 1000;
const TO_STRING_TIMEOUT_MS = 300;
/** The suffixes of the SDK's adapter: `,h` for hexadecimal, `,d` for decimal and `,nq` for no quotes. */
const FORMAT_SUFFIX = /,\s*(h|d|nq)$/;
const MAX_REPL_STRING_LENGTH = 10_000;

type ContainerArguments = { variablesReference: number; format: ValueFormat };

export function createReference(
  context: DebugContext,
  handle: FrameHandle,
  children: VariableChildren,
): number {
  return context.threads.containers.add({ ...handle, children, sentNodes: new Map() });
}

export async function listVariables(
  context: DebugContext,
  args: ContainerArguments & { filter?: string | null; start?: number; count?: number },
): Promise<Dap.Variable[]> {
  const { filter, start = 0, count, format } = args;
  const container = context.threads.containers.get(args.variablesReference);
  const { listNamed, indexed } = container.children;
  const nodes: VariableNode[] = [];
  if (indexed && filter !== "named") {
    const length = Math.min(count ?? Infinity, indexed.length - start);
    const page = { ...indexed, offset: indexed.offset + start, length };
    if (length > (count === undefined ? RANGE_SIZE : MAX_PAGE_SIZE)) nodes.push(...createRangeNodes(page));
    else if (length > 0) nodes.push(...(await indexed.readRange(page.offset, length, format)));
  }
  if (listNamed && filter !== "indexed")
    nodes.push(...(await listNamed()).slice(start, count && start + count));
  for (const node of nodes) container.sentNodes.set(node.name, node);
  return Promise.all(nodes.map((node) => createVariable(context, container, node, format)));
}

function createRangeNodes({
  offset,
  length,
  readRange,
}: Required<VariableChildren>["indexed"]): VariableNode[] {
  let size = RANGE_SIZE;
  while (length > size * RANGE_SIZE) size *= RANGE_SIZE;
  return Array.from({ length: Math.ceil(length / size) }, (_, index) => {
    const indexed = {
      offset: offset + index * size,
      length: Math.min(size, length - index * size),
      readRange,
    };
    const name = `[${indexed.offset}..${indexed.offset + indexed.length - 1}]`;
    return { name, text: "", children: { indexed } };
  });
}

export async function createVariable(
  context: DebugContext,
  handle: FrameHandle,
  node: VariableNode,
  format: ValueFormat,
): Promise<Dap.Variable> {
  const { name, value, invokeGetter, path } = node;
  const { inspector } = handle.thread;
  if (invokeGetter) {
    const listNamed = (): Promise<VariableNode[]> =>
      enforceTimeout(invokeGetter(), name).then(
        (result) => [{ name, path, value: result }],
        (error: unknown) => [{ name, text: `<${describeEvaluationError(error)}>` }],
      );
    const variablesReference = createReference(context, handle, { listNamed });
    const presentationHint = { lazy: true, attributes: ["readOnly"] };
    return { name, value: "", evaluateName: path, variablesReference, presentationHint };
  }
  const instance = value?.type === "@Instance" ? await inspector.normalizeView(value) : undefined;
  const children = node.children ?? (instance && getChildren(inspector, instance, path));
  let { text } = node;
  if (instance?.kind === "PlainInstance" && context.options.evaluateToStringInDebugViews) {
    const description = await inspector.getText(instance, TO_STRING_TIMEOUT_MS).catch(() => undefined);
    if (!description?.startsWith("Instance of '")) text ??= description;
  }
  text ??= value ? await formatPreview(inspector, instance ?? value, format).catch(getErrorMessage) : "";
  return {
    name,
    value: text,
    type: instance && getTypeName(instance),
    evaluateName: path,
    variablesReference: children ? createReference(context, handle, children) : 0,
    indexedVariables: children?.indexed?.length,
  };
}

export async function setVariable(
  context: DebugContext,
  { variablesReference, name, value: text, format }: ContainerArguments & { name: string; value: string },
): Promise<Dap.Variable> {
  const container = context.threads.containers.get(variablesReference);
  if (!container.sentNodes.has(name)) await listVariables(context, { variablesReference, format });
  const node = container.sentNodes.get(name);
  if (!node) throw new UserError(`variablesReference ${variablesReference} has no variable named ${name}.`);
  const { setter = `${name} cannot be set.`, path } = node;
  if (typeof setter === "string") throw new UserError(setter);
  const value = await evaluateExpression(context, container, text);
  if (value.type === "Sentinel") throw new UserError(`${text} is ${value.valueAsString}.`);
  // An integer literal, unlike an `int` variable, is also assignable to a `double`.
  const source = value.kind === "Int" ? (value.valueAsString ?? "") : "$value";
  await setter(source, { $value: value.id }).catch((error: unknown) => {
    throw new UserError(describeEvaluationError(error));
  });
  return createVariable(context, container, { name, value, path }, format);
}

/** Returns the response body for an `evaluate` request. */
export async function evaluateAndFormat(
  context: DebugContext,
  args: { frameId?: number; expression: string; context: string; format: ValueFormat },
): Promise<object> {
  const handle = context.threads.getFrame(args.frameId);
  const { inspector } = handle.thread;
  const [isRepl, isClipboard] = [args.context === "repl", args.context === "clipboard"];
  const suffix = FORMAT_SUFFIX.exec(args.expression)?.[1];
  const path = args.expression.replace(FORMAT_SUFFIX, "");
  const format = { hex: suffix ? suffix === "h" : args.format.hex };
  const value = await evaluateExpression(context, handle, path);
  // An idle isolate runs the microtasks of an async call only after its next event, so schedule one.
  if (isRepl && !handle.thread.stopEvent)
    logRejection("console", evaluateExpression(context, handle, "Future(() {})"));
  const variable = await createVariable(context, handle, { name: path, value, path }, format);
  let result = variable.value;
  if (value.kind === "String" && (isClipboard || suffix === "nq")) result = await inspector.getText(value);
  else if (value.kind === "String" && isRepl && (value.length ?? 0) <= MAX_REPL_STRING_LENGTH) {
    result = quoteString(await inspector.getText(value));
  } else if (isClipboard && value.type === "@Instance" && value.length !== undefined) {
    // The `toString` of a long collection elides its middle elements.
    const items = "${it.join(', ')}";
    const source = { Map: "'$it'", Record: "'$it'", Set: `'{${items}}'` }[value.kind] ?? `'[${items}]'`;
    const libraryId = await getScopeLibraryId(context, handle);
    result = await inspector.getText(await inspector.evaluate(libraryId, source, { it: value.id }));
  }
  return { ...variable, name: undefined, value: undefined, result };
}
