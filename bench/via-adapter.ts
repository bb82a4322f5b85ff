import { setTimeout as delay } from "node:timers/promises";
import { IDLE_DELAY_MS } from "../src/compiler/idle-work.ts";
import { WIDE_REBUILD_DEBOUNCE_MS } from "../src/reloaders/speculative-compiler.ts";
import type { Report } from "../src/reload/report.ts";
import { DapClient } from "../test/support/dap.ts";
import { getProcessTree, type ProcessInfo } from "../test/support/processes.ts";
import { EDIT_INTERVAL_MS, START_INTERVAL_MS, createEmptyCacheEnv, type BenchContext } from "./context.ts";
import { CLOCK_TICK_MS, readCpuTimeMs } from "./cpu-time.ts";
import { measureDuration, type TimingSample } from "./results.ts";
import type { ProbeEditKind, ProbeVersion } from "./workload.ts";

const MEASURED_EDIT_KINDS = ["body", "arrow", "private", "public", "constant"] as const;
/** The save arrives 200 ms after the speculative compile starts. */
const MID_COMPILE_DELAY_MS = WIDE_REBUILD_DEBOUNCE_MS + 200;

/** The save arrives 200 ms after the verifier starts. */
const MID_VERIFICATION_DELAY_MS = IDLE_DELAY_MS + 200;
const SAMPLE_INTERVAL_MS = 100;
const IDLE_DURATION_MS = 3000;

/** One debug session, on either adapter, with debugging on and no breakpoints. */
class AdapterBenchSession {
  private readonly context: BenchContext;
  readonly client: DapClient;

  private constructor(context: BenchContext, client: DapClient) {
    this.context = context;
    this.client = client;
  }

  /**
   * Edits the program and launches it. `durationMs` is from the adapter's spawn to the program's first
   * output.
   */
  static async launch(
    context: BenchContext,
    command: string[],
    env = {},
  ): Promise<TimingSample & { session: AdapterBenchSession }> {
    const { workload } = context;
    const version = workload.createVersion("body");
    workload.writeVersion(version);
    const startTimeMs = performance.now();
    const [executable = "", ...args] = command;
    const client = DapClient.spawnAdapter(executable, args, { env: { ...process.env, ...env } });
    await client.startSession({ program: workload.entryPoint, cwd: workload.root, watch: false });
    await client.output.waitForLine(version.outputPattern);
    return { durationMs: performance.now() - startTimeMs, session: new AdapterBenchSession(context, client) };
  }

  applyVersion(version: ProbeVersion, request = "hotReload"): Promise<TimingSample> {
    this.context.workload.writeVersion(version);
    return this.measureRequest(request, version.outputPattern);
  }

  private async measureRequest(request: string, outputPattern: RegExp): Promise<TimingSample> {
    const startTimeMs = performance.now();
    const response = this.client.sendRequest<Partial<Report> | undefined>(request, {});
    await this.client.output.waitForLine(outputPattern);
    const durationMs = performance.now() - startTimeMs;
    return { durationMs, phases: (await response)?.timings };
  }

  compileUnsavedText({ text }: ProbeVersion): Promise<unknown> {
    return this.client.sendRequest("compileAhead", { path: this.context.workload.probeFile, text });
  }

  async measureEdits(tool: string): Promise<void> {
    const { results, workload } = this.context;
    await this.applyVersion(workload.createVersion("body"));
    for (const kind of MEASURED_EDIT_KINDS) {
      await results.collectSamples(tool, `${kind} edit`, EDIT_INTERVAL_MS, () =>
        this.applyVersion(workload.createVersion(kind)),
      );
    }
    this.context.notes.push(`- ${tool}: ${formatMemory(this.listProcesses())} resident after the edits`);
  }

  /** Saves a new declaration, and samples memory until the verifier has finished. Then measures idle CPU time. */
  async measureIdleState(): Promise<void> {
    const { workload, notes } = this.context;
    // The program polls, so the oldest VM is excluded.
    const getCpuTimeMs = (): number => {
      const processes = this.listProcesses();
      const programVm = processes.find(({ command }) => command.includes("dartvm"));
      return processes.reduce((sum, each) => sum + (each === programVm ? 0 : readCpuTimeMs(each.pid)), 0);
    };
    const getTotal = (processes: ProcessInfo[]): number =>
      processes.reduce((sum, each) => sum + each.rssKilobytes, 0);
    await this.applyVersion(workload.createVersion("public"));
    const startTimeMs = performance.now();
    const getCompilerCpuTimeMs = (): number =>
      this.listProcesses().reduce(
        (sum, { pid, command }) => sum + (command.includes("frontend_server") ? readCpuTimeMs(pid) : 0),
        0,
      );
    let [peak, lastBusyTimeMs, cpuTimeMs] = [this.listProcesses(), startTimeMs, getCompilerCpuTimeMs()];
    while (performance.now() - lastBusyTimeMs < IDLE_DURATION_MS) {
      await delay(SAMPLE_INTERVAL_MS);
      const [processes, newCpuTimeMs] = [this.listProcesses(), getCompilerCpuTimeMs()];
      if (getTotal(processes) > getTotal(peak)) peak = processes;
      if (newCpuTimeMs > cpuTimeMs + CLOCK_TICK_MS) lastBusyTimeMs = performance.now();
      cpuTimeMs = newCpuTimeMs;
    }
    const idleCpuTimeMs = -getCpuTimeMs() + (await delay(IDLE_DURATION_MS).then(getCpuTimeMs));
    notes.push(
      `- adapter: background compiles ended ${Math.round(lastBusyTimeMs - startTimeMs)} ms after a public edit, with a peak of ${formatMemory(peak)}`,
      `- adapter: ${idleCpuTimeMs} ms of CPU time in ${IDLE_DURATION_MS} ms of idle time, without the program's VM`,
    );
  }

