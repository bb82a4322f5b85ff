import type { Sdk } from "../src/sdk/sdk.ts";
import { compareState } from "../test/oracle/compare-state.ts";

const EDITS_PER_PROGRAM = 40;

/** Applies `editCount` refactorings to running programs, and prints each failure. Returns whether there was none. */
export async function soakState(sdk: Sdk, editCount: number, firstSeed: number): Promise<boolean> {
  const counts = { edits: 0, applied: 0, rejected: 0, staleAndListed: 0, failures: 0 };
  for (let seed = firstSeed; counts.edits < editCount; seed++) {
    for (const { outcome, isStale, failure } of await compareState(sdk, seed, EDITS_PER_PROGRAM)) {
      counts.edits++;
      counts[outcome === "applied" ? "applied" : "rejected"]++;
      if (failure) console.log(failure);
      if (failure) counts.failures++;
      else if (isStale) counts.staleAndListed++;
    }
    if (seed % 10 === 0) console.log(JSON.stringify(counts));
  }
  console.table([counts]);
  return counts.failures === 0;
}
