import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { IDLE_DELAY_MS } from "../../src/compiler/idle-work.ts";
import { WIDE_REBUILD_DEBOUNCE_MS } from "../../src/reloaders/speculative-compiler.ts";
import type { Report } from "../../src/reload/report.ts";
import type { Sdk } from "../../src/sdk/sdk.ts";
import { getAllDeclarations } from "../../src/syntax/declaration.ts";
import { getOutline } from "../../src/syntax/outline.ts";
import { DapClient } from "../../test/support/dap.ts";
import { getProcessTree } from "../../test/support/processes.ts";
import { createEmptyCacheEnv, EDIT_INTERVAL_MS } from "../context.ts";
import { CLOCK_TICK_MS, readCpuTimeMs } from "../cpu-time.ts";
import { getPercentile } from "../results.ts";
import { FINISHED_LINE, listChangedFiles, PackageCopy, type PackageFiles } from "./package-history.ts";

const IDLE_POLL_MS = 100;

export interface ReplayContext {
  sdk: Sdk;
  cliPath: string;
  repository: string;
}

interface ReplaySample {
  kind: string;
  hotdartMs: number;
  sdkMs: number;
  phases: Record<string, number>;
}

/** One adapter, which runs its own copy of the package. */
class ReplaySession {
  readonly copy: PackageCopy;
  readonly client: DapClient;

  constructor(repository: string, files: PackageFiles, [executable = "", ...args]: string[]) {
    this.copy = new PackageCopy(repository, files);
    this.client = DapClient.spawnAdapter(executable, args, {
      env: { ...process.env, ...createEmptyCacheEnv() },
    });
  }

  async launch(): Promise<void> {
    await this.client.startSession({ program: this.copy.entry, cwd: this.copy.root, watch: false });
    await this.client.output.waitForNext((line) => line === FINISHED_LINE);
    await this.waitUntilIdle();
  }

  /** Returns the time from the write to the response. */
  async applyVersion(files: PackageFiles): Promise<{ durationMs: number; report: Partial<Report> }> {
    this.copy.writeVersion(files);
    const startTimeMs = performance.now();
    const report = await this.client.sendRequest<Partial<Report> | undefined>("hotReload", {});
    const durationMs = performance.now() - startTimeMs;
    await this.waitUntilIdle();
    return { durationMs, report: report ?? {} };
  }

  /** Background work, such as a verification, must not slow the other adapter down. */
  async waitUntilIdle(quietMs = EDIT_INTERVAL_MS): Promise<void> {
    let [cpuTimeMs, lastBusyTimeMs] = [-Infinity, performance.now()];
    while (performance.now() - lastBusyTimeMs < quietMs) {
      const newCpuTimeMs = getProcessTree(this.client.process?.pid ?? 0).reduce(
        (sum, { pid }) => sum + readCpuTimeMs(pid),
        0,
      );
      if (newCpuTimeMs > cpuTimeMs + 2 * CLOCK_TICK_MS) lastBusyTimeMs = performance.now();
      cpuTimeMs = newCpuTimeMs;
      await delay(IDLE_POLL_MS);
    }
  }
}

/** Applies each of `versions` to both adapters in turn, and returns a table of their times. */
export async function replayVersions(
  { sdk, cliPath, repository }: ReplayContext,
  versions: PackageFiles[],
  isCompiledAhead: boolean,
): Promise<string> {
  const [first = new Map(), ...rest] = versions;
  const ours = new ReplaySession(repository, first, [process.execPath, cliPath, "dap"]);
  const theirs = new ReplaySession(repository, first, [sdk.dart, "debug_adapter"]);
  const samples: ReplaySample[] = [];
  try {
    await ours.launch();
    await theirs.launch();
    for (const [index, files] of rest.entries()) {
      const previous = versions[index] ?? first;
      for (const file of isCompiledAhead ? listChangedFiles(previous, files) : []) {
        await ours.client.sendRequest("compileAhead", {
          path: join(ours.copy.root, file),
          text: files.get(file) ?? "",
        });
        await delay(WIDE_REBUILD_DEBOUNCE_MS);
      }
      const { durationMs: sdkMs } = await theirs.applyVersion(files);
      const { durationMs: hotdartMs, report } = await ours.applyVersion(files);
      await ours.waitUntilIdle(IDLE_DELAY_MS);
      const kind = report.outcome === "applied" ? classifyEdit(previous, files) : (report.outcome ?? "");
      if (kind !== "unchanged") samples.push({ kind, hotdartMs, sdkMs, phases: report.timings ?? {} });
      console.error(
        `${index + 1}: ${kind}, ${hotdartMs.toFixed(0)} / ${sdkMs.toFixed(0)} ms ${JSON.stringify(report.timings)}`,
      );
    }
  } finally {
    await Promise.all([ours.client.close(), theirs.client.close()]);
  }
  const groups = [
    ["all", samples] as const,
    ...[...Map.groupBy(samples, ({ kind }) => kind)].sort(([a], [b]) => a.localeCompare(b)),
  ];
  return [
    "| Kind of edit | Edits | Median, ms | p90, ms | Total, ms | hotdart's total by phase, ms |",
    "|---|--:|--:|--:|--:|---|",
    ...groups.map(([kind, group]) => formatRow(kind, group)),
  ].join("\n");
}

function classifyEdit(before: PackageFiles, after: PackageFiles): string {
  const files = listChangedFiles(before, after);
  const hasChanged = (format: (text: string) => string): boolean =>
    files.some((file) => format(before.get(file) ?? "") !== format(after.get(file) ?? ""));
  const formatDirectives = (text: string): string => {
    const { directives, tokens } = getOutline(text);
    return directives
      .flatMap(({ kind, span }) => (kind === "import" ? [] : tokens.normalizeSpan(span)))
      .join();
  };
  const formatDeclarations = (text: string): string => {
    const outline = getOutline(text);
    const spans = getAllDeclarations(outline).flatMap(({ header, initializer }) =>
      [header, initializer ?? []].flat(),
    );
    return spans.map((span) => outline.tokens.normalizeSpan(span)).join();
  };
  if (files.some((file) => !before.has(file) || !after.has(file))) return "files added or deleted";
  if (hasChanged(formatDirectives)) return "exports, parts or `library`";
  return hasChanged(formatDeclarations) ? "declarations" : "bodies and imports";
}

function formatRow(kind: string, samples: ReplaySample[]): string {
  const getSum = (values: number[]): number => values.reduce((sum, value) => sum + value, 0);
  const statistics = [
    (values: number[]) => getPercentile(values, 0.5),
    (values: number[]) => getPercentile(values, 0.9),
    getSum,
  ];
  const cells = statistics.map((getStatistic) => {
    const [oursMs, theirsMs] = [
      getStatistic(samples.map(({ hotdartMs }) => hotdartMs)),
      getStatistic(samples.map(({ sdkMs }) => sdkMs)),
    ];
    return `${oursMs.toFixed(0)} / ${theirsMs.toFixed(0)} (${(theirsMs / oursMs).toFixed(1)}x)`;
  });
  const phases = [...new Set(samples.flatMap((sample) => Object.keys(sample.phases)))].flatMap((name) => {
    const totalMs = getSum(samples.map((sample) => sample.phases[name] ?? 0));
    return name === "total" || totalMs < samples.length / 2 ? [] : `${name} ${totalMs.toFixed(0)}`;
  });
  return `| ${[kind, samples.length, ...cells, phases.join(", ")].join(" | ")} |`;
}
