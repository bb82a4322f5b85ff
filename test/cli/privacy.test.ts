import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { registerDefines } from "../../src/system/defines.ts";
import { createPrivateRedirect } from "../../src/system/private-redirect.ts";
import { redactSecrets } from "../../src/system/redaction.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { DapClient } from "../support/dap.ts";
import { getProcessTree } from "../support/processes.ts";
import { createQueryProject, Project } from "../support/project.ts";
import { connectClient, createDartRunCommand, startExternalVm } from "../targets/support.ts";
import { parseServiceUri } from "../../src/vm/address.ts";
import { CLI_PATH, spawnHotdart } from "./support/command.ts";

const listArguments = (pid: number) =>
  getProcessTree(pid)
    .map(({ command }) => command)
    .join("\n");

/** Returns the paths in `directory` that other users can read. */
function listSharedPaths(directory: string) {
  return readdirSync(directory).filter((name) => statSync(join(directory, name)).mode & 0o077);
}

test(
  "starting DevTools puts no auth code in a process's arguments or in a shared file",
  { tags: "posix" },
  async () => {
    const project = createQueryProject();
    const tempDirectory = createTempDirectory("tmp");
    const { child, stderr } = spawnHotdart(["run", "--keys", "bin/main.dart"], {
      cwd: project.root,
      env: { TMPDIR: tempDirectory },
    });
    await stderr.waitForLine(/^Started/);
    child.stdin.write("v");
    const url = /http\S+/.exec(await stderr.waitForLine(/^DevTools is at/))![0];
    expect(await (await fetch(url)).text()).toContain("DevTools");
    const serviceUri = parseServiceUri(url);
    expect((await connectClient(serviceUri)).mainIsolate).toBeDefined();
    // DDS forwards an HTTP request to the VM.
    expect(await (await fetch(`${serviceUri}getVersion`)).json()).toMatchObject({
      result: { type: "Version" },
    });

    const commands = listArguments(child.pid!);
    expect(commands).not.toMatch(/\/[\w-]{11}(=|%3D)/);
    expect(listSharedPaths(tempDirectory)).toEqual([]);
    const proxyUri = /--vm-service-uri=(\S+)/.exec(commands)![1]!;
    const { port } = new URL(proxyUri);
    for (const headers of [
      {},
      { connection: "upgrade", upgrade: "websocket" },
      { "proxy-authorization": "Basic eDp5" },
    ]) {
      const request = get({ host: "127.0.0.1", port, path: `${proxyUri}getVM`, headers });
      const [response] = (await once(request, "response")) as [IncomingMessage];
      expect(response.resume().statusCode).toBe(403);
    }
  },
);

test("attach removes the address from its arguments", { tags: "posix" }, async () => {
  const project = createQueryProject();
  const { uri } = await startExternalVm(createDartRunCommand(project, "--no-dds"));
  const { child, stderr } = spawnHotdart(["attach", uri], { cwd: project.root });
  await stderr.waitForLine(/^Attached/);
  expect(listArguments(child.pid!)).not.toContain(new URL(uri).pathname);
});

test(
  "the link for a browser's launcher redirects once, and only for the current user",
  { tags: "posix" },
  async () => {
    const link = await createPrivateRedirect("http://127.0.0.1:1/secret", true);
    const fetchLocation = async (url: string) =>
      (await fetch(url, { redirect: "manual" })).headers.get("location");
    expect(await fetchLocation(`${link}0`)).toBeNull();
    const otherUid = process.getuid!() + 1;
    const getuid = vi.spyOn(process, "getuid").mockReturnValue(otherUid);
    expect(await fetchLocation(link).finally(() => getuid.mockRestore())).toBeNull();
    expect(await fetchLocation(link)).toBe("http://127.0.0.1:1/secret");
    await expect(fetchLocation(link)).rejects.toThrow("fetch failed");
  },
);

test("the adapter's log has no define's value, although the program prints it and the debugger reads it", async () => {
  const token = `kiwi/"mango" é${"papaya".repeat(40)}`;
  const project = new Project({
    "bin/main.dart": `import 'dart:io';
const token = String.fromEnvironment('TOKEN');
void main() {
  stderr.writeln(token);
  print(const String.fromEnvironment('OTHER'));
  stdin.listen(print);
}`,
  });
  const logPath = project.getPath("log.txt");
  const dap = DapClient.spawnAdapter(process.execPath, [CLI_PATH, "dap", "--log", logPath]);
  onTestFinished(() => dap.close());
  await dap.startSession({
    program: project.getPath("bin/main.dart"),
    toolArgs: [`-DTOKEN=${token}`, "--define", "OTHER=lychee"],
  });
  await dap.output.waitForLine(/^lychee/);
  expect((await dap.evaluateExpression("token", undefined, "watch")).result).toContain("kiwi");
  await expect(dap.evaluateExpression("throw token", undefined, "watch")).rejects.toThrow("kiwi");
  await dap.close();
  const log = readFileSync(logPath, "utf8");
  expect(log).toContain("-DTOKEN=<redacted>");
  const decoded = log.replace(/[a-z\d+/\\]{8,}/gi, (text) => Buffer.from(text, "base64").toString());
  for (const text of [log, decoded]) expect(text).not.toMatch(/kiwi|mango|papaya|lychee/);
});

test("each form of define is redacted in each encoding", () => {
  const project = new Project({ "a.json": '{"A": "apri\\ncot", "N": 8675309}', "b.env": 'B="ba nana"\n' });
  const args = [
    "--dart-define-from-file=a.json",
    "--dart-define-from-file",
    "b.env",
    "--dart-define=C=cher/ry",
    "--dart-define",
    "D=d=ate",
    "-D",
    "E=42",
    "--define=F=figs,G=guava",
  ];
  registerDefines(args, project.root);
  for (const value of [
    "apri\ncot",
    "8675309",
    "ba nana",
    "cher/ry",
    "d=ate",
    "42",
    "figs",
    "guava",
    btoa("C=cher/ry"),
  ]) {
    const json = JSON.stringify(value);
    for (const text of [
      value,
      json,
      json.replace("/", "\\/"),
      JSON.stringify(json),
      encodeURIComponent(value),
    ])
      expect(redactSecrets(text)).toMatch(/^[\\"]*<redacted>[\\"]*$/);
  }
  expect(redactSecrets("port 8421 -DUNREGISTERED=value")).toBe("port 8421 -DUNREGISTERED=<redacted>");
});
