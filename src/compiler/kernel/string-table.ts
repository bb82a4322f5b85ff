import { INDEX_HEADER_BYTES, iterateComponents, KernelReader, readOffsetTable } from "./binary.ts";

/** The index of the string table among the sections of a component. */
export const STRING_SECTION = 6;

/** Returns the start offset of each string in the table at `tableOffset`, then the last end offset. */
export function readStringOffsets(bytes: Buffer, tableOffset: number): Uint32Array {
  const reader = new KernelReader(bytes, tableOffset);
  const offsets = new Uint32Array(reader.readVarint() + 1);
  for (let index = 1; index < offsets.length; index++) offsets[index] = reader.readVarint();
  return offsets.map((offset) => offset + reader.offset);
}

/** Overwrites each string of a kernel that is a key of `replacements`. Each value has the length of its key. */
export function replaceStrings(bytes: Buffer, replacements: ReadonlyMap<string, string>): void {
  for (const component of replacements.size > 0 ? iterateComponents(bytes) : []) {
    const indexOffset = readOffsetTable(component, component.length - 4).start - INDEX_HEADER_BYTES;
    const offsets = readStringOffsets(component, component.readUInt32BE(indexOffset + 4 * STRING_SECTION));
    for (const [index, start] of offsets.subarray(0, -1).entries()) {
      const replacement = replacements.get(component.toString("latin1", start, offsets[index + 1]));
      if (replacement) component.write(replacement, start, "latin1");
    }
  }
}
