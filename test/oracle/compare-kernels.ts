import { dirname } from "node:path";
import type { CompileSpec } from "../../src/compiler/compiler-session.ts";
import { CompilerFailure } from "../../src/compiler/frontend-server.ts";
import { IncrementalCompiler } from "../../src/compiler/incremental-compiler.ts";
import { NO_OVERRIDES } from "../../src/compiler/sources.ts";
import { Packages } from "../../src/sdk/packages.ts";
import type { Sdk } from "../../src/sdk/sdk.ts";
import { FileCache } from "../../src/system/file-cache.ts";
import { removeTempPath } from "../../src/system/temp-directory.ts";
import { ColdCompiler, takeFile, type CompileResult } from "./cold-compiler.ts";
import { hasPermutedNames, rebuildMixinApplications } from "./member-order.ts";
import { ScenarioProject } from "./scenario-project.ts";
import { ENTRY_FILE, EXPERIMENT_FLAG, type Scenario } from "./scenario.ts";

export interface Mismatch {
  kind: "missed error" | "false error" | "different kernel" | "compiler crash";
  /** The index of the version in its scenario. */
  index: number;
  detail: string;
  actual?: Buffer;
  expected?: Buffer;
}

export interface Comparison {
  /** One entry for each version that was compared, including the first. */
  steps: { hasErrors: boolean; hasOverrides: boolean }[];
  /** The number of versions whose kernels differed only in the order of generated members. */
  reorderedCount: number;
  mismatch?: Mismatch;
}

/** Compiles each version as a reload does, without verification, up to the first that differs from a cold compile. */
export async function compareKernels(sdk: Sdk, scenario: Scenario): Promise<Comparison> {
  await using resources = new AsyncDisposableStack();
  const project = new ScenarioProject(scenario[0].files);
  const directory = dirname(project.root);
  resources.defer(() => removeTempPath(directory));
  const entry = project.getPath(ENTRY_FILE);
  const spec: CompileSpec = { sdk, entry, packages: Packages.loadNearest(entry), flags: [EXPERIMENT_FLAG] };
  const fileCache = new FileCache();
  const compiler = new IncrementalCompiler(spec, fileCache, directory);
  resources.defer(() => compiler.dispose());
  const reference = resources.use(new ColdCompiler(spec, directory));
  await compiler.firstKernel;

  const steps: Comparison["steps"] = [];
  let reorderedCount = 0;
  for (const [index, { files, isUnsaved }] of scenario.entries()) {
    try {
      // The next version's text stands for one that is typed and then discarded.
      for (const unsavedFiles of isUnsaved && index > 0 ? [scenario[index + 1]?.files ?? files, files] : [])
        await compiler.executePlan(
          await compiler.planCompile(fileCache.captureSnapshot(), project.getOverrides(unsavedFiles)),
        );
      project.writeVersion(files);
      let expected = await reference.compileProgram();
      const plan = await compiler.planCompile(fileCache.captureSnapshot(), NO_OVERRIDES);
      const version = await compiler.executePlan(plan);
      const hasOverrides = plan.firstReadOverrides.size > 0 || Boolean(compiler.pending?.guessedPaths.size);
      if (version === compiler.pending) compiler.acceptWithoutDelta();
      const { errors } = version;
      steps.push({
        hasErrors: errors.length > 0,
        hasOverrides,
      });
      const readResult = async (): Promise<CompileResult> =>
        errors.length > 0 ? { errors } : { errors, kernel: takeFile(await compiler.writeFullKernel()) };
      let actual = await readResult();
      if (actual.kernel && findDifference(actual, expected) && (await compiler.removeRejectedNames()))
        actual = await readResult();
      if (!findDifference(actual, expected)) continue;
      const isEqualAfterReplay = async (result: CompileResult): Promise<boolean> =>
        !findDifference(result, await reference.replayRebuilds(compiler.rebuildHistory));
      const isReordered = async (kernel: Buffer, coldKernel: Buffer): Promise<boolean> => {
        if (await isEqualAfterReplay(actual)) return true;
        if (!hasPermutedNames(kernel, coldKernel)) return false;
        await rebuildMixinApplications(compiler);
        return isEqualAfterReplay(await readResult());
      };
      if (actual.kernel && expected.kernel && (await isReordered(actual.kernel, expected.kernel))) {
        reorderedCount++;
        continue;
      }
      // The reference has incremental state too, so a new process has to confirm the difference.
      await using newCompiler = new ColdCompiler(spec, directory);
      expected = await newCompiler.compileProgram();
      const difference = findDifference(actual, expected);
      if (difference)
        return {
          steps,
          reorderedCount,
          mismatch: { ...difference, index, actual: actual.kernel, expected: expected.kernel },
        };
    } catch (error) {
      if (!(error instanceof CompilerFailure)) throw error;
      return { steps, reorderedCount, mismatch: { kind: "compiler crash", index, detail: error.message } };
    }
  }
  return { steps, reorderedCount };
}

function findDifference(
  actual: CompileResult,
  expected: CompileResult,
): Pick<Mismatch, "kind" | "detail"> | undefined {
  if (actual.kernel && expected.kernel) {
    const detail = `${actual.kernel.length} bytes, expected ${expected.kernel.length}`;
    return actual.kernel.equals(expected.kernel) ? undefined : { kind: "different kernel", detail };
  }
  if (actual.kernel) return { kind: "missed error", detail: expected.errors[0]?.message ?? "" };
  return expected.kernel && { kind: "false error", detail: actual.errors[0]?.message ?? "" };
}
