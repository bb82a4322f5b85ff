import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildBundles } from "../../scripts/build.ts";
import type { JsonEvent } from "../../src/cli/json/events.ts";
import type { Report } from "../../src/reload/report.ts";
import { spawnProcess, type OwnedProcess } from "../../src/system/processes.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { EventQueue, LineQueue } from "./event-queue.ts";

export async function buildCli(): Promise<string> {
  const outputDirectory = createTempDirectory("dist");
  await buildBundles(outputDirectory, ["cli"]);
  return join(outputDirectory, "cli.js");
}

/** Spawns `hotdart run --json`, and controls it through its JSON protocol. */
export class JsonCliClient {
  readonly child: OwnedProcess;
  readonly events = new EventQueue<JsonEvent>();
  readonly output = new LineQueue();
  private lastId = 0;

  constructor(cli: string, args: string[], env: Record<string, string> = {}, launcher: string[] = []) {
    const [executable = "", ...rest] = [...launcher, process.execPath, cli, "run", "--json", ...args];
    this.child = spawnProcess({ executable, args: rest, env });
    if (!this.child.stdout) return;
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      const event = JSON.parse(line) as JsonEvent;
      this.events.add(event);
      if (event.event === "output") this.output.write(event.text);
    });
  }

  async sendRequest(request: "reload" | "restart" | "input", text?: string): Promise<Report | undefined> {
    const id = ++this.lastId;
    this.child.stdin?.write(`${JSON.stringify({ id, request, text })}\n`);
    const response = await this.events.waitForNext((event) => "id" in event && event.id === id);
    return "report" in response ? response.report : undefined;
  }
}
