import type { KernelOutput } from "./compiler-session.ts";
import type { Problem } from "./diagnostics.ts";
import type { KernelContents } from "./kernel-file.ts";

/** A VM boots from this program while the real one compiles. */
export const PLACEHOLDER_PROGRAM = "void main() {}\n// Replaced before it runs.\n";

let lastVersionId = 0;

export function createVersion(contents: KernelContents, errors: Problem[] = []): ProgramVersion {
  const { sources, hasMain, libraries } = contents;
  return { id: ++lastVersionId, sources, hasMain, libraries, errors };
}

declare const VERIFIED: unique symbol;

/** A full kernel that equals a cold compile, call-site metadata included. The cache accepts nothing else. */
export interface VerifiedKernel {
  path: string;
  [VERIFIED]: true;
}

/** A delta is a verified kernel if the compiler rebuilt every file of the program for it. */
export function getVerifiedKernel({ sources, errors, delta }: ProgramVersion): VerifiedKernel | undefined {
  if (!delta || errors.length > 0 || delta.sources.size !== sources.size) return undefined;
  return sources.keys().every((path) => delta.sources.has(path))
    ? ({ path: delta.path } as VerifiedKernel)
    : undefined;
}

/** One version of the program, as the compiler read it. */
export interface ProgramVersion extends KernelContents {
  /** Unique in this process. A version keeps its id when it is accepted. */
  id: number;
  errors: Problem[];
  /** The kernel that updates a VM from the accepted version to this one. */
  delta?: KernelOutput;
}

export interface PendingVersion extends ProgramVersion {
  delta: KernelOutput;
  /** Whether no compile since the accepted version has rebuilt importers. */
  isNarrow: boolean;
  /** The files that had a first-read override. That their importers are unaffected is unverified. */
  guessedPaths: ReadonlySet<string>;
  /** The files that the requests since the accepted version have invalidated. */
  invalidatedPaths: ReadonlySet<string>;
  /**
   * A library that is rebuilt together with one that it exports gets copies of the exported names. The next file
   * that imports both would get "imported from both" errors, so the compiler must first reload its state.
   */
  hasCopiedExports: boolean;
}
