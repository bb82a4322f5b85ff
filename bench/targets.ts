// Benchmarks attach, DevFS reloads and the run modes: `node bench/targets.ts`.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { reportScriptFailure } from "../scripts/support/failure.ts";
import { resolveProjectPath } from "../scripts/support/project.ts";
import { ensureDartSdk } from "../scripts/tools/index.ts";
import type { ArtifactKind } from "../src/targets/modes.ts";
import { buildArtifact } from "../src/targets/snapshot/artifacts.ts";
import { parseOptions, type ProgramArguments } from "../src/targets/options.ts";
import { Program } from "../src/reload/program.ts";
import type { Report } from "../src/reload/report.ts";
import { loadSdk, type Sdk } from "../src/sdk/sdk.ts";
import {
  killProcess,
  spawnProcess,
  type ProcessCommand,
  type OwnedProcess,
} from "../src/system/processes.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { waitForServiceInfo } from "../src/vm/service-info.ts";
import { renderCoreLibrary, generateProgram, type GeneratedProgram } from "./generate.ts";
import { getPercentile } from "./results.ts";

const LIBRARY_COUNTS = [10, 2000];
const EDIT_COUNT = 21;
const ATTACH_COUNT = 3;
const START_COUNT = 21;

const getMedian = (values: number[]): number => getPercentile(values, 0.5);
const formatDuration = (durationMs: number): string => `${durationMs.toFixed(0)} ms`;

function printTable(header: string[], rows: string[][]): void {
  for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
  console.log();
}

/** Returns the total duration of `report`. Throws unless it has the expected `outcome`. */
function getTotalMs(report: Report, outcome: Report["outcome"]): number {
  if (report.outcome !== outcome)
    throw new Error(`Expected outcome "${outcome}", but the report is ${JSON.stringify(report)}`);
  return report.timings.total ?? NaN;
}

async function waitForLine({ stdout }: OwnedProcess, prefix: string): Promise<void> {
  for await (const line of stdout ? createInterface(stdout) : []) {
    if (line.startsWith(prefix)) return void stdout?.resume();
  }
  throw new Error(`The program exited without printing a line that starts with "${prefix}".`);
}

/**
 * Returns the median time in ms from a reload request to the VM's response, for an edit to one function body.
 */
async function measureBodyEdits(program: Program, { corePath }: GeneratedProgram): Promise<number> {
  const durationsMs = [];
  for (let editIndex = 0; editIndex < EDIT_COUNT; editIndex++) {
    writeFileSync(corePath, renderCoreLibrary(`{ return '${performance.now()}'; }`));
    durationsMs.push(getTotalMs(await program.reload(), "applied"));
  }
  return getMedian(durationsMs);
}

/**
 * Forwards a loopback port to `uri`. It counts kernel uploads, to verify that DevFS was used and not a file
 * copy.
 */
async function forwardPort(uri: string): Promise<{ uri: string; getUploadCount: () => number }> {
  const url = new URL(uri);
  const port = Number(url.port);
  let uploadCount = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => client.destroy());
    client.on("data", (chunk: Buffer) => (uploadCount += Number(chunk.toString("latin1", 0, 5) === "PUT /")));
    client
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  url.port = String((server.address() as AddressInfo).port);
  return { uri: url.href, getUploadCount: () => uploadCount };
}

