import { availableParallelism, cpus } from "node:os";
import { basename, join } from "node:path";
import { Command } from "commander";
import { buildBundles } from "../scripts/build.ts";
import { ensureDartSdk } from "../scripts/tools/index.ts";
import { loadSdk } from "../src/sdk/sdk.ts";
import { getErrorMessage } from "../src/system/errors.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import type { BenchContext } from "./context.ts";
import { benchmarkBareReload } from "./bare-reload.ts";
import { IMPORT_SHAPES, type ImportShape } from "./generate.ts";
import { addHistoryOptions } from "./history/options.ts";
import { readVersions, splitByFile, type HistoryOptions } from "./history/package-history.ts";
import { replayVersions, type ReplayContext } from "./history/replay.ts";
import { BenchResults } from "./results.ts";
import { benchmarkHotdartAdapter, benchmarkSdkAdapter } from "./via-adapter.ts";
import { benchmarkCommand, benchmarkResidentCompiler } from "./via-command.ts";
import { benchmarkEditor } from "./via-editor.ts";
import { Workload } from "./workload.ts";

const PARTS: Record<string, (context: BenchContext) => Promise<void>> = {
  adapter: benchmarkHotdartAdapter,
  sdk: benchmarkSdkAdapter,
  floor: benchmarkBareReload,
  command: benchmarkCommand,
  resident: benchmarkResidentCompiler,
  editor: benchmarkEditor,
};

const REPLAYS: Record<string, { title: string; isByFile: boolean; isCompiledAhead: boolean }> = {
  commits: { title: "whole commits", isByFile: false, isCompiledAhead: false },
  files: { title: "file by file", isByFile: true, isCompiledAhead: false },
  ahead: { title: "file by file, compiled ahead", isByFile: true, isCompiledAhead: true },
};

const RESIDENT_LAUNCH_METRIC = "dart run --resident: launch after an edit";
const COMPARISONS: [metric: string, baselineMetric: string][] = [
  ["adapter: body edit", "SDK: body edit"],
  ["adapter: body edit, compiled ahead", "SDK: body edit"],
  ["adapter: body edit, compiled ahead", "VM: bare reloadSources"],
  ["adapter: arrow edit", "SDK: arrow edit"],
  ["adapter: private edit", "SDK: private edit"],
  ["adapter: public edit", "SDK: public edit"],
  ["adapter: public edit, during a verification", "SDK: public edit"],
  ["adapter: constant edit", "SDK: constant edit"],
  ["adapter: constant edit, compiled ahead", "SDK: constant edit"],
  ["adapter: constant edit, during a compile", "SDK: constant edit"],
  ["adapter: constant edit, during a stale compile", "SDK: constant edit"],
  ["adapter: unclosed bracket, to the response", "SDK: unclosed bracket, to the response"],
  ["adapter: body edit that fixes it", "SDK: body edit that fixes it"],
  ["adapter: restart", "SDK: stop and launch"],
  ["adapter: restart", RESIDENT_LAUNCH_METRIC],
  ["adapter: restart at once after a public edit", "SDK: stop and launch"],
  ["adapter: first launch", "SDK: launch"],
  ["adapter: launch after an edit", "SDK: launch"],
  ["command: body edit", "SDK: body edit"],
  ["command: private edit", "SDK: private edit"],
  ["command: constant edit", "SDK: constant edit"],
  ["command: restart", RESIDENT_LAUNCH_METRIC],
  ["command: first launch", "SDK: launch"],
  ["command: launch after an edit", RESIDENT_LAUNCH_METRIC],
  ["editor: Ctrl+S, body edit", "SDK editor: Ctrl+S, body edit"],
  ["editor: Ctrl+S, private edit", "SDK editor: Ctrl+S, private edit"],
  ["editor: restart", "SDK editor: restart"],
  ["editor: launch after an edit", "SDK editor: launch after an edit"],
  ["editor: launch after an edit", RESIDENT_LAUNCH_METRIC],
];

