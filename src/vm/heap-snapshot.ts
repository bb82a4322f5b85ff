import { on } from "node:events";
import * as v from "valibot";
import type { VmService } from "./service.ts";

const ChunkHeader = v.object({ params: v.object({ event: v.object({ last: v.optional(v.boolean()) }) }) });
const MAGIC_LENGTH = "dartheap".length;

export interface SnapshotClass {
  name: string;
  /** Empty for a class that only the VM uses. */
  libraryUri: string;
  /** The index in `references` of each field, by name. */
  fieldIndexes: Map<string, number>;
}

export interface SnapshotObject {
  type: SnapshotClass | undefined;
  /** The start of a string, or the name of a function. */
  text: string | undefined;
  /** Indexes into the list of objects. */
  references: number[];
}

/** Returns every object of an isolate group. The root has the index 1. */
export async function readHeapSnapshot(service: VmService, isolateId: string): Promise<SnapshotObject[]> {
  const chunks: Buffer[] = [];
  const messages = on(service, "binary", { close: ["close"] }) as AsyncIterable<[Buffer]>;
  await service.subscribeStreams("HeapSnapshot");
  await service.call("requestHeapSnapshot", { isolateId });
  for await (const [message] of messages) {
    const dataOffset = message.readUInt32LE(0);
    chunks.push(message.subarray(dataOffset));
    if (v.parse(ChunkHeader, JSON.parse(message.toString("utf8", 4, dataOffset))).params.event.last) break;
  }
  await service.unsubscribeStreams("HeapSnapshot");
  return parseSnapshot(Buffer.concat(chunks));
}

function parseSnapshot(bytes: Buffer): SnapshotObject[] {
  let offset = MAGIC_LENGTH;
  const readNumber = (): number => {
    let value = 0;
    for (let factor = 1; ; factor *= 128) {
      const byte = bytes.readUInt8(offset++);
      value += (byte & 127) * factor;
      if (byte < 128) return value;
    }
  };
  const readString = (): string => {
    const length = readNumber();
    return bytes.toString("utf8", offset, (offset += length));
  };
  const readList = <T>(readItem: () => T): T[] => {
    const items: T[] = [];
    for (let remaining = readNumber(); remaining > 0; remaining--) items.push(readItem());
    return items;
  };
  const readData = (): string | undefined => {
    const tag = readNumber();
    if (tag === 4) offset += 8;
    else if (tag >= 2 && tag <= 7) readNumber();
    if (tag === 6) offset = 2 * readNumber() + offset;
    return tag === 5 || tag === 8 ? readString() : undefined;
  };
  for (const read of [readNumber, readString, readNumber, readNumber, readNumber]) read(); // flags, name and sizes
  const classes = readList((): SnapshotClass => {
    const [, name, , libraryUri] = [readNumber(), readString(), readString(), readString(), readString()];
    const fields = readList(() => {
      const [, index, fieldName] = [readNumber(), readNumber(), readString(), readString()];
      return [fieldName, index] as const;
    });
    return { name, libraryUri, fieldIndexes: new Map(fields) };
  });
  readNumber(); // reference count
  const objects = readList((): SnapshotObject => {
    const [classId] = [readNumber(), readNumber()];
    return { type: classes[classId - 1], text: readData(), references: readList(readNumber) };
  });
  objects.unshift({ type: undefined, text: undefined, references: [] });
  return objects;
}
