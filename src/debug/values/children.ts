import type { FieldRef, InstanceRef } from "../../vm/objects.ts";
import { getOwnerLibrary } from "../threads/thread.ts";
import type { ObjectInspector, VmValue } from "./inspector.ts";
import { DECIMAL_FORMAT, decodeElements, formatLiteral, quoteString } from "./literals.ts";
import { formatPreview, isCollection } from "./preview.ts";
import type { RangeReader, VariableChildren, VariableNode } from "./variable-node.ts";

const CHUNK_LENGTH = 1000;

/** Returns undefined if `value` is not expandable. `path` is an expression that evaluates to it. */
export function getChildren(
  inspector: ObjectInspector,
  value: InstanceRef,
  path?: string,
): VariableChildren | undefined {
  const { length = 0 } = value;
  const receiver = path === undefined || /^[\w$.[\]!]+$/.test(path) ? path : `(${path})`;
  if (value.kind === "String" && value.valueAsStringIsTruncated) {
    const readRange = createChunkReader(inspector, value);
    return { indexed: { offset: 0, length: Math.ceil(length / CHUNK_LENGTH), readRange } };
  }
  if (isCollection(value)) {
    const readRange = createElementReader(inspector, value, receiver);
    return length > 0 ? { indexed: { offset: 0, length, readRange } } : undefined;
  }
  if (formatLiteral(value, DECIMAL_FORMAT) !== undefined) return undefined;
  return { listNamed: () => listMembers(inspector, value, receiver) };
}

function createChunkReader(inspector: ObjectInspector, string: InstanceRef): RangeReader {
  return async (chunkIndex, chunkCount) => {
    const range = { offset: chunkIndex * CHUNK_LENGTH, count: chunkCount * CHUNK_LENGTH };
    const { valueAsString: text = "" } = await inspector.getInstance(string, range);
    return Array.from({ length: chunkCount }, (_, index) => {
      const chunk = text.slice(index * CHUNK_LENGTH, (index + 1) * CHUNK_LENGTH);
      const start = range.offset + index * CHUNK_LENGTH;
      return { name: `[${start}..${start + chunk.length - 1}]`, text: quoteString(chunk) };
    });
  };
}

function createElementReader(
  inspector: ObjectInspector,
  collection: InstanceRef,
  path?: string,
): RangeReader {
  const libraryId = collection.class.library.id;
  function createSetter(key: string, keyScope?: Record<string, string>): VariableNode["setter"] {
    return (source, scope) =>
      inspector.evaluate(libraryId, `$it[${key}] = ${source}`, { ...scope, ...keyScope, $it: collection.id });
  }
  function createNode(index: number): VariableNode {
    const name = `[${index}]`;
    if (collection.kind === "Set") return { name, path: path && `${path}.elementAt(${index})` };
    return { name, path: path && path + name, setter: createSetter(String(index)) };
  }
  return async (offset, count, format) => {
    const {
      elements = [],
      associations,
      bytes = "",
    } = await inspector.getInstance(collection, { offset, count });
    if (!associations) {
      const texts = decodeElements(collection.kind, bytes, format);
      return [
        ...elements.map((value, index) => ({ ...createNode(offset + index), value })),
        ...texts.map((text, index) => ({ ...createNode(offset + index), text })),
      ];
    }
    return Promise.all(
      associations.map(async ({ key, value }, index): Promise<VariableNode> => {
        const setter = key.type === "@Instance" ? createSetter("$key", { $key: key.id }) : undefined;
        const keyText = await formatPreview(inspector, key, format);
        if (isLiteralKey(key)) return { name: keyText, value, setter, path: path && `${path}[${keyText}]` };
        const listNamed = (): VariableNode[] => [
          { name: "key", value: key, path: path && `${path}.keys.elementAt(${offset + index})` },
          { name: "value", value, setter, path: path && `${path}.values.elementAt(${offset + index})` },
        ];
        const text = `${keyText}: ${await formatPreview(inspector, value, format, true)}`;
        return { name: `[${offset + index}]`, text, children: { listNamed } };
      }),
    );
  };
}

function isLiteralKey(key: VmValue): boolean {
  if (key.type !== "@Instance" || key.valueAsStringIsTruncated) return false;
  return /^(String|Int|Double|Bool|Null)$/.test(key.kind);
}

async function listMembers(
  inspector: ObjectInspector,
  object: InstanceRef,
  path?: string,
): Promise<VariableNode[]> {
  const [{ fields = [] }, hierarchy] = await Promise.all([
    inspector.getInstance(object),
    inspector.getClassHierarchy(object.class),
  ]);
  const scope = { $it: object.id };
  const nodes = new Map<string, VariableNode>();
  const addNode = (name: string, node: Partial<VariableNode>): void =>
    void nodes.set(name, { ...node, name, path: path && `${path}.${name}` });
  for (const { name: nameOrIndex, value, decl } of fields) {
    const name = typeof nameOrIndex === "number" ? `$${nameOrIndex}` : nameOrIndex;
    addNode(name, { value, setter: decl && createFieldSetter(inspector, decl, `$it.${name}`, scope) });
  }
  for (const { functions, library } of hierarchy) {
    for (const { name, isGetter, implicit, static: isStatic } of functions) {
      if (!isGetter || implicit || isStatic || nodes.has(name)) continue;
      const isSdkPrivate = name.startsWith("_") && library.uri.startsWith("dart:");
      if (isSdkPrivate || /^(hashCode|runtimeType)$/.test(name)) continue;
      addNode(name, {
        invokeGetter: () => inspector.evaluate(library.id, `($it as dynamic).${name}`, scope),
      });
    }
  }
  const owner = hierarchy.find(({ functions }) => functions.some(({ name }) => name === "toString"));
  if (owner && object.kind !== "Record") {
    addNode("toString()", {
      invokeGetter: () => inspector.evaluate(owner.library.id, "$it.toString()", scope),
    });
  }
  return [...nodes.values()];
}

/** The assignment is evaluated in the library of `field`, the only one that can access a private field. */
export function createFieldSetter(
  inspector: ObjectInspector,
  field: FieldRef,
  target: string,
  targetScope?: Record<string, string>,
): VariableNode["setter"] {
  const modifier = field.const ? "const" : field.final && "final";
  if (modifier) return `${field.name} is ${modifier}, so it cannot be set.`;
  return (source, scope) =>
    inspector.evaluate(getOwnerLibrary(field.owner).id, `${target} = ${source}`, {
      ...scope,
      ...targetScope,
    });
}
