import { readdirSync, statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { buildCli, JsonCliClient } from "../support/json-cli-client.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { createQueryProject, createValueSource } from "../support/project.ts";

const ROUND_COUNT = Number(process.env.HOTDART_KILL_ROUNDS ?? 12);
const cliPath = await buildCli();

/** `delayMs` selects the time of the kill. It does not wait for any condition. */
const rounds = await fc.sample(
  fc.record({
    request: fc.constantFrom("reload", "restart"),
    processName: fc.constantFrom("frontend_server", "dartvm"),
    delayMs: fc.nat(40),
  }),
  { seed: 11, numRuns: ROUND_COUNT },
);

function killIfAlive(pid: number) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // The process has already exited.
  }
}

test(
  "whenever the compiler or a VM is killed, each request gets a response and the latest code runs",
  async () => {
    const project = createQueryProject();
    const { ctimeMs } = statSync(project.getPath("bin/main.dart"));
    const client = new JsonCliClient(cliPath, ["--no-watch", project.getPath("bin/main.dart")]);
    onTestFinished(() => client.child.kill("SIGKILL"));
    await client.events.waitForNext(({ event }) => event === "started");
    for (const [index, { request, processName, delayMs }] of rounds.entries()) {
      const processes = getProcessTree(client.child.pid ?? 0).filter(({ command }) =>
        command.includes(processName),
      );
      project.writeFile("lib/value.dart", createValueSource(`v${index}`));
      const response = client.sendRequest(request);
      await delay(delayMs);
      for (const { pid } of processes) killIfAlive(pid);
      const report = await response;
      await findLeakedProcesses(processes);
      if (processName === "dartvm")
        expect(await client.sendRequest("restart")).toMatchObject({ outcome: "restarted" });
      else
        expect(report?.outcome, JSON.stringify(report)).toBe(request === "reload" ? "applied" : "restarted");
      await client.sendRequest("input", "\n");
      expect(await client.output.waitForLine(/^= /)).toMatch(new RegExp(` v${index}$`));
    }
    expect(statSync(project.getPath("bin/main.dart")).ctimeMs).toBe(ctimeMs);
    expect(readdirSync(project.root, { recursive: true })).toHaveLength(7);
  },
  ROUND_COUNT * 10_000,
);

test(
  "whenever the hotdart process is killed, no child process or temp file is leaked",
  { tags: "posix", timeout: ROUND_COUNT * 10_000 },
  async () => {
    const project = createQueryProject();
    for (const delayMs of await fc.sample(fc.integer({ min: 0, max: 700 }), {
      seed: 5,
      numRuns: ROUND_COUNT / 2,
    })) {
      const TMPDIR = createTempDirectory("tmp");
      const client = new JsonCliClient(cliPath, [project.getPath("bin/main.dart")], { TMPDIR });
      await delay(delayMs);
      // SIGSTOP prevents it from spawning a process between the listing and the kill.
      client.child.kill("SIGSTOP");
      const processes = getProcessTree(client.child.pid ?? 0);
      client.child.kill("SIGKILL");
      expect(processes.length).toBeGreaterThan(0);
      expect(await findLeakedProcesses(processes), `after ${delayMs} ms`).toEqual([]);
      expect(readdirSync(TMPDIR).filter((name) => name.startsWith("hotdart"))).toEqual([]);
    }
  },
);