interface BenchFlags extends Omit<HistoryOptions, "repository"> {
  repository?: string;
  replays: string[];
  sizes: string[];
  shapes: ImportShape[];
  parts: string[];
  samples: string;
  project?: string;
  program: string;
  file?: string;
}

const parseList = (text: string): string[] => text.split(",");
const flags = addHistoryOptions(new Command("npm run bench --"))
  .option("--replays <names>", "how to replay --repository", parseList, Object.keys(REPLAYS))
  .option("--sizes <counts>", "numbers of libraries to generate", parseList, ["200"])
  .option("--shapes <names>", "wide, chain or cycle", parseList, ["wide"])
  .option("--parts <names>", "the benchmarks to run", parseList, Object.keys(PARTS))
  .option("--samples <count>", "the minimum number of samples per metric", "3")
  .option("--project <directory>", "benchmark a copy of this project; it must contain its path dependencies")
  .option("--program <path>", "its entry point", "bin/main.dart")
  .option("--file <path>", "the library to edit")
  .parse()
  .opts<BenchFlags>();

async function benchmarkHistory(context: ReplayContext): Promise<void> {
  const versions = readVersions({ ...flags, repository: context.repository });
  for (const name of flags.replays) {
    const replay = REPLAYS[name];
    if (!replay)
      throw new Error(
        `--replays has the unknown value "${name}". Use one of: ${Object.keys(REPLAYS).join(", ")}.`,
      );
    const table = await replayVersions(
      context,
      replay.isByFile ? splitByFile(versions) : versions,
      replay.isCompiledAhead,
    );
    console.log(`\n### ${basename(context.repository)}: ${replay.title}, hotdart / SDK\n\n${table}`);
  }
}

async function main(): Promise<void> {
  Object.assign(process.env, { DART_SDK: await ensureDartSdk(), DASH__SUPPRESS_ANALYTICS: "true" });
  process.env.HOTDART_TEST_TIMEOUT_MS ??= "600000";
  // Node loads these certificates at every startup, which can take longer than a reload.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const sdk = await loadSdk(await ensureDartSdk());
  const bundleDirectory = createTempDirectory("dist");
  await buildBundles(bundleDirectory, ["cli"]);
  console.log(
    `Dart ${sdk.version}, Node ${process.version}, ${availableParallelism()} cores of ${String(cpus()[0]?.model)}`,
  );
  const cliPath = join(bundleDirectory, "cli.js");
  const { repository } = flags;
  if (repository) return benchmarkHistory({ sdk, cliPath, repository });
  const { project, program, file = program, sizes, shapes } = flags;
  const unknownShape = shapes.find((shape) => !IMPORT_SHAPES.includes(shape));
  if (unknownShape)
    throw new Error(
      `--shapes has the unknown value "${unknownShape}". Use one of: ${IMPORT_SHAPES.join(", ")}.`,
    );
  const workloadFactories = project
    ? [(): Promise<Workload> => Workload.copyProject(sdk, project, program, file)]
    : sizes.flatMap((size) =>
        shapes.map((shape) => (): Promise<Workload> => Workload.generateProject(sdk, Number(size), shape)),
      );

  for (const createWorkload of workloadFactories) {
    const results = new BenchResults(Number(flags.samples));
    const context: BenchContext = {
      sdk,
      cliPath,
      workload: await createWorkload(),
      results,
      notes: [],
    };
    for (const name of flags.parts) {
      const runPart = PARTS[name];
      if (!runPart)
        throw new Error(
          `--parts has the unknown value "${name}". Use one of: ${Object.keys(PARTS).join(", ")}.`,
        );
      await runPart(context).catch((error: unknown) => {
        context.notes.push(`- ${name} failed: ${getErrorMessage(error)}`);
        process.exitCode = 1;
      });
    }
    console.log(
      ["", `### ${context.workload.name}`, "", results.formatTable(COMPARISONS), "", ...context.notes].join(
        "\n",
      ),
    );
  }
}

await main();
// A failed part can leave child processes running, which would keep this process alive.
process.exit();
