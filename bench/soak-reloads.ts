import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ensureDartSdk } from "../scripts/tools/index.ts";
import { killProcess } from "../src/system/processes.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { buildCli, JsonCliClient } from "../test/support/json-cli-client.ts";
import { getProcessTree } from "../test/support/processes.ts";
import { Project } from "../test/support/project.ts";

const RELOAD_COUNT = 1000;
const RESTART_COUNT = 100;
const CLIENT_COUNT = 4;
const REQUEST_TIMEOUT_MS = 10_000;
const SOAK_TIMEOUT_MS = 20 * 60_000;

const SERVER_SOURCE = `import 'dart:io';
import 'package:app/value.dart';

void respond(HttpRequest request) => (request.response..write(value())).close();

void main() async {
  final server = await HttpServer.bind(InternetAddress.loopbackIPv4, 0);
  server.listen(respond);
  print('port \${server.port}');
}
`;

/** Successive values of `revision` cycle through body, private and public edits. */
function renderValueLibrary(revision: number): string {
  const helper = ["", `_helper${revision}`, `helper${revision}`][revision % 3];
  return helper
    ? `String value() => ${helper}();\nString ${helper}() => '${revision}';\n`
    : `String value() { return '${revision}'; }\n`;
}

async function fetchText(port: string): Promise<string> {
  const response = await fetch(`http://127.0.0.1:${port}/`, {
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  return response.text();
}

/** Returns the table cells for the process tree of `pid`. Linux only: it counts file descriptors in /proc. */
function formatResourceUsage(pid: number, tempDirectory: string): string {
  const processes = getProcessTree(pid);
  const formatMegabytes = (pattern: RegExp): string => {
    const matching = processes.filter(({ command }) => pattern.test(command));
    return (matching.reduce((sum, { rssKilobytes }) => sum + rssKilobytes, 0) / 1024).toFixed(0);
  };
  const descriptorCount = processes.reduce(
    (sum, child) => sum + readdirSync(`/proc/${child.pid}/fd`).length,
    0,
  );
  const files = readdirSync(tempDirectory, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const totalBytes = files.reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).size, 0);
  const memory = [/cli\.js/, /frontend_server/, /dartvm/].map(formatMegabytes);
  return [processes.length, ...memory, descriptorCount, files.length, (totalBytes / 1024).toFixed(0)].join(
    " | ",
  );
}

/** Reloads and restarts a server under load. Returns whether every request got the correct response. */
export async function soakReloads(): Promise<boolean> {
  const timer = setTimeout(() => {
    console.error(`The reload soak test timed out after ${SOAK_TIMEOUT_MS} ms.`);
    process.exit(1);
  }, SOAK_TIMEOUT_MS);
  const TMPDIR = createTempDirectory("soak");
  const project = new Project({ "bin/main.dart": SERVER_SOURCE, "lib/value.dart": renderValueLibrary(0) });
  const cli = new JsonCliClient(await buildCli(), [project.getPath("bin/main.dart")], {
    TMPDIR,
    DART_SDK: await ensureDartSdk(),
  });
  const waitForPort = async (): Promise<string> =>
    (await cli.output.waitForLine(/^port /)).slice("port ".length);
  const counts = { reloads: 0, restarts: 0, served: 0, dropped: 0, incorrect: 0 };
  let port = await waitForPort();

  const reloadUnderLoad = async (reloadCount: number): Promise<void> => {
    const loadController = new AbortController();
    const sendRequests = async (): Promise<void> => {
      while (!loadController.signal.aborted) {
        await fetchText(port).then(
          () => counts.served++,
          () => counts.dropped++,
        );
      }
    };
    const clients = Array.from({ length: CLIENT_COUNT }, sendRequests);
    for (let remainingCount = reloadCount; remainingCount > 0; remainingCount--) {
      project.writeFile("lib/value.dart", renderValueLibrary(++counts.reloads));
      await cli.events.waitForNext(({ event }) => event === "report");
      if ((await fetchText(port)) !== String(counts.reloads)) counts.incorrect++;
    }
    loadController.abort();
    await Promise.all(clients);
  };
  const printRow = async (): Promise<void> => {
    // Wait for the standby VM to start, so that every row counts the same processes.
    await delay(1000);
    console.log(
      `| ${counts.reloads} | ${counts.restarts} | ${formatResourceUsage(cli.child.pid ?? 0, TMPDIR)} |`,
    );
  };

  console.log(
    "| Reloads | Restarts | Processes | Node MB | Compiler MB | VMs MB | Handles | Files | Disk KB |",
  );
  console.log(`|${"--:|".repeat(9)}`);
  for (const fraction of [0.1, 0.4, 0.5]) {
    await reloadUnderLoad(RELOAD_COUNT * fraction);
    await printRow();
  }
  while (counts.restarts < RESTART_COUNT) {
    if ((await cli.sendRequest("restart"))?.outcome !== "restarted") counts.incorrect++;
    port = await waitForPort();
    await reloadUnderLoad(1);
    if (++counts.restarts % 50 === 0) await printRow();
  }
  console.log(
    `\n${counts.served} requests served, ${counts.dropped} dropped, ${counts.incorrect} incorrect responses.`,
  );
  clearTimeout(timer);
  await killProcess(cli.child);
  return counts.dropped + counts.incorrect === 0;
}
