import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../../scripts/support/project.ts";
import { provisionTool, getToolsDirectory } from "../../scripts/tools/cache.ts";
import { useIsolatedEnvironment } from "./isolated-environment.ts";

useIsolatedEnvironment();

const createInstaller = (text: string) => (directory: string) =>
  writeFile(path.join(directory, "tool"), text);
const readInstalledTool = (directory: string) => readFile(path.join(directory, "tool"), "utf8");
const listAttempts = async () =>
  (await readdir(path.join(getToolsDirectory(), "x"))).filter((name) => name !== "ready");

test("a tool is installed once", async () => {
  await provisionTool("x", createInstaller("first"));
  expect(await readInstalledTool(await provisionTool("x", createInstaller("second")))).toBe("first");
});

test("concurrent installs both return the directory of the first to finish", async () => {
  let fastDirectory = "";
  const slowDirectory = await provisionTool("x", async (directory) => {
    fastDirectory = await provisionTool("x", createInstaller("fast"));
    await createInstaller("slow")(directory);
  });
  expect(slowDirectory).toBe(fastDirectory);
  expect(await readInstalledTool(slowDirectory)).toBe("fast");
  expect(await listAttempts()).toHaveLength(1);
});

test("a failed install rejects and removes its directory", async () => {
  await expect(provisionTool("x", () => Promise.reject(new Error("disk full")))).rejects.toThrow("disk full");
  expect(await listAttempts()).toEqual([]);
});

test("an install that was killed is replaced", async () => {
  const script = `require("./scripts/tools/cache.ts").provisionTool("x", () => process.kill(process.pid, "SIGKILL"))`;
  await once(spawn(process.execPath, ["--eval", script], { cwd: projectRoot }), "exit");
  expect(await listAttempts()).toHaveLength(1);

  const directory = await provisionTool("x", createInstaller("complete"));
  expect(await readInstalledTool(directory)).toBe("complete");
  expect(await listAttempts()).toEqual([path.basename(directory)]);
});
