import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../../compiler/diagnostics.ts";
import type { KernelLibraries, KernelLibrary } from "../../compiler/kernel/library.ts";
import type { Sources } from "../../compiler/sources.ts";
import { findTransitive } from "../../syntax/program-index.ts";
import { NO_SHIMS, type ShimSet } from "../shims/shim-set.ts";
import { ProgramModel } from "./program-model.ts";
import { RetainedCode } from "./retained-code.ts";

/** One accepted load. */
export interface LoadRecord {
  /** The program as the user wrote it. */
  program: ProgramModel;
  /** What the VM received, with its shims. */
  kernel: { libraries: KernelLibraries; sources: Sources };
  shims: ShimSet;
  /** The libraries that the program no longer has, and in which the check found nothing alive. */
  unusedUris: string[];
  /** By id, the variables that lost their value, with the problem to report if one is declared again. */
  discardedVariables: ReadonlyMap<string, Problem>;
  /** The libraries that may reference a declaration which the load removed or changed. */
  dependentLibraries: KernelLibrary[];
}

/** The declarations and the code that the isolates of one entry point have received since they started. */
export class LoadedProgram {
  /** The last version that the user wrote. */
  program: ProgramModel;
  /** The same with its shims, and with each library that the program has dropped, which the VM keeps. */
  inVm: ProgramModel;
  shims = NO_SHIMS;
  readonly retainedCode = new RetainedCode();
  readonly unusedUris = new Set<string>();
  discardedVariables: LoadRecord["discardedVariables"] = new Map();

  constructor(program: ProgramModel) {
    this.program = this.inVm = program;
  }

  /** Returns the model of a new version. It omits the libraries that the compiler retains after their last import. */
  createModel(libraries: KernelLibraries, sources: Sources, entry: string): ProgramModel {
    const { libraries: previous, platformKernel } = this.program;
    const hasSameImports = previous.entries().every(([uri, old]) => {
      const library = libraries.get(uri);
      return library === old || isDeepStrictEqual(library?.dependencyUris, old.dependencyUris);
    });
    const entryUri = sources.get(entry)?.uri ?? "";
    const listImports = (uri: string): string[] => libraries.get(uri)?.dependencyUris ?? [];
    const uris = hasSameImports ? previous : new Set([entryUri, ...findTransitive([entryUri], listImports)]);
    return new ProgramModel(
      new Map([...libraries].filter(([uri]) => uris.has(uri))),
      sources,
      platformKernel,
    );
  }

  recordLoad({
    program,
    kernel,
    shims,
    unusedUris,
    discardedVariables,
    dependentLibraries,
  }: LoadRecord): void {
    const { libraries, sources, platformKernel } = this.inVm;
    for (const uri of unusedUris) this.unusedUris.add(uri);
    for (const uri of kernel.libraries.keys()) this.unusedUris.delete(uri);
    const isEdited = (path: string): boolean => sources.get(path)?.text !== kernel.sources.get(path)?.text;
    const retired = [...kernel.libraries.keys()]
      .flatMap((uri) => libraries.get(uri) ?? [])
      // Otherwise the new version has the same references at the same offsets.
      .filter((library) => dependentLibraries.includes(library) || library.listPaths().some(isEdited));
    this.retainedCode.addLibraries(
      retired.map((library) => [library, library.listPaths().map((path) => sources.get(path)?.text ?? "")]),
    );
    this.inVm = new ProgramModel(
      new Map([...libraries, ...kernel.libraries]),
      new Map([...sources, ...kernel.sources]),
      platformKernel,
    );
    this.program = program;
    this.shims = shims;
    this.discardedVariables = discardedVariables;
  }
}
