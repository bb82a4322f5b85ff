// Benchmarks the debugger against the SDK's adapter: `node bench/debugger.ts [roundCount]`.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildBundles } from "../scripts/build.ts";
import { ensureDartSdk } from "../scripts/tools/index.ts";
import { loadSdk } from "../src/sdk/sdk.ts";
import { runTool } from "../src/system/processes.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { waitForSettlement } from "../src/system/promises.ts";
import { DapClient } from "../test/support/dap.ts";
import { getPercentile } from "./results.ts";

const SAMPLE_COUNT = 10;
const RELOAD_TIMEOUT_MS = 20_000;

const MAIN_SOURCE = `import 'dart:async';
import 'dart:isolate';
import 'dart:typed_data';
import 'package:app/value.dart';

class Point {
  final int x, y;
  Point(this.x, this.y);
}

int useSmallLocals(int n) {
  final name = 'n$n', list = [1, 2, 3], map = {'a': 1}, point = Point(1, 2);
  var sum = n; // small
  sum += list.length;
  return sum + name.length + map.length + point.x;
}

int useLargeLocals() {
  final bytes = Uint8List(5000000), entries = {for (var i = 0; i < 100000; i++) i: 'v$i'};
  return bytes.length + entries.length; // large
}

Future<void> measureDuration(String name, int count, Future<void> Function() action) async {
  final watch = Stopwatch()..start();
  for (var i = 0; i < count; i++) await action();
  print('$name \${watch.elapsedMicroseconds / 1000}');
}

void runIdleWorker(SendPort started) {
  ReceivePort().listen(print);
  started.send(null);
}

void main() async {
  await measureDuration('microtasks', 100000, () => Future.microtask(() {}));
  for (var i = 0; i < ${SAMPLE_COUNT}; i++) useSmallLocals(i);
  useLargeLocals();
  await measureDuration('isolates', 1000, () => Isolate.run(() {}));
  var last = '';
  Timer.periodic(Duration(milliseconds: 1), (_) {
    if (last != value()) print(last = value());
    if (last == 'value alone ${SAMPLE_COUNT}') startWorkers;
  });
}

final startWorkers = () async {
  final started = ReceivePort();
  for (var i = 0; i < 100; i++) await Isolate.spawn(runIdleWorker, started.sendPort);
  await started.take(100).drain();
  print('workers');
}();
`;

type SampleRecorder = (metric: string, durationMs: number) => void;

/** Runs `MAIN_SOURCE` in one debug session, and passes each measurement to `recordSample`. */
async function measureDebugSession(
  dap: DapClient,
  root: string,
  args: object,
  recordSample: SampleRecorder,
): Promise<void> {
  const measureAction = async <T>(metric: string, action: () => Promise<T>): Promise<T> => {
    const startTimeMs = performance.now();
    const result = await action();
    recordSample(metric, performance.now() - startTimeMs);
    return result;
  };
  const readPrintedDurationMs = async (name: string): Promise<number> =>
    Number((await dap.output.waitForLine(new RegExp(`^${name} `))).split(" ")[1]);
  const program = join(root, "bin", "main.dart");
  const breakpointLines = ["// small", "// large"].map(
    (marker) => MAIN_SOURCE.split("\n").findIndex((line) => line.includes(marker)) + 1,
  );
  const writeValueLibrary = (text: string): void =>
    writeSourceFile(join(root, "lib", "value.dart"), `String value() {\n  return 'value ${text}';\n}\n`);
  const waitForStop = (): Promise<{ threadId: number; reason: string }> =>
    dap.waitForEvent("stopped", ({ reason }) => reason !== "entry" && reason !== "exit");
  const measureReloads = async (metric: string, tag: string): Promise<void> => {
    for (let iteration = 1; iteration <= SAMPLE_COUNT; iteration++) {
      writeValueLibrary(`${tag} ${iteration}`);
      const outputPattern = new RegExp(`^value ${tag} ${iteration}$`);
      const startTimeMs = performance.now();
      const reloaded = Promise.all([dap.sendRequest("hotReload", {}), dap.output.waitForLine(outputPattern)]);
      if (!(await waitForSettlement(reloaded, RELOAD_TIMEOUT_MS))) {
        recordSample(metric, Infinity);
        return;
      }
      await reloaded;
      recordSample(metric, performance.now() - startTimeMs);
    }
  };

  writeValueLibrary("first");
  await dap.startSession({ program, cwd: root, watch: false, ...args }, async () => {
    await dap.sendRequest("setExceptionBreakpoints", { filters: ["Unhandled"] });
    await dap.setBreakpoints(program, ...breakpointLines);
  });
  recordSample("100,000 microtasks", await readPrintedDurationMs("microtasks"));
  let { threadId } = await waitForStop();
  const getTopFrame = async (): Promise<{ id: number; line: number }> =>
    (await dap.getStackFrames(threadId))[0] ?? { id: 0, line: 0 };
  for (let iteration = 0; iteration < SAMPLE_COUNT; iteration++) {
    const { id } = await measureAction(
      iteration === 0 ? "First stop to variables" : "Stop to variables",
      async () => {
        const frame = await getTopFrame();
        await dap.getScope(frame.id);
        return frame;
      },
    );
    await measureAction(iteration === 0 ? "First evaluation" : "Later evaluation", () =>
      dap.evaluateExpression(`n + ${iteration}`, id, "watch"),
    );
    await measureAction("Step over a line, to its stack", async () => {
      do await Promise.all([dap.sendRequest("next", { threadId }), waitForStop()]);
      while ((await getTopFrame()).line === breakpointLines[0]);
    });
    [{ threadId }] = await Promise.all([waitForStop(), dap.sendRequest("continue", { threadId })]);
  }
  const { id } = await getTopFrame();
  const { variables } = await measureAction("Locals with both large values", () => dap.getScope(id));
  for (const [name, label] of Object.entries({ bytes: "5 MB of bytes", entries: "100,000-entry map" })) {
    const reference = variables.find((variable) => variable.name === name)?.variablesReference ?? 0;
    await measureAction(`${label}, a page of 100`, () =>
      dap.getVariables(reference, { filter: "indexed", start: 50_000, count: 100 }),
    );
    // Only for hotdart: the SDK's adapter would create a variable for every element.
    if (dap.process?.spawnargs.includes("dap"))
      await measureAction(`${label}, without paging`, () => dap.getVariables(reference));
  }
  await dap.setBreakpoints(program);
  await dap.sendRequest("continue", { threadId });
  recordSample("1,000 Isolate.run", await readPrintedDurationMs("isolates"));
  await measureReloads("Reload, no workers", "alone");
  await dap.output.waitForLine(/^workers/);
  await measureReloads("Reload, 100 workers", "together");
}

function writeSourceFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

async function main(roundCount: number): Promise<void> {
  process.env.DASH__SUPPRESS_ANALYTICS = "true";
  process.env.HOTDART_CACHE = createTempDirectory("cache");
  const sdk = await loadSdk((process.env.DART_SDK = await ensureDartSdk()));
  const bundleDirectory = createTempDirectory("dist");
  await buildBundles(bundleDirectory);
  const root = createTempDirectory("debugger");
  writeSourceFile(join(root, "pubspec.yaml"), "name: app\nenvironment:\n  sdk: ^3.11.0\n");
  writeSourceFile(join(root, "bin", "main.dart"), MAIN_SOURCE);
  await runTool({ executable: sdk.dart, args: ["pub", "get", "--offline"], cwd: root });

  const hotdartCommand = [process.execPath, join(bundleDirectory, "cli.js"), "dap"];
  const columns = [
    { title: "hotdart", command: hotdartCommand, args: {} },
    { title: "dart debug_adapter", command: [sdk.dart, "debug_adapter"], args: {} },
    { title: "hotdart, traceMicrotasks", command: hotdartCommand, args: { traceMicrotasks: true } },
  ];
  const rows = new Map<string, number[][]>();
  for (let roundIndex = 0; roundIndex < roundCount; roundIndex++) {
    for (const [columnIndex, { title, command, args }] of columns.entries()) {
      const [executable = "", ...adapterArgs] = command;
      const dap = DapClient.spawnAdapter(executable, adapterArgs);
      await measureDebugSession(dap, root, args, (metric, durationMs) => {
        const row = rows.get(metric) ?? columns.map(() => []);
        rows.set(metric, row);
        row[columnIndex]?.push(durationMs);
        if (row[columnIndex]?.length === 1) console.error(`${title}: ${metric}: ${durationMs.toFixed(1)}`);
      }).finally(() => dap.close());
    }
  }
  console.log(`Dart ${sdk.version}; medians in ms over ${roundCount} sessions each.\n`);
  console.log(
    `| | ${columns.map(({ title }) => title).join(" | ")} |\n|---|${"--:|".repeat(columns.length)}`,
  );
  for (const [metric, row] of rows) {
    const cells = row.map((samples) =>
      samples.length > 0
        ? getPercentile(samples, 0.5).toFixed(1).replace("Infinity", `over ${RELOAD_TIMEOUT_MS}`)
        : "not run",
    );
    console.log(`| ${metric} | ${cells.join(" | ")} |`);
  }
}

await main(Number(process.argv[2] ?? 3));
// A wait that timed out is still pending, and would keep the process alive.
process.exit();
