import type { InstanceRef } from "../../vm/objects.ts";

export type ValueFormat = { hex: boolean };

export const DECIMAL_FORMAT: ValueFormat = { hex: false };

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const CORE_TYPES: Record<string, string> = {
  Int: "int",
  Double: "double",
  Bool: "bool",
  Closure: "Function",
};
/** Captures the element type, the bit width and the SIMD lane count. */
const TYPED_LIST_KIND = /^(Int|Uint|Float)(8|16|32|64)(?:Clamped|x(\d))?List$/;

/** Escapes lone surrogates too: the VM truncates at any code unit, and strict JSON parsers reject them. */
export function quoteString(text: string): string {
  const escaped = text.replace(/["\\$]/g, "\\$&").replace(/[\p{Cc}\p{Cs}]/gu, (char) => {
    const digits = char.charCodeAt(0).toString(16).padStart(2, "0");
    return ESCAPES[char] ?? `\\${digits.length > 2 ? "u" : "x"}${digits}`;
  });
  return `"${escaped}"`;
}

function formatInteger(value: bigint, { hex }: ValueFormat): string {
  if (!hex) return String(value);
  return value < 0 ? `-0x${(-value).toString(16)}` : `0x${value.toString(16)}`;
}

function formatDouble(value: number): string {
  return Object.is(value, -0) ? "-0.0" : String(value).replace(/^-?\d+$/, "$&.0");
}

/** Returns the public type name: `List`, not `_GrowableList`. */
export function getTypeName({ kind, class: { name } }: InstanceRef): string {
  return CORE_TYPES[kind] ?? (/^(String|Map|Set|Record|Type|RegExp|\w*List)$/.test(kind) ? kind : name);
}

/** Formats `value` from its reference alone. Returns undefined if the full object must be fetched. */
export function formatLiteral(value: InstanceRef, format: ValueFormat): string | undefined {
  const {
    kind,
    valueAsString: text,
    valueAsStringIsTruncated: isTruncated,
    closureFunction,
    length = 0,
  } = value;
  if (kind === "String") return quoteString(text ?? "") + (isTruncated ? `… (${length} characters)` : "");
  if (kind === "Int") return formatInteger(BigInt(text ?? 0), format);
  if (value.pattern) return `RegExp(${formatLiteral(value.pattern, format) ?? ""})`;
  if (!closureFunction) return text ?? value.name;
  const { name, location } = closureFunction;
  const fileName = location?.script.uri.split("/").at(-1);
  const suffix = fileName && location?.line ? ` at ${fileName}:${location.line}` : "";
  return `${name === "<anonymous closure>" ? "closure" : name}(…)${suffix}`;
}

/** Formats the elements of a typed list, which the VM sends as little-endian bytes in `base64`. */
export function decodeElements(kind: string, base64: string, format: ValueFormat): string[] {
  const [, type, bitWidth, laneCount] = TYPED_LIST_KIND.exec(kind) ?? [];
  if (!type) return [];
  const size = Number(bitWidth) / 8;
  const data = Buffer.from(base64, "base64");
  const scalars = Array.from({ length: data.length / size }, (_, index) => {
    const offset = index * size;
    if (type === "Float")
      return formatDouble(size === 4 ? data.readFloatLE(offset) : data.readDoubleLE(offset));
    const unsigned = size === 8 ? data.readBigUint64LE(offset) : BigInt(data.readUintLE(offset, size));
    return formatInteger(type === "Int" ? BigInt.asIntN(size * 8, unsigned) : unsigned, format);
  });
  if (!laneCount) return scalars;
  const vectors = Map.groupBy(scalars, (_, index) => Math.floor(index / Number(laneCount)));
  return Array.from(vectors.values(), (lanes) => `[${lanes.join(", ")}]`);
}
