import type { DebugProtocol } from "@vscode/debugprotocol";
import type { ClassRef, FieldRef, FunctionRef } from "../../vm/objects.ts";
import type { DebugContext } from "../context.ts";
import type { FrameHandle } from "../threads/thread.ts";
import { createFieldSetter } from "./children.ts";
import { getScopeLibraryId, LOCAL_ASSIGNMENT_ERROR, THREAD_EXCEPTION } from "./evaluate.ts";
import { listEventLoop } from "./event-loop.ts";
import type { VariableChildren, VariableNode } from "./variable-node.ts";
import { createReference } from "./variables.ts";

/** The variables of a scope are fetched only when it is expanded. */
export function getScopes(context: DebugContext, handle: FrameHandle): DebugProtocol.Scope[] {
  const { inspector, stopEvent } = handle.thread;
  const scopes: DebugProtocol.Scope[] = [];
  const addScope = (name: string, expensive: boolean, listNamed: VariableChildren["listNamed"]): void => {
    const presentationHint = name === "Locals" ? "locals" : undefined;
    const variablesReference = createReference(context, handle, { listNamed });
    scopes.push({ name, expensive, presentationHint, variablesReference });
  };
  const owner = getOwnerClass(handle.frame?.function);
  if (handle.index !== undefined) addScope("Locals", false, () => listLocals(handle));
  if (stopEvent?.exception)
    addScope("Exception", false, () => [
      { name: "error", value: stopEvent.exception, path: THREAD_EXCEPTION },
    ]);
  if (owner)
    addScope("Statics", true, async () =>
      listStatics(handle, (await inspector.getObject(owner.id, "Class")).fields),
    );
  addScope("Globals", true, async () => {
    const library = await inspector.getObject(await getScopeLibraryId(context, handle), "Library");
    return listStatics(handle, library.variables);
  });
  addScope("Event Loop", true, () => listEventLoop(context, handle.thread));
  return scopes;
}

export function getOwnerClass(owner: FunctionRef["owner"] | undefined): ClassRef | undefined {
  if (owner?.type === "@Function") return getOwnerClass(owner.owner);
  return owner?.type === "@Class" ? owner : undefined;
}

function listLocals({ frame }: FrameHandle): VariableNode[] {
  return (frame?.vars ?? []).flatMap(({ name, value }) => {
    if (value.type === "@TypeArguments" || /^[:#]/.test(name)) return [];
    return { name, value, path: name, setter: LOCAL_ASSIGNMENT_ERROR };
  });
}

/** Fetches each field instead of evaluating its name, so that no lazy initializer runs. */
function listStatics({ thread: { inspector } }: FrameHandle, fields: FieldRef[]): Promise<VariableNode[]> {
  const nodes = fields
    .filter((field) => field.static)
    .map(async (field) => {
      const { name, owner, id } = field;
      const path = owner.type === "@Class" ? `${owner.name}.${name}` : name;
      const { staticValue } = await inspector.getObject(id, "Field");
      return { name, value: staticValue, path, setter: createFieldSetter(inspector, field, path) };
    });
  return Promise.all(nodes);
}
