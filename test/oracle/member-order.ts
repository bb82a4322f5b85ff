import type { IncrementalCompiler } from "../../src/compiler/incremental-compiler.ts";
import { KernelReader, readOffsetTable } from "../../src/compiler/kernel/binary.ts";

/** The positions of three section offsets, in bytes before the component index's library table. */
const INDEX_ENTRIES = { names: 6 * 4, strings: 3 * 4, end: 2 * 4 };

/** Whether two kernels have the same size and the same characters, but list their names or strings in another order. */
export function hasPermutedNames(actual: Buffer, expected: Buffer): boolean {
  const [left, right] = [readTables(actual), readTables(expected)];
  return (
    actual.length === expected.length &&
    !left.bytes.equals(right.bytes) &&
    left.characters === right.characters
  );
}

/**
 * A `super` call in an importer moves a member of a mixin application to the front, if both are compiled together.
 * No replay of the current text gives an earlier text's order, so this rebuilds the files that have a `with` clause.
 */
export async function rebuildMixinApplications(compiler: IncrementalCompiler): Promise<void> {
  const { sources } = compiler.accepted;
  const forcedPaths = [...sources].filter(([, { text }]) => /\bwith\b/.test(text)).map(([path]) => path);
  await compiler.compileSources(sources, { forcedPaths });
  compiler.acceptWithoutDelta();
}

/** Returns the bytes from the canonical names to the end of the string table, and its characters in sorted order. */
function readTables(kernel: Buffer): { bytes: Buffer; characters: string } {
  const { start } = readOffsetTable(kernel, kernel.length - 4);
  const getOffset = (section: keyof typeof INDEX_ENTRIES): number =>
    kernel.readUInt32BE(start - INDEX_ENTRIES[section]);
  const reader = new KernelReader(kernel, getOffset("strings"));
  reader.skipVarintList();
  return {
    bytes: kernel.subarray(getOffset("names"), getOffset("end")),
    characters: kernel.subarray(reader.offset, getOffset("end")).toSorted().join(),
  };
}
