import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Class, FieldRef, FunctionRef, Library } from "../../vm/objects.ts";
import type { DebugContext } from "../context.ts";
import type { FrameHandle } from "../threads/thread.ts";
import { evaluateExpression, getScopeLibraryId } from "./evaluate.ts";
import { enforceTimeout } from "./inspector.ts";
import { getOwnerClass } from "./scopes.ts";

/** The receiver matches only identifiers and subscripts, so completion never calls a method. */
const RECEIVER_AND_PREFIX = /(?:((?:[A-Za-z_$][\w$]*(?:\[[\w'"]+\])*[?!]?\.)+)|(?<![.\w$]))([\w$]*)$/;
const COMPLETION_TIMEOUT_MS = 2000;

type Item = DebugProtocol.CompletionItem;

/** Incomplete code is often invalid, so an `input` that fails to evaluate returns no items and no error. */
export async function getCompletions(
  context: DebugContext,
  handle: FrameHandle,
  input: string,
): Promise<Item[]> {
  const match = RECEIVER_AND_PREFIX.exec(input);
  if (!match || input.startsWith(">")) return [];
  const [, receiver, prefix = ""] = match;
  const lookup = receiver ? listMemberItems(context, handle, receiver) : listScopeItems(context, handle);
  const items = await enforceTimeout(lookup, "Completion", COMPLETION_TIMEOUT_MS).catch(() => []);
  // Without `length`, a client appends the label to `prefix`. Clients disagree on the base of `start`.
  return items
    .filter(({ label }) => /^[\w$]+$/.test(label) && label.toLowerCase().startsWith(prefix.toLowerCase()))
    .filter(({ label }, index, matches) => matches.findIndex((other) => other.label === label) === index)
    .map((item) => ({ ...item, length: prefix.length }));
}

async function listMemberItems(
  context: DebugContext,
  handle: FrameHandle,
  receiver: string,
): Promise<Item[]> {
  const { inspector } = handle.thread;
  const value = await evaluateExpression(context, handle, receiver.replace(/\??\.$/, ""));
  if (value.type === "Sentinel") return [];
  if (value.typeClass) return listClassItems(await inspector.getObject(value.typeClass.id, "Class"), true);
  const { fields = [] } = value.kind === "Record" ? await inspector.getInstance(value) : {};
  return [
    ...fields.map(({ name }): Item => ({ label: String(name).replace(/^\d/, "$$$&"), type: "field" })),
    ...(await inspector.getClassHierarchy(value.class)).flatMap((type) => listClassItems(type, false)),
    ...["toString", "hashCode", "runtimeType"].map((label) => ({ label })),
  ];
}

async function listScopeItems(context: DebugContext, handle: FrameHandle): Promise<Item[]> {
  const { inspector } = handle.thread;
  const owner = getOwnerClass(handle.frame?.function);
  const library = await inspector.getObject(await getScopeLibraryId(context, handle), "Library");
  const hierarchy = owner ? await inspector.getClassHierarchy(owner) : [];
  const imports = library.dependencies.filter(({ isImport, prefix }) => isImport && !prefix);
  const imported = await Promise.all(imports.map(({ target }) => inspector.getObject(target.id, "Library")));
  return [
    ...(handle.frame?.vars ?? []).map(({ name }): Item => ({ label: name, type: "variable" })),
    ...hierarchy.flatMap((type) => [...listClassItems(type, false), ...listClassItems(type, true)]),
    ...listLibraryItems(library),
    ...imported.flatMap(listLibraryItems).filter(({ label }) => !label.startsWith("_")),
  ];
}

function listLibraryItems({ variables, functions, classes }: Library): Item[] {
  const classItems = classes.map(({ name }): Item => ({ label: name, type: "class" }));
  return [...variables.map(createItem), ...functions.map(createItem), ...classItems];
}

function listClassItems({ name, fields, functions, library }: Class, isStatic: boolean): Item[] {
  return [...fields, ...functions]
    .filter((member) => member.static === isStatic && member.name !== name)
    .filter((member) => !member.name.startsWith("_") || !library.uri.startsWith("dart:"))
    .map(createItem);
}

function createItem(member: FieldRef | FunctionRef): Item {
  const type = member.type === "@Field" ? "field" : member.isGetter ? "property" : "function";
  return { label: member.name, type };
}
