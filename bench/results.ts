import { setTimeout as delay } from "node:timers/promises";

const MAX_SAMPLE_COUNT = 30;
/** After this duration, sampling of a metric stops as soon as it has `minSampleCount` samples. */
const SAMPLING_DURATION_MS = 3500;

export interface TimingSample {
  durationMs: number;
  /** The `timings` of the reload report, if the tool returns one. */
  phases?: Record<string, number>;
}

export function getPercentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? NaN;
}

export async function measureDuration(action: () => Promise<unknown>): Promise<TimingSample> {
  const startTimeMs = performance.now();
  await action();
  return { durationMs: performance.now() - startTimeMs };
}

/** The samples of one workload, keyed by metric: `<tool>: <operation>`. */
export class BenchResults {
  private readonly samples = new Map<string, TimingSample[]>();
  private readonly minSampleCount: number;

  constructor(minSampleCount: number) {
    this.minSampleCount = minSampleCount;
  }

  /** Calls `takeSample` repeatedly. The `pauseMs` before each call simulates a user's delay between edits. */
  async collectSamples(
    tool: string,
    operation: string,
    pauseMs: number,
    takeSample: () => Promise<TimingSample>,
  ): Promise<void> {
    const samples: TimingSample[] = [];
    const deadlineMs = performance.now() + SAMPLING_DURATION_MS;
    while (
      samples.length < this.minSampleCount ||
      (samples.length < MAX_SAMPLE_COUNT && performance.now() < deadlineMs)
    ) {
      await delay(pauseMs);
      samples.push(await takeSample());
    }
    this.recordSamples(tool, operation, samples);
  }

  recordSamples(tool: string, operation: string, samples: TimingSample[]): void {
    this.samples.set(`${tool}: ${operation}`, samples);
    console.error(`${tool}: ${operation}: ${formatPercentiles(samples)}`);
  }

  /** Formats as a Markdown table the `[metric, baselineMetric]` pairs for which both were measured. */
  formatTable(comparisons: [string, string][]): string {
    const rows = comparisons.flatMap(([metric, baselineMetric]) => {
      const [samples, baselineSamples] = [this.samples.get(metric), this.samples.get(baselineMetric)];
      if (!samples || !baselineSamples) return [];
      const ratio = `${(getMedianMs(baselineSamples) / getMedianMs(samples)).toFixed(2)}x`;
      const cells = [metric, formatPercentiles(samples), baselineMetric, formatPercentiles(baselineSamples)];
      return `| ${[...cells, ratio, formatPhases(samples)].join(" | ")} |`;
    });
    const header = "| hotdart | p50 / p95 ms | Against | p50 / p95 ms | Ratio | Phases, p50 ms |";
    return [header, "|---|--:|---|--:|--:|---|", ...rows].join("\n");
  }
}

function getMedianMs(samples: TimingSample[]): number {
  return getPercentile(
    samples.map(({ durationMs }) => durationMs),
    0.5,
  );
}

function formatPercentiles(samples: TimingSample[]): string {
  const durationsMs = samples.map(({ durationMs }) => durationMs);
  return `${getMedianMs(samples).toFixed(0)} / ${getPercentile(durationsMs, 0.95).toFixed(0)} (n=${durationsMs.length})`;
}

function formatPhases(samples: TimingSample[]): string {
  const names = Object.keys(samples[0]?.phases ?? {}).filter((name) => name !== "total");
  const medians = names.map(
    (name) =>
      [name, getMedianMs(samples.map((sample) => ({ durationMs: sample.phases?.[name] ?? 0 })))] as const,
  );
  return medians
    .flatMap(([name, medianMs]) => (medianMs < 1 ? [] : `${name} ${medianMs.toFixed(0)}`))
    .join(", ");
}
