import { FORMAT_VERSION_OFFSET, KernelReader } from "./binary.ts";
import { readStringOffsets, STRING_SECTION } from "./string-table.ts";

/** An entry of the source table. `uri` is empty for a file that the component only references. */
export interface KernelSource {
  path: string;
  uri: string;
}

/** What a constant contains, through all of its nested constants. */
export interface ConstantSummary {
  hash: number;
  /** The ids of the classes that it instantiates or names, and of the functions that it tears off. */
  ids: readonly string[];
}

export const ID_SEPARATOR = "::";

/** The libraries of one component, and the tables that they index. Each table is decoded on its first use. */
export class KernelComponent {
  /** A copy without the source table, which is about half of a kernel. */
  readonly bytes: Buffer;
  readonly formatVersion: number;
  readonly files: readonly KernelSource[];
  readonly constants = new Map<number, ConstantSummary>();
  private readonly sections: Record<"constants" | "constantIndex" | "names" | "strings", number>;
  private readonly strings = new Map<number, string>();
  private readonly ids = new Map<number, string>();
  private stringOffsets: Uint32Array | undefined;
  /** Pairs of a parent's reference and a string index. */
  private nameTable: Uint32Array | undefined;

  constructor(component: Buffer, indexOffset: number, files: readonly KernelSource[]) {
    const getSection = (index: number): number => component.readUInt32BE(indexOffset + 4 * index);
    const [sourceStart, sourceEnd] = [getSection(0), getSection(1)];
    const getOffset = (index: number): number => getSection(index) - (sourceEnd - sourceStart);
    this.bytes = Buffer.concat([component.subarray(0, sourceStart), component.subarray(sourceEnd)]);
    this.formatVersion = component.readUInt32BE(FORMAT_VERSION_OFFSET);
    this.files = files;
    this.sections = {
      constants: getOffset(1),
      constantIndex: getOffset(2),
      names: getOffset(3),
      strings: getOffset(STRING_SECTION),
    };
  }

  getString(index: number): string {
    let text = this.strings.get(index);
    if (text === undefined) {
      const offsets = (this.stringOffsets ??= readStringOffsets(this.bytes, this.sections.strings));
      this.strings.set(index, (text = this.bytes.toString("utf8", offsets[index], offsets[index + 1])));
    }
    return text;
  }

  /** Returns the canonical name of `reference`, such as `package:app/a.dart::Cart::@methods::add`, or "" for null. */
  getId(reference: number): string {
    let id = reference === 0 ? "" : this.ids.get(reference);
    if (id === undefined) {
      const table = (this.nameTable ??= this.readNameTable());
      const parentId = this.getId(table[2 * reference - 2] ?? 0);
      const name = this.getString(table[2 * reference - 1] ?? 0);
      this.ids.set(reference, (id = parentId ? parentId + ID_SEPARATOR + name : name));
    }
    return id;
  }

  getConstantOffset(index: number): number {
    return this.sections.constants + this.bytes.readUInt32BE(this.sections.constantIndex + 4 * index);
  }

  private readNameTable(): Uint32Array {
    const reader = new KernelReader(this.bytes, this.sections.names);
    return new Uint32Array(2 * reader.readVarint()).map(() => reader.readVarint());
  }
}

/** Returns the URI of the library that declares `id`. */
export function getLibraryUri(id: string): string {
  return id.split(ID_SEPARATOR, 1)[0] ?? id;
}

/** Returns the unqualified name in `id`. */
export function getSimpleName(id: string): string {
  return id.slice(id.lastIndexOf(ID_SEPARATOR) + ID_SEPARATOR.length);
}
