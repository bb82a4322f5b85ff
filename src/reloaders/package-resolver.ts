import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Compiler } from "../compiler/compiler.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import { Packages } from "../sdk/packages.ts";
import { runBuildHooks, updatePackageConfig } from "../sdk/pub.ts";
import { findPubspec, listPubspecFiles } from "../sdk/pubspec.ts";
import { findUnresolvedImports, type UnresolvedImport } from "../sdk/unresolved-imports.ts";
import { UserError } from "../system/errors.ts";
import type { FileSnapshot } from "../system/file-cache.ts";
import type { Task } from "./task.ts";

/** Decides when a compile needs `dart pub get`, and runs it. A write to a pubspec is never a reason by itself. */
export class PackageResolver {
  /** The pubspec files whose change may fix the last attempt, each with its text at that attempt. */
  readonly inputs = new Map<string, string | undefined>();
  private readonly compiler: Compiler;
  /** The package config that the program last had. */
  private lastConfigPath: string | undefined;
  /** The build hooks have not succeeded since the last `pub get`. */
  private hasPendingHooks = false;

  constructor(compiler: Compiler) {
    this.compiler = compiler;
    this.recordConfigPath();
  }

  /** The pubspec of the entry point. Undefined if pub does not manage the config, as with `--packages`. */
  private get pubspec(): string | undefined {
    const { entry, packageConfig } = this.compiler.options;
    return packageConfig ? undefined : findPubspec(entry);
  }

  /** Regenerates the package config or the native assets manifest if it was deleted. Returns whether it did. */
  async restoreGeneratedFiles(task: Task): Promise<boolean> {
    this.inputs.clear();
    const paths = [this.lastConfigPath, this.compiler.options.nativeAssets];
    const isNeeded = this.hasPendingHooks || paths.some((path) => path && !existsSync(path));
    if (!isNeeded || !this.pubspec) {
      this.recordConfigPath();
      return false;
    }
    const [problem] = await this.resolvePackages(task);
    if (problem) throw new UserError(problem.message);
    return true;
  }

  /** Runs `pub get`, and then the build hooks. Returns a failure of `pub get`, and throws one of a hook. */
  resolvePackages(task: Task): Promise<Problem[]> {
    const { options } = this.compiler;
    const { sdk, entry } = options;
    return task.stopwatch.timePhase("packages", async () => {
      const problems = this.pubspec ? await this.runPubGet(this.pubspec, task) : [];
      if (problems.length > 0) return problems;
      this.recordConfigPath();
      this.hasPendingHooks = true;
      options.nativeAssets = await runBuildHooks(sdk, entry, Packages.loadNearest(entry), task);
      this.hasPendingHooks = false;
      return [];
    });
  }

  /** Returns the unresolved imports of the files that have `errors`, and adds their pubspecs to `inputs`. */
  findUnresolvedImports(errors: Problem[], packages: Packages, snapshot: FileSnapshot): UnresolvedImport[] {
    if (errors.length === 0 || !this.pubspec) return [];
    const imports = findUnresolvedImports(
      new Set(errors.flatMap(({ path }) => path ?? [])),
      packages,
      snapshot,
    );
    for (const { pubspec } of imports) if (pubspec) this.addInputs(pubspec, snapshot);
    return imports;
  }

  /** Repeats a failed `pub get` if the pubspec changed meanwhile, since no later event would report that write. */
  private async runPubGet(pubspec: string, task: Task): Promise<Problem[]> {
    const { fileCache, options } = this.compiler;
    const snapshot = fileCache.captureSnapshot();
    this.addInputs(pubspec, snapshot);
    try {
      await updatePackageConfig(options.sdk, dirname(pubspec), task);
      this.inputs.clear();
      return [];
    } catch (error) {
      if (task.signal.aborted || !(error instanceof UserError)) throw error;
      const hasChanged = (path: string): boolean => fileCache.readFile(path) !== snapshot.readFile(path);
      return listPubspecFiles(pubspec).some(hasChanged)
        ? this.runPubGet(pubspec, task)
        : [{ message: error.message }];
    }
  }

  /** In a workspace, the pubspec beside the config takes part in the resolution too. */
  private addInputs(pubspec: string, { readFile }: FileSnapshot): void {
    const pubspecs = [pubspec, findPubspec(this.compiler.configPath) ?? pubspec];
    for (const path of pubspecs.flatMap(listPubspecFiles)) this.inputs.set(path, readFile(path));
  }

  private recordConfigPath(): void {
    const { configPath } = this.compiler;
    if (existsSync(configPath)) this.lastConfigPath = configPath;
  }
}

/** Appends the remedy to the error of each import whose package is not in the pubspec. */
export function addImportHints(errors: Problem[], imports: UnresolvedImport[]): Problem[] {
  return errors.map((error) => {
    const { packageName, pubspec, needsPubGet } =
      imports.find(({ path, line }) => path === error.path && line === error.line) ?? {};
    if (!packageName || !pubspec || needsPubGet) return error;
    const hint = `"${packageName}" is not a dependency in ${pubspec}. Run "dart pub add ${packageName}", or correct the import.`;
    return { ...error, message: `${error.message}\n${hint}` };
  });
}
