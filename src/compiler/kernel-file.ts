import { resolveFileUri, type Packages } from "../sdk/packages.ts";
import { getErrorMessage } from "../system/errors.ts";
import { FileCache } from "../system/file-cache.ts";
import { INDEX_HEADER_BYTES, iterateComponents, KernelReader, readOffsetTable } from "./kernel/binary.ts";
import { KernelComponent, type KernelSource } from "./kernel/component.ts";
import { KernelLibrary, type KernelLibraries } from "./kernel/library.ts";
import { NO_OVERRIDES, type SourceFile, type Sources } from "./sources.ts";
import { findOmittedParts } from "./workarounds/omitted-parts.ts";

export interface KernelContents {
  /** The texts that the compiler read, regardless of later changes to the files. */
  sources: Sources;
  hasMain: boolean;
  /** Absent without the `kernelSources` capability. */
  libraries?: KernelLibraries;
}

/** With `packages`, the sources include the parts that the kernel omits, from `overrides` or else from the disk. */
export function parseKernel(bytes: Buffer, packages?: Packages, overrides = NO_OVERRIDES): KernelContents {
  const sources = new Map<string, SourceFile>();
  const libraries = new Map<string, KernelLibrary>();
  let hasMain = false;
  try {
    for (const component of iterateComponents(bytes)) {
      const { start, offsets } = readOffsetTable(component, component.length - 4);
      const indexOffset = start - INDEX_HEADER_BYTES;
      const files: KernelSource[] = [];
      hasMain ||= component.readUInt32BE(indexOffset + INDEX_HEADER_BYTES - 4) !== 0;
      for (const { fileUri, text, lineCount, uri } of iterateSourceTable(component, indexOffset)) {
        // A file that is only referenced, such as an applied mixin's, has no lines. An empty file has one.
        const filePath = resolveFileUri(fileUri);
        const path = filePath && (packages?.getLocalPath(filePath) ?? filePath);
        if (path && uri && lineCount > 0) sources.set(path, { uri, text });
        files.push({ path: path ?? fileUri, uri });
      }
      const tables = new KernelComponent(component, indexOffset, files);
      for (const [index, end] of offsets.slice(1).entries()) {
        const library = new KernelLibrary(tables, offsets[index] ?? end, end);
        libraries.set(library.uri, library);
      }
    }
  } catch (error) {
    throw new Error(`The kernel file is malformed: ${getErrorMessage(error)}`, { cause: error });
  }
  const readText = (path: string): string | undefined =>
    overrides.get(path) ?? new FileCache().readFile(path);
  for (const [path, part] of packages ? findOmittedParts(sources, packages, readText) : [])
    sources.set(path, part);
  return { sources, hasMain, libraries };
}

/** Erases the lists of constructors that constants have used. Their order varies between two correct compiles. */
export function clearConstructorCoverage(kernel: Buffer): Buffer {
  for (const component of iterateComponents(kernel)) {
    const indexOffset = readOffsetTable(component, component.length - 4).start - INDEX_HEADER_BYTES;
    for (const { coverage } of iterateSourceTable(component, indexOffset)) coverage.fill(0);
  }
  return kernel;
}

function* iterateSourceTable(
  component: Buffer,
  indexOffset: number,
): Generator<{ fileUri: string; text: string; lineCount: number; uri: string; coverage: Buffer }> {
  const reader = new KernelReader(component, component.readUInt32BE(indexOffset));
  for (let remaining = reader.readUint32(); remaining > 0; remaining--) {
    const [fileUri, text] = [reader.readString(), reader.readString()];
    const [lineCount, uri] = [reader.skipVarintList(), reader.readString()];
    const coverageOffset = reader.offset;
    reader.skipVarintList();
    yield { fileUri, text, lineCount, uri, coverage: component.subarray(coverageOffset, reader.offset) };
  }
}

/** Returns the libraries of a version with `sources`, whose `delta` applies to the libraries `base`. */
export function mergeLibraries(
  base: KernelLibraries | undefined,
  delta: KernelLibraries | undefined,
  sources: Sources,
): KernelLibraries | undefined {
  return delta && new Map([...(base ?? []), ...delta].filter(([, { path }]) => sources.has(path)));
}
