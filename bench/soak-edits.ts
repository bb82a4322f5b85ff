import type { Sdk } from "../src/sdk/sdk.ts";
import { compareKernels } from "../test/oracle/compare-kernels.ts";
import { compareOutput } from "../test/oracle/compare-output.ts";
import { generateScenario } from "../test/oracle/generator.ts";
import { mutatePackage, readPackage } from "../test/oracle/package-mutator.ts";
import { describeMismatch } from "../test/oracle/shrink.ts";

const EDITS_PER_SCENARIO = 50;
/** The first versions of every tenth scenario are also run. */
const OUTPUT_SAMPLE_INTERVAL = 10;
const OUTPUT_EDIT_COUNT = 3;

/** Compares `editCount` edits with a cold compile, and prints each mismatch. Returns whether there was none. */
export async function soakEdits(
  sdk: Sdk,
  editCount: number,
  firstSeed: number,
  packageDirectory?: string,
): Promise<boolean> {
  const original = packageDirectory === undefined ? undefined : readPackage(packageDirectory);
  const counts = { edits: 0, overridden: 0, compileErrors: 0, reordered: 0, outputs: 0, mismatches: 0 };
  for (let seed = firstSeed; counts.edits < editCount; seed++) {
    const length = Math.min(EDITS_PER_SCENARIO, editCount - counts.edits);
    const scenario = original ? mutatePackage(original, seed, length) : generateScenario(seed, length);
    const { steps, reorderedCount, mismatch } = await compareKernels(sdk, scenario);
    if (steps[0]?.hasErrors) throw new Error(`The first version of seed ${seed} does not compile.`);
    const edits = steps.slice(1);
    counts.edits += Math.max(edits.length, 1);
    counts.overridden += edits.filter(({ hasOverrides }) => hasOverrides).length;
    counts.compileErrors += edits.filter(({ hasErrors }) => hasErrors).length;
    counts.reordered += reorderedCount;
    if (mismatch) {
      counts.mismatches++;
      console.log(`Seed ${seed}: ${await describeMismatch(sdk, scenario, mismatch)}`);
    }
    if (seed % OUTPUT_SAMPLE_INTERVAL > 0) continue;
    if (!original) {
      const results = await compareOutput(sdk, generateScenario(seed, OUTPUT_EDIT_COUNT));
      const differences = results.filter(({ actual, expected }) => actual !== expected);
      counts.outputs += results.length;
      counts.mismatches += differences.length;
      for (const difference of differences) console.log(`Seed ${seed}: different output:`, difference);
    }
    console.log(JSON.stringify(counts));
  }
  console.table([counts]);
  return counts.mismatches === 0;
}
