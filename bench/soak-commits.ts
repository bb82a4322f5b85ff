import { PACKAGE_CONFIG } from "../src/sdk/packages.ts";
import type { Sdk } from "../src/sdk/sdk.ts";
import { compareKernels } from "../test/oracle/compare-kernels.ts";
import { ENTRY_FILE, type Version } from "../test/oracle/scenario.ts";
import * as history from "./history/package-history.ts";

/** Compares the kernel of each commit of a package with a cold compile. Returns whether all are equal. */
export async function soakCommits(sdk: Sdk, options: history.HistoryOptions): Promise<boolean> {
  const packageConfig = history.createPackageConfig(options.repository);
  const [first, ...rest] = history.readVersions(options).map((files, index): Version => ({
    label: `commit ${index}`,
    files: {
      ...Object.fromEntries(files),
      [PACKAGE_CONFIG]: packageConfig,
      [ENTRY_FILE]: files.get(history.ENTRY_FILE) ?? "",
    },
  }));
  const { steps, reorderedCount, mismatch } = await compareKernels(sdk, [first as Version, ...rest]);
  if (mismatch) console.log(`Commit ${mismatch.index}: ${mismatch.kind}: ${mismatch.detail}`);
  console.table([
    {
      commits: steps.length - 1,
      overridden: steps.filter(({ hasOverrides }) => hasOverrides).length,
      compileErrors: steps.filter(({ hasErrors }) => hasErrors).length,
      reordered: reorderedCount,
    },
  ]);
  return !mismatch;
}
