import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { KernelCache } from "../../src/compiler/kernel-cache.ts";
import type { VerifiedKernel } from "../../src/compiler/versions.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { buildCli, JsonCliClient } from "../support/json-cli-client.ts";
import { captureLog } from "../support/log.ts";
import { getProcessTree } from "../support/processes.ts";
import { launchProgram } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";

const cliPath = await buildCli();

async function startCommand(
  env: Record<string, string>,
  project = createQueryProject(),
  prefix: string[] = [],
) {
  const client = new JsonCliClient(cliPath, ["--no-watch", project.getPath("bin/main.dart")], env, prefix);
  onTestFinished(() => client.child.kill("SIGKILL"));
  await client.events.waitForNext(({ event }) => event === "started");
  const sendQuery = async () => {
    await client.sendRequest("input", "\n");
    return client.output.waitForLine(/^= /);
  };
  return { project, client, sendQuery };
}

test.each(["reload", "restart"] as const)(
  "a %s works after the temp directory is deleted",
  { tags: "posix" },
  async (request) => {
    const TMPDIR = createTempDirectory("tmp");
    const { project, client, sendQuery } = await startCommand({ TMPDIR });
    for (const [from, to] of [
      ["'one'", "'two'"],
      ["String value() {\n  return 'two';\n}", "String value() => 'three';"],
    ]) {
      for (const name of readdirSync(TMPDIR)) rmSync(join(TMPDIR, name), { recursive: true, maxRetries: 5 });
      project.editFile("lib/value.dart", from, to);
      expect(await client.sendRequest(request)).toMatchObject({ problems: [] });
      expect(await sendQuery()).toContain(/'(\w+)'/.exec(to)![1]);
    }
    for (const next of ["restart", "reload"] as const)
      expect(await client.sendRequest(next)).toMatchObject({ problems: [] });
  },
);

test.each(["reload", "restart"] as const)(
  "a full disk costs one %s, and keeps the program's state",
  { tags: "linux" },
  async (request) => {
    const TMPDIR = createTempDirectory("tmp");
    const mountTmpfs = [
      "unshare",
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      'mount -t tmpfs -o size=2m tmpfs "$TMPDIR" && exec "$@"',
      "sh",
    ];
    const { project, client, sendQuery } = await startCommand({ TMPDIR }, undefined, mountTmpfs);
    expect(await sendQuery()).toBe("= 1 one");
    const filler = join(`/proc/${client.child.pid}/root`, TMPDIR, "filler");
    expect(
      spawnSync("dd", ["if=/dev/zero", `of=${filler}`, "bs=4k", "count=1024"], { encoding: "utf8" }).stderr,
    ).toContain("No space left");
    // More than the blocks that the retry frees.
    project.editFile("lib/value.dart", "'one';", `'two'; // ${"x".repeat(200_000)}`);
    expect(await client.sendRequest(request)).toMatchObject({
      outcome: "failed",
      problems: [{ message: expect.stringMatching(/no space left/i) }],
    });
    expect(await sendQuery()).toBe("= 2 one");

    rmSync(filler);
    expect(await client.sendRequest("reload")).toMatchObject({ outcome: "applied" });
    expect(await sendQuery()).toBe("= 3 two");
    expect(await client.sendRequest("restart")).toMatchObject({ outcome: "restarted" });
    expect(await sendQuery()).toBe("= 1 two");
  },
);

test.each(["while it boots", "after its boot"])(
  "a restart replaces a standby VM that is suspended %s",
  { tags: "posix" },
  async (when) => {
    const project = createQueryProject();
    const { program, sendQuery } = await launchProgram(project);
    const log = captureLog();
    if (when.includes("after")) await log.waitForLine(/PauseStart/);
    const findStandby = () =>
      getProcessTree(process.pid).find(
        ({ pid, command }) => command.includes("dartvm") && pid !== program.process?.pid,
      );
    process.kill((await vi.waitUntil(findStandby, { timeout: 60_000 })).pid, "SIGSTOP");
    project.editFile("lib/value.dart", "one", "two");
    expect(await program.restart()).toMatchObject({ outcome: "restarted" });
    expect(await sendQuery()).toBe("1 two");
  },
);

test("a dangling symlink in the cache does not stop eviction", async () => {
  const directory = createTempDirectory("kernels");
  const path = join(createTempDirectory("kernel"), "kernel.dill");
  writeFileSync(path, Buffer.alloc(1000, 1));
  symlinkSync(join(directory, "missing"), join(directory, "link"));
  for (const key of ["first", "second", "third"])
    await new KernelCache(key, directory, 1500).storeKernel({ path } as VerifiedKernel);
  expect(readdirSync(directory).filter((name) => name !== "link")).toHaveLength(1);
});

test(
  "a cached kernel that the compiler rejects leaves nothing in the shared temp directory",
  { tags: "posix" },
  async () => {
    const env = { TMPDIR: createTempDirectory("tmp"), HOTDART_CACHE: createTempDirectory("cache") };
    const first = await startCommand(env);
    first.client.child.stdin!.end('{"request":"quit"}\n');
    await first.client.child.exited;
    const directory = join(env.HOTDART_CACHE, "kernels");
    const entry = join(directory, readdirSync(directory)[0]);
    const bytes = readFileSync(entry);
    // The name of the first library.
    bytes.fill(0xff, 20, 24);
    bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
    writeFileSync(entry, bytes);

    const second = await startCommand(env, first.project);
    expect(await second.sendQuery()).toBe("= 1 one");
    expect(readdirSync(env.TMPDIR).filter((name) => !/^hotdart-/.test(name))).toEqual([]);
  },
);
