import { diffDeclarations } from "../analysis/compatibility/declaration-diff.ts";
import type { HeapInspector } from "../analysis/compatibility/heap-inspector.ts";
import { ProgramModel } from "../analysis/compatibility/program-model.ts";
import { createPatches, type ShimSet } from "../analysis/shims/shim-set.ts";
import type { SourcePatches } from "../analysis/shims/source-patches.ts";
import { addStateShim, type MigrationHelper, type StateMigration } from "../analysis/shims/state-shims.ts";
import type { Build } from "../compiler/build.ts";
import type { KernelLibraries } from "../compiler/kernel/library.ts";
import { findChangedPaths, type Sources } from "../compiler/sources.ts";
import { appendLog } from "../system/log.ts";

export interface LoadableKernel {
  path: string;
  sources: Sources;
  libraries: KernelLibraries;
}

export interface MigrationStep {
  helper: MigrationHelper;
  migration: StateMigration;
  inspector: HeapInspector;
}

export interface ShimmedKernels {
  /** Loaded first, if state must be migrated. */
  interim?: { kernel: LoadableKernel; steps: MigrationStep[] };
  final: LoadableKernel;
}

export interface ShimEnvironment {
  build: Build;
  /** The edit as the user wrote it, and the kernel that it would load without shims. */
  next: ProgramModel;
  kernel: LoadableKernel;
  /** Makes the edit the accepted version of `build`, which shims are compiled against. */
  acceptVersion(): void;
}

/** Whether loading the plain kernel would replace a file that `shims` patch. */
export function replacesShims({ next, build, kernel }: ShimEnvironment, shims: ShimSet): boolean {
  if (Object.values(shims).flat().length === 0) return false;
  const { sources } = createPatches(shims, next, build.spec.entry).createProgram();
  const patchedPaths = findChangedPaths(sources, (path) => next.sources.get(path)?.text);
  return kernel.libraries
    .values()
    .some((library) => library.listPaths().some((path) => patchedPaths.includes(path)));
}

/** Returns undefined if a shim does not compile. */
export async function compileShims(
  environment: ShimEnvironment,
  shims: ShimSet,
  migrations: Omit<MigrationStep, "helper">[],
): Promise<ShimmedKernels | undefined> {
  const { next, build, kernel } = environment;
  const compilePatches = async (
    name: string,
    patches: SourcePatches,
    base: LoadableKernel,
  ): Promise<LoadableKernel | undefined> => {
    const paths = [...base.sources.keys()].filter((path) => next.sources.has(path));
    const output = await build.compileShim(name, patches.createProgram(), paths);
    if (!Array.isArray(output)) return { ...output, libraries: output.libraries ?? new Map() };
    appendLog("migration", JSON.stringify(output));
    return undefined;
  };
  environment.acceptVersion();
  // The interim program still has each renamed field, instead of its forwarder.
  const forwarders = shims.forwarders.filter(({ declaration: { name }, targetId }) =>
    migrations.every(
      ({ migration }) =>
        migration.kind !== "renamedField" ||
        migration.oldName !== name ||
        next.getMember(targetId ?? "")?.name !== migration.target.name,
    ),
  );
  const interimPatches = createPatches({ ...shims, forwarders }, next, build.spec.entry);
  const steps = migrations.map((step) => ({
    ...step,
    helper: addStateShim(interimPatches, next, step.migration),
  }));
  const interim = steps.length > 0 ? await compilePatches("interim", interimPatches, kernel) : kernel;
  // The final kernel replaces every library that was compiled against the interim program.
  const final =
    interim && (await compilePatches("shim", createPatches(shims, next, build.spec.entry), interim));
  return final && { final, interim: steps.length > 0 ? { kernel: interim, steps } : undefined };
}

/** Confirms that `kernel` gives each of `ids` the type that the code of `loaded` expects. */
export function providesMembers(
  { libraries, sources }: LoadableKernel,
  next: ProgramModel,
  loaded: ProgramModel,
  ids: string[],
): boolean {
  if (ids.length === 0) return true;
  const model = new ProgramModel(new Map([...next.libraries, ...libraries]), sources, next.platformKernel);
  const uris = [...loaded.libraries.keys()].filter((uri) => libraries.has(uri) || !next.libraries.has(uri));
  const { incompatible } = diffDeclarations(loaded, model, uris);
  return !ids.some((id) => incompatible.has(id));
}
