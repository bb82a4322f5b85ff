import type { InstanceRef } from "../../vm/objects.ts";
import type { ObjectInspector, VmValue } from "./inspector.ts";
import { DECIMAL_FORMAT, decodeElements, formatLiteral, getTypeName } from "./literals.ts";

const MAX_ITEM_COUNT = 8;
const LONG_ITEM = /^(.{40}).+/su;
/** The VM iterates over an entire map or set to return its first items. */
const MAX_PREVIEWED_LENGTH = 5000;
/** SDK classes whose fields are uninformative, and whose `toString` is fast and has no side effects. */
const TO_STRING_TYPES =
  /^(DateTime|Duration|_?Uri|_SimpleUri|_BigIntImpl|Symbol|StringBuffer|_FunctionType|_RecordType)$/;

export function isCollection({ kind }: InstanceRef): boolean {
  return /^(Map|Set|\w*List)$/.test(kind);
}

/** Formats `reference` on one line, in Dart-like syntax, without running user code. */
export async function formatPreview(
  inspector: ObjectInspector,
  reference: VmValue,
  format = DECIMAL_FORMAT,
  isNested = false,
): Promise<string> {
  if (reference.type === "Sentinel")
    return reference.kind === "NotInitialized" ? "<not initialized>" : reference.valueAsString;
  const value = await inspector.normalizeView(reference);
  const literal = formatLiteral(value, format);
  if (literal !== undefined) return isNested ? literal.replace(LONG_ITEM, "$1…") : literal;
  const { kind, length = 0 } = value;
  const type = getTypeName(value);
  const isSdkType = value.class.library.uri.startsWith("dart:");
  const summary = isCollection(value) ? `${type}(${length})` : undefined;
  if (summary && (isNested || (length > MAX_PREVIEWED_LENGTH && !kind.endsWith("List")))) return summary;
  if (isSdkType && TO_STRING_TYPES.test(type)) return inspector.getText(value);

  const instance = await inspector.getInstance(value, { count: MAX_ITEM_COUNT });
  const { elements = [], associations = [], fields = [], bytes } = instance;
  const formatItem = (item: VmValue): Promise<string> => formatPreview(inspector, item, format, true);
  if (summary) {
    const pairs = associations.map(async (pair) =>
      (await Promise.all([formatItem(pair.key), formatItem(pair.value)])).join(": "),
    );
    const objectTexts = await Promise.all([...elements.map(formatItem), ...pairs]);
    const items = joinItems([...objectTexts, ...decodeElements(kind, bytes ?? "", format)], length);
    const text = kind === "Map" || kind === "Set" ? `{${items}}` : `[${items}]`;
    return length > MAX_ITEM_COUNT || bytes !== undefined ? `${summary} ${text}` : text;
  }
  const enumName = fields.find(({ name, decl }) => name === "_name" && decl?.owner.name === "_Enum")?.value;
  if (inspector.capabilities.privateFields && enumName?.valueAsString)
    return `${type}.${enumName.valueAsString}`;
  const prefix = kind === "Record" ? "" : type;
  if (isNested) return `${prefix}(${fields.length > 0 ? "…" : ""})`;
  // The private fields of SDK objects, such as futures and ports, appear only when the value is expanded.
  const fieldTexts = fields
    .filter(({ name }) => !isSdkType || !String(name).startsWith("_"))
    .slice(0, MAX_ITEM_COUNT)
    .map(
      async ({ name, value }) => (typeof name === "number" ? "" : `${name}: `) + (await formatItem(value)),
    );
  return `${prefix}(${joinItems(await Promise.all(fieldTexts), fields.length)})`;
}

function joinItems(items: string[], totalCount: number): string {
  return (totalCount > items.length ? [...items, "…"] : items).join(", ");
}
