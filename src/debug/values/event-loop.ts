import { ErrorCode, hasRpcCode } from "../../vm/protocol.ts";
import type { DebugContext } from "../context.ts";
import type { Thread } from "../threads/thread.ts";
import { describeFrame, parseStackTrace } from "../threads/traces.ts";
import type { RangeReader, VariableNode } from "./variable-node.ts";

/** Reads the queue in dart:async if the VM does not record it, or cannot after an uncaught exception. */
const QUEUED_CALLBACKS =
  "[for (var entry = _nextCallback; entry != null; entry = entry.next) entry.callback]";
const MICROTASKS_UNKNOWN = 'Unknown: the VM has not recorded them. Launch with "traceMicrotasks": true.';
const MAX_CALLBACK_COUNT = 1000;

/** Lists the queued microtasks of `thread`, and the open ports that keep its isolate alive. */
export async function listEventLoop(context: DebugContext, thread: Thread): Promise<VariableNode[]> {
  const [microtasks, { ports = [] }] = await Promise.all([
    listMicrotasks(context, thread),
    thread.inspector.call("getPorts", {}),
  ]);
  const portNodes = ports.map(({ debugName, allocationLocation }, index) => {
    const node = createTraceNode(context, index, "opened", allocationLocation?.valueAsString ?? "");
    return { ...node, text: [debugName, node.text].filter(Boolean).join(", ") };
  });
  const microtaskNode = microtasks
    ? createGroupNode("Microtasks", microtasks)
    : { name: "Microtasks", text: MICROTASKS_UNKNOWN };
  return [microtaskNode, createGroupNode("Ports", portNodes)];
}

function createGroupNode(name: string, nodes: VariableNode[]): VariableNode {
  const readRange: RangeReader = (offset, count) => Promise.resolve(nodes.slice(offset, offset + count));
  const { length } = nodes;
  const children = length > 0 ? { indexed: { offset: 0, length, readRange } } : undefined;
  return { name, text: String(length), children };
}

/** Returns undefined if the queue cannot be read. */
async function listMicrotasks(context: DebugContext, thread: Thread): Promise<VariableNode[] | undefined> {
  try {
    const { microtasks = [] } = await thread.call("getQueuedMicrotasks", {});
    return microtasks.map(({ stackTrace }, index) =>
      createTraceNode(context, index, "scheduled", stackTrace),
    );
  } catch (error) {
    const { featureDisabled, methodNotFound, cannotGetQueuedMicrotasks } = ErrorCode;
    if (!hasRpcCode(error, featureDisabled, methodNotFound, cannotGetQueuedMicrotasks)) throw error;
  }
  if (!thread.inspector.capabilities.privateFields) return undefined;
  const library = (await thread.getIsolate()).libraries.find(({ uri }) => uri === "dart:async");
  const callbacks = await thread.inspector.evaluate(library?.id ?? "", QUEUED_CALLBACKS);
  if (callbacks.type === "Sentinel") return [];
  const { elements = [] } = await thread.inspector.getInstance(callbacks, { count: MAX_CALLBACK_COUNT });
  const text = context.options.traceMicrotasks
    ? "The VM recorded no stack trace."
    : 'Launch with "traceMicrotasks": true to record a stack trace.';
  const children = { listNamed: () => [{ name: "scheduled", text }] };
  return elements.map((value, index) => ({ name: `[${index}]`, value, children }));
}

/** The node's text is the first user frame of `trace`, and its children are all of the frames. */
function createTraceNode(context: DebugContext, index: number, verb: string, trace: string): VariableNode {
  const frames = parseStackTrace(trace).filter(({ location }) => location);
  const userFrame = frames.find((frame) => context.justMyCode.isUserFrame(frame)) ?? frames.at(-1);
  const listNamed = (): VariableNode[] =>
    frames.map((frame) => ({ name: `#${frame.index}`, text: describeFrame(frame) }));
  const text = userFrame ? `${verb} in ${describeFrame(userFrame).replace(/\(file:.*\//, "(")}` : "";
  return { name: `[${index}]`, text, children: { listNamed } };
}
