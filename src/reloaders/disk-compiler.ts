import type { Build } from "../compiler/build.ts";
import type { Compiler } from "../compiler/compiler.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import type { SourceChanges } from "../compiler/sources.ts";
import type { ProgramVersion } from "../compiler/versions.ts";
import { getUriDirectives } from "../syntax/directives.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import { addImportHints, PackageResolver } from "./package-resolver.ts";
import { SpeculativeCompiler } from "./speculative-compiler.ts";
import type { Task } from "./task.ts";

/** A program whose files never stop changing is loaded as it is after this many compiles. */
const MAX_COMPILE_COUNT = 5;

export interface DiskCompile<T> {
  task: Task;
  snapshot: FileSnapshot;
  compileSnapshot(build: Build, snapshot: FileSnapshot): Promise<ProgramVersion>;
  /** Continues with the final version. If the compiler fails meanwhile, the compile is repeated too. */
  useVersion(build: Build, version: ProgramVersion): Promise<T>;
}

/** Compiles the files on disk for one entry point, and records what the last attempt read. */
export class DiskCompiler {
  readonly compiler: Compiler;
  readonly speculative: SpeculativeCompiler;
  inputs: SourceChanges = new Map();
  private readonly packageResolver: PackageResolver;

  constructor(compiler: Compiler) {
    this.compiler = compiler;
    this.speculative = new SpeculativeCompiler(compiler);
    this.packageResolver = new PackageResolver(compiler);
  }

  /** Compiles the files on disk, with `pub get` where they need it. The caller holds the lock. */
  async compileFiles<T>(request: DiskCompile<T>): Promise<T> {
    const { task } = request;
    const { packageResolver } = this;
    let { snapshot } = request;
    let pubProblems: Problem[] = [];
    try {
      let hasResolved = await packageResolver.restoreGeneratedFiles(task);
      if (hasResolved) snapshot = task.captureSnapshot();
      for (;;) {
        const result = await this.compiler.runWithRetry(async (build) => {
          let version: ProgramVersion;
          ({ version, snapshot } = await this.compileLatest(build, { ...request, snapshot }));
          const imports = packageResolver.findUnresolvedImports(
            version.errors,
            build.spec.packages,
            snapshot,
          );
          if (!hasResolved && imports.some(({ needsPubGet }) => needsPubGet)) return undefined;
          if (imports.length > 0)
            version = { ...version, errors: [...pubProblems, ...addImportHints(version.errors, imports)] };
          return { value: await request.useVersion(build, version) };
        });
        if (result) return result.value;
        hasResolved = true;
        pubProblems = await packageResolver.resolvePackages(task);
        snapshot = task.captureSnapshot();
      }
    } finally {
      if (packageResolver.inputs.size > 0) this.inputs = new Map([...this.inputs, ...packageResolver.inputs]);
    }
  }

  /** Compiles the files on disk before a reload needs them. `inputs` is unchanged. */
  precompileSources(snapshot: FileSnapshot): Promise<void> {
    return this.compiler.runJob(async (build) => build.acceptVersion(await build.compileVersion(snapshot)));
  }

  /** Compiles `request.snapshot`, and again whenever a file changes during the compile. */
  private async compileLatest(
    build: Build,
    request: DiskCompile<unknown>,
  ): Promise<{ version: ProgramVersion; snapshot: FileSnapshot }> {
    const { task } = request;
    const { configPath } = this.compiler;
    let { snapshot } = request;
    const configText = snapshot.readFile(configPath);
    for (let count = 1; ; count++) {
      const inputs = new Map([[configPath, configText]]);
      const version = await task.stopwatch.timePhase("compile", () =>
        request.compileSnapshot(build, snapshot),
      );
      for (const [path, { text }] of version.sources) inputs.set(path, text);
      for (const path of findMissingFiles(build, version, snapshot)) inputs.set(path, undefined);
      this.inputs = inputs;
      const newer = count < MAX_COMPILE_COUNT ? await task.captureNewerSnapshot() : undefined;
      // `build` is bound to its config, so a change of that file is left to the next request.
      if (!newer || newer.readFile(configPath) !== configText) return { version, snapshot };
      snapshot = newer;
    }
  }
}

/** The nonexistent files of a version that has errors. Creating one may fix the error. */
function findMissingFiles({ spec }: Build, version: ProgramVersion, snapshot: FileSnapshot): string[] {
  const { errors, sources } = version;
  if (errors.length === 0) return [];
  const imported = [...new Set(errors.flatMap(({ path }) => path ?? []))].flatMap((path) =>
    getUriDirectives(sources.get(path)?.text ?? "").flatMap(
      ({ uri }) => spec.packages.resolveUri(uri, path) ?? [],
    ),
  );
  const isMissing = (path: string): boolean =>
    !sources.get(path)?.text && snapshot.readFile(path) === undefined;
  return [spec.entry, ...imported, ...sources.keys()].filter(isMissing);
}