async function measureAttach(sdk: Sdk, libraryCount: number): Promise<string[]> {
  const tempDirectory = createTempDirectory("bench");
  const generated = generateProgram(join(tempDirectory, "app"), libraryCount);
  const createProgram = (args: ProgramArguments): Program =>
    new Program({ sdk, options: parseOptions({ program: generated.entryPoint, watch: false, ...args }) });

  const launched = createProgram({});
  getTotalMs(await launched.launch(), "restarted");
  const localEditMs = await measureBodyEdits(launched, generated);
  await launched.stop();

  const { path: kernelPath } = await buildArtifact({ sdk, program: generated.entryPoint, kind: "kernel" });
  const serviceInfoFile = join(tempDirectory, "service.json");
  // On Linux this path resolves differently in each process, so hotdart cannot write to the VM's DevFS
  // directly.
  const env = { TMPDIR: "/proc/self/cwd" };
  const args = [
    "--enable-vm-service=0",
    "--no-dds",
    "--enable-asserts",
    `--write-service-info=${serviceInfoFile}`,
    kernelPath,
  ];
  const vm = spawnProcess({ executable: sdk.vm, args, env, cwd: tempDirectory });
  await waitForLine(vm, "value=");
  const tunnel = await forwardPort(await waitForServiceInfo(serviceInfoFile, new AbortController().signal));

  const [attachesMs, firstReloadsMs, devFsEditsMs]: [number[], number[], number[]] = [[], [], []];
  for (let roundIndex = 0; roundIndex < ATTACH_COUNT; roundIndex++) {
    const attached = createProgram({ request: "attach", vmServiceUri: tunnel.uri });
    attachesMs.push(getTotalMs(await attached.launch(), "restarted"));
    firstReloadsMs.push(getTotalMs(await attached.reload(), "applied"));
    if (roundIndex === 0) devFsEditsMs.push(await measureBodyEdits(attached, generated));
    await attached.stop();
  }
  await killProcess(vm);
  if (tunnel.getUploadCount() === 0)
    throw new Error("No kernel was uploaded through DevFS. Run this benchmark on Linux.");
  const mediansMs = [getMedian(attachesMs), getMedian(firstReloadsMs), localEditMs, getMedian(devFsEditsMs)];
  return [
    String(libraryCount),
    ...mediansMs.map(formatDuration),
    `${(getMedian(devFsEditsMs) / localEditMs).toFixed(2)}x`,
  ];
}

async function measureMode(sdk: Sdk, name: string, kind: ArtifactKind, runtime?: string): Promise<string[]> {
  const outputPath = join(createTempDirectory("bench"), "main");
  const artifact = await buildArtifact({
    sdk,
    program: resolveProjectPath("examples/bin/main.dart"),
    kind,
    output: outputPath,
  });
  const command: ProcessCommand = {
    executable: runtime ?? outputPath,
    args: runtime ? [outputPath] : [],
    env: { PORT: "0" },
  };
  const durationsMs = [];
  for (let runIndex = 0; runIndex < START_COUNT; runIndex++) {
    const startTimeMs = performance.now();
    const child = spawnProcess(command);
    await waitForLine(child, "Listening on");
    durationsMs.push(performance.now() - startTimeMs);
    await killProcess(child);
  }
  const size =
    artifact.sizeBytes < 1e6
      ? `${(artifact.sizeBytes / 1e3).toFixed(1)} kB`
      : `${(artifact.sizeBytes / 1e6).toFixed(1)} MB`;
  return [name, formatDuration(artifact.durationMs), formatDuration(getMedian(durationsMs)), size];
}

async function main(): Promise<void> {
  process.env.HOTDART_CACHE = createTempDirectory("cache");
  const sdk = await loadSdk(await ensureDartSdk());
  const attachRows = [];
  for (const libraryCount of LIBRARY_COUNTS) attachRows.push(await measureAttach(sdk, libraryCount));
  printTable(
    ["Libraries", "Attach", "First reload", "Body edit, local", "Body edit, DevFS", "DevFS / local"],
    attachRows,
  );
  printTable(
    ["Mode", "Build", "Start to listening", "Size"],
    [
      await measureMode(sdk, "`jit` (kernel)", "kernel", sdk.vm),
      await measureMode(sdk, "`app-jit`", "jit-snapshot", sdk.vm),
      await measureMode(sdk, "`aot`", "aot-snapshot", sdk.aotRuntime),
      await measureMode(sdk, "Executable", "exe"),
    ],
  );
}

await main().catch(reportScriptFailure);
// A failure can leave a VM running, which would keep this process alive.
process.exit();
