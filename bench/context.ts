import type { Sdk } from "../src/sdk/sdk.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import type { BenchResults } from "./results.ts";
import type { Workload } from "./workload.ts";

export const EDIT_INTERVAL_MS = 250;
export const START_INTERVAL_MS = 800;

/** The state that all parts of the benchmark share for one workload. */
export interface BenchContext {
  sdk: Sdk;
  cliPath: string;
  workload: Workload;
  results: BenchResults;
  /** Lines to print under the table. */
  notes: string[];
}

/** Returns environment variables that give hotdart an empty kernel cache. */
export function createEmptyCacheEnv(): Record<string, string> {
  return { HOTDART_CACHE: createTempDirectory("cache") };
}
