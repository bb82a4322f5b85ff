import { Command, Option } from "commander";
import { ensureDartSdk } from "../scripts/tools/index.ts";
import { findSdk } from "../src/sdk/find-sdk.ts";
import { addHistoryOptions, parseCount, parsePath } from "./history/options.ts";
import type { HistoryOptions } from "./history/package-history.ts";
import { soakCommits } from "./soak-commits.ts";
import { soakEdits } from "./soak-edits.ts";
import { soakHistory, type ExampleOptions } from "./soak-history.ts";
import { soakReloads } from "./soak-reloads.ts";
import { soakState } from "./soak-state.ts";

interface SoakFlags extends Omit<HistoryOptions, "repository">, ExampleOptions {
  only?: string;
  edits?: number;
  seed: number;
  package?: string;
  repository?: string;
}

const flags = addHistoryOptions(new Command("npm run soak --"))
  .option("--url <url>", "an address of the example, to request after each commit")
  .option("--args <values...>", "the arguments of the example, which runs in its own directory")
  .addOption(new Option("--only <test>", "run one of the tests").choices(["reloads", "edits", "state"]))
  .option("--edits <count>", "the number of edits (default: 10000 for edits, 5000 for state)", parseCount)
  .option("--seed <seed>", "the seed of the first scenario", parseCount, 1)
  .option("--package <directory>", "mutate this package, instead of generating programs", parsePath)
  .parse()
  .opts<SoakFlags>();

process.env.DART_SDK = await ensureDartSdk();
const sdk = await findSdk();
const { repository, only, edits, seed } = flags;
const tests: Record<string, () => Promise<boolean>> = repository
  ? {
      edits: () => soakCommits(sdk, { ...flags, repository }),
      state: () => soakHistory(sdk, { ...flags, repository }, flags),
    }
  : {
      reloads: soakReloads,
      edits: () => soakEdits(sdk, edits ?? 10_000, seed, flags.package),
      state: () => soakState(sdk, edits ?? 5000, seed),
    };
const results: boolean[] = [];
for (const [name, runTest] of Object.entries(tests))
  if ((only ?? name) === name) results.push(await runTest());
process.exit(results.every(Boolean) ? 0 : 1);