  private listProcesses(): ProcessInfo[] {
    return getProcessTree(this.client.process?.pid ?? 0);
  }

  /** Measures a save that has an unclosed bracket, and the save that fixes it. */
  async measureSyntaxError(tool: string): Promise<void> {
    const { results, workload } = this.context;
    const fixSamples: TimingSample[] = [];
    await this.applyVersion(workload.createVersion("body"));
    await results.collectSamples(tool, "unclosed bracket, to the response", EDIT_INTERVAL_MS, async () => {
      workload.writeVersion(workload.createVersion("unclosed"));
      const errorSample = await measureDuration(() => this.client.sendRequest("hotReload", {}));
      await delay(START_INTERVAL_MS);
      fixSamples.push(await this.applyVersion(workload.createVersion("body")));
      return errorSample;
    });
    results.recordSamples(tool, "body edit that fixes it", fixSamples);
  }
}

function formatMemory(processes: ProcessInfo[]): string {
  const megabytes = processes.map(({ rssKilobytes }) => Math.round(rssKilobytes / 1024));
  return `${megabytes.reduce((sum, size) => sum + size, 0)} MB (${megabytes.join(" + ")}, adapter first)`;
}

export async function benchmarkHotdartAdapter(context: BenchContext): Promise<void> {
  const { results, workload } = context;
  const command = [process.execPath, context.cliPath, "dap"];
  let env = createEmptyCacheEnv();
  const measureLaunch = async (): Promise<TimingSample> => {
    const { session, durationMs } = await AdapterBenchSession.launch(context, command, env);
    await session.client.close();
    return { durationMs };
  };
  await results.collectSamples("adapter", "first launch", 0, () => {
    env = createEmptyCacheEnv();
    return measureLaunch();
  });
  await results.collectSamples("adapter", "launch after an edit", 0, measureLaunch);

  let { session } = await AdapterBenchSession.launch(context, command, env);
  const measureSpeculativeEdit = (
    scenario: string,
    kind: ProbeEditKind,
    simulateTyping: (version: ProbeVersion) => Promise<ProbeVersion>,
  ): Promise<void> =>
    results.collectSamples("adapter", `${kind} edit, ${scenario}`, EDIT_INTERVAL_MS, async () =>
      session.applyVersion(await simulateTyping(workload.createVersion(kind))),
    );
  const completeSpeculativeCompile = async (version: ProbeVersion): Promise<ProbeVersion> => {
    await session.compileUnsavedText(version);
    return delay(EDIT_INTERVAL_MS, version);
  };
  // Reloads slow down as a VM accumulates garbage, so each body edit metric starts in a new VM, as the
  // baseline does.
  await session.applyVersion(workload.createVersion("body"));
  await measureSpeculativeEdit("compiled ahead", "body", completeSpeculativeCompile);
  await session.client.close();
  ({ session } = await AdapterBenchSession.launch(context, command, env));
  await session.measureEdits("adapter");
  await measureSpeculativeEdit("compiled ahead", "constant", completeSpeculativeCompile);
  await measureSpeculativeEdit("during a compile", "constant", (version) => {
    void session.compileUnsavedText(version);
    return delay(MID_COMPILE_DELAY_MS, version);
  });
  await measureSpeculativeEdit("during a stale compile", "constant", (version) => {
    void session.compileUnsavedText(version);
    return delay(MID_COMPILE_DELAY_MS, workload.createVersion("constant"));
  });
  await results.collectSamples(
    "adapter",
    "public edit, during a verification",
    MID_VERIFICATION_DELAY_MS,
    () => session.applyVersion(workload.createVersion("public")),
  );
  await results.collectSamples(
    "adapter",
    "restart at once after a public edit",
    EDIT_INTERVAL_MS,
    async () => {
      await session.applyVersion(workload.createVersion("public"));
      return session.applyVersion(workload.createVersion("body"), "hotRestart");
    },
  );
  await session.measureIdleState();
  await results.collectSamples("adapter", "restart", START_INTERVAL_MS, () =>
    session.applyVersion(workload.createVersion("body"), "hotRestart"),
  );
  await session.client.close();
  ({ session } = await AdapterBenchSession.launch(context, command, env));
  await session.measureSyntaxError("adapter");
  await session.client.close();
}

export async function benchmarkSdkAdapter(context: BenchContext): Promise<void> {
  const launchSession = (): ReturnType<typeof AdapterBenchSession.launch> =>
    AdapterBenchSession.launch(context, [context.sdk.dart, "debug_adapter"]);
  let { session } = await launchSession();
  const launchSamples: TimingSample[] = [];
  try {
    await session.measureEdits("SDK");
    await context.results.collectSamples("SDK", "stop and launch", 0, () =>
      measureDuration(async () => {
        await session.client.close();
        const launched = await launchSession();
        launchSamples.push({ durationMs: launched.durationMs });
        session = launched.session;
      }),
    );
    context.results.recordSamples("SDK", "launch", launchSamples);
    await session.measureSyntaxError("SDK");
  } finally {
    // The SDK's adapter leaves its VM running unless the session is closed.
    await session.client.close();
  }
}
