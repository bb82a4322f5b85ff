const MAGIC = 0x90abcdef;
/** The component index starts with eight section offsets and the reference to `main`. */
export const INDEX_HEADER_BYTES = 9 * 4;
export const FORMAT_VERSION_OFFSET = 4;

/** A kernel file is a sequence of components. The last 32 bits of each component are its size. */
export function* iterateComponents(bytes: Buffer): Iterable<Buffer> {
  let end = bytes.length;
  do {
    const size = bytes.readUInt32BE(end - 4);
    if (size < INDEX_HEADER_BYTES || bytes.readUInt32BE(end - size) !== MAGIC)
      throw new Error(`no component ends at offset ${end}.`);
    yield bytes.subarray(end - size, end);
    end -= size;
  } while (end > 0);
}

/** Reads the table that ends at `end`: the start offset of each library or function, then the last end offset. */
export function readOffsetTable(component: Buffer, end: number): { start: number; offsets: number[] } {
  const start = end - 4 * (component.readUInt32BE(end - 4) + 2);
  const offsets: number[] = [];
  for (let offset = start; offset < end - 4; offset += 4) offsets.push(component.readUInt32BE(offset));
  return { start, offsets };
}

export class KernelReader {
  protected readonly bytes: Buffer;
  offset: number;

  constructor(bytes: Buffer, offset: number) {
    this.bytes = bytes;
    this.offset = offset;
  }

  readUint32(): number {
    return this.bytes.readUInt32BE((this.offset += 4) - 4);
  }

  readByte(): number {
    return this.bytes.readUInt8(this.offset++);
  }

  readList<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let remaining = this.readVarint(); remaining > 0; remaining--) items.push(readItem());
    return items;
  }

  readString(): string {
    const length = this.readVarint();
    return this.bytes.toString("utf8", this.offset, (this.offset += length));
  }

  /** Returns the length of the list. */
  skipVarintList(): number {
    const length = this.readVarint();
    for (let remaining = length; remaining > 0; remaining--) this.readVarint();
    return length;
  }

  /** The two high bits of the first byte select a size of one, two or four bytes. */
  readVarint(): number {
    const firstByte = this.bytes.readUInt8(this.offset);
    if (firstByte >= 0xc0) return this.readUint32() & 0x3fffffff;
    if (firstByte >= 0x80) return this.bytes.readUInt16BE((this.offset += 2) - 2) & 0x3fff;
    this.offset++;
    return firstByte;
  }
}
