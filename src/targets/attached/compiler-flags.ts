import { randomUUID } from "node:crypto";
import type { Sources } from "../../compiler/sources.ts";
import type { FileCache } from "../../system/file-cache.ts";
import { registerSecret } from "../../system/log.ts";
import { findDefineReads, type DefineRead } from "./define-reads.ts";
import type { StaticReader } from "./static-reader.ts";

const PLATFORM = { uri: "dart:io", className: "Platform" };
const MAX_LISTED_COUNT = 5;

type Defines = Map<string, string>;
/** `value` is that of `constant` in the VM. */
type ObservedRead = DefineRead & { path: string; value: string | undefined };

export interface RecoveredFlags {
  flags: string[];
  /** Messages for the user. They name defines, and never contain a value. */
  notices: string[];
  /** Present if a reload could change the value of a define. */
  rejection?: string;
}

/**
 * A reload evaluates every constant again, so it needs the defines of the VM's own compile. Returns those, overridden
 * by `givenFlags`. They come from the VM's arguments if it compiled the program, and otherwise from its constants.
 */
export async function recoverCompilerFlags(
  reader: StaticReader,
  sources: Sources,
  givenFlags: string[],
  fileCache: FileCache,
): Promise<RecoveredFlags> {
  // The responses contain values that are not registered yet. With any secret, the log hides each `valueAsString`.
  registerSecret(randomUUID());
  const givenDefines = parseDefines(givenFlags);
  const vmArguments = await readCompileArguments(reader);
  const { defines, unknownReads } = vmArguments
    ? { defines: parseDefines(vmArguments), unknownReads: [] }
    : inferDefines(await observeReads(reader, sources, fileCache));
  for (const value of defines.values()) registerSecret(value);
  const flags = [
    ...(vmArguments ?? []).filter((flag) => /^--enable[-_]experiment=/.test(flag)).map(normalizeFlag),
    ...[...defines].flatMap(([name, value]) => (givenDefines.has(name) ? [] : `-D${name}=${value}`)),
    ...givenFlags,
  ];
  const notices = [...givenDefines]
    .filter(
      ([name, value]) => value !== defines.get(name) && (vmArguments !== undefined || defines.has(name)),
    )
    .map(([name]) => `The given -D${name} differs from the program's value. The first reload applies it.`);
  const missingReads = unknownReads.filter(({ name }) => name === undefined || !givenDefines.has(name));
  if (missingReads.length === 0) return { flags, notices };
  const cause = `The program was compiled before its VM started, and the VM does not provide the value of ${describeReads(missingReads)}.`;
  if (givenDefines.size > 0)
    return {
      flags,
      notices: [...notices, `${cause} A reload takes each name that was not given as undefined.`],
    };
  const remedy =
    'Attach again with every -D that it was compiled with ("toolArgs" in launch.json), or with -Dnone= if it had none.';
  return { flags, notices, rejection: `${cause} A reload could change it. ${remedy}` };
}

/** Returns undefined for a VM that started from a kernel or a snapshot, whose constants ignore its arguments. */
async function readCompileArguments(reader: StaticReader): Promise<string[] | undefined> {
  const script = await reader.readText({ ...PLATFORM, name: "script" });
  if (!script?.endsWith(".dart")) return undefined;
  return reader.readStringList({ ...PLATFORM, name: "executableArguments" });
}

function normalizeFlag(flag: string): string {
  return flag.replace("--enable_", "--enable-");
}

/** As in the VM, the last value of a name is used, and a name without `=` is ignored. */
function parseDefines(flags: string[]): Defines {
  return new Map(
    flags.flatMap((flag) => {
      const [, name, value = ""] = /^(?:-D|--define=)([^=]+)=(.*)$/s.exec(flag) ?? [];
      return name === undefined ? [] : [[name, value]];
    }),
  );
}

function observeReads(reader: StaticReader, sources: Sources, fileCache: FileCache): Promise<ObservedRead[]> {
  return Promise.all(
    [...sources].flatMap(([path, { uri, text }]) =>
      // A kernel may have been built without its sources.
      findDefineReads(uri, text || (fileCache.readFile(path) ?? "")).map(async (read) => ({
        ...read,
        path,
        value: read.name !== undefined && read.constant ? await reader.readText(read.constant) : undefined,
      })),
    ),
  );
}

/** Finds defines under which every read keeps its value. `unknownReads` are those for which that is not certain. */
function inferDefines(allReads: ObservedRead[]): { defines: Defines; unknownReads: ObservedRead[] } {
  const defines: Defines = new Map();
  const unknownReads: ObservedRead[] = [];
  for (const [name, reads] of Map.groupBy(allReads, (read) => read.name)) {
    const inferred = inferDefine(reads);
    if (name === undefined || !inferred) unknownReads.push(...reads);
    else if (inferred.value !== undefined) defines.set(name, inferred.value);
  }
  return { defines, unknownReads };
}

/** `reads` have one name. A result without `value` means that the name is not defined. */
function inferDefine(reads: ObservedRead[]): { value?: string } | undefined {
  const observed = reads.filter(({ value }) => value !== undefined);
  if (observed.some(({ kind, value }) => kind === "hasEnvironment" && value === "false")) return {};
  const isAllObserved = observed.length === reads.length;
  if (isAllObserved && reads.every(({ value, defaultValue }) => value === defaultValue)) return {};
  const changed = observed.filter(
    ({ value, defaultValue }) => defaultValue !== undefined && value !== defaultValue,
  );
  // Only a string has the exact text of a define: `int.fromEnvironment` gives 16 for both `16` and `0x10`.
  const text = observed.find(({ kind }) => kind === "String")?.value;
  if (changed.length > 0 && text !== undefined) return { value: text };
  if (!isAllObserved) return undefined;
  const valueReads = reads.filter(({ kind }) => kind !== "hasEnvironment");
  const values = new Set(valueReads.map(({ value }) => value));
  return values.size <= 1 ? { value: valueReads[0]?.value ?? "" } : undefined;
}

function describeReads(reads: ObservedRead[]): string {
  const labels = reads.map(
    ({ name, path, line }) => `${name ? `-D${name}` : "the define"} at ${path}:${line}`,
  );
  const omittedCount = labels.length - MAX_LISTED_COUNT;
  return labels.slice(0, MAX_LISTED_COUNT).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
}
