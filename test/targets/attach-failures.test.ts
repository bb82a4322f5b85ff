import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { expect, test, vi } from "vitest";
import WebSocket, { WebSocketServer } from "ws";
import { setLogSink } from "../../src/system/log.ts";
import { killProcess } from "../../src/system/processes.ts";
import { connectToVm } from "../../src/targets/connect-vm.ts";
import { LineQueue } from "../support/event-queue.ts";
import { sdk } from "../support/program.ts";
import { createQueryProject, createValueSource } from "../support/project.ts";
import {
  attachProgram,
  compileKernel,
  createAttachProgram,
  createDartRunCommand,
  forwardPort,
  listenOnLoopback,
  copyStandaloneVm,
  startExternalVm,
} from "./support.ts";

const project = createQueryProject();
const kernel = await compileKernel(project);
const startVm = () =>
  startExternalVm((flags) => ({ executable: copyStandaloneVm(), args: [...flags, "--no-dds", kernel] }));

async function getAttachError(vmServiceUri?: string) {
  const { outcome, problems } = await createAttachProgram(project, { vmServiceUri }).program.launch();
  expect(outcome).toBe("failed");
  return problems[0]!.message;
}

/** Starts a WebSocket proxy to `uri` that replaces `pattern` in the VM's messages. Returns its port. */
async function startRewritingProxy(uri: string, pattern: RegExp, replacement: string) {
  const server = createHttpServer();
  new WebSocketServer({ server }).on("connection", (client) => {
    const upstream = new WebSocket(`${uri.replace("http", "ws")}ws`);
    const opened = once(upstream, "open");
    client
      .on("message", (data) => void opened.then(() => upstream.send(String(data))))
      .on("close", () => upstream.close());
    upstream
      .on("message", (data) => client.send(String(data).replace(pattern, replacement)))
      .on("error", () => client.close());
  });
  return String((await listenOnLoopback(server)).port);
}

test("an invalid, incomplete or unreachable address has a specific error", async () => {
  const remote = await startVm();
  const { origin, pathname } = new URL(remote.uri);
  expect(await getAttachError()).toMatch(/No program to attach to/);
  expect(await getAttachError("main.dart")).toMatch(/not the address of a Dart VM service/);
  expect(await getAttachError(origin)).toMatch(/needs its auth code/);
  expect(await getAttachError(`${origin}/AAAAAAAAAAA=/`)).toMatch(/rejected the auth code/);

  const tunnel = await forwardPort(remote.uri);
  await killProcess(remote.child);
  const unreachableError = await getAttachError(remote.uri);
  expect(unreachableError).toMatch(/Nothing is listening at 127.0.0.1:\d+\. The program has ended/);
  expect(unreachableError).not.toContain(pathname);
  expect(await getAttachError(tunnel.uri)).toMatch(/If that port is forwarded, no VM is listening/);
});

test("a server that is not a VM service has a specific error", async () => {
  const httpServer = await listenOnLoopback(createHttpServer((_, response) => response.end("hello")));
  const silentServer = await listenOnLoopback(createServer());
  const [httpError, timeoutError] = await Promise.all(
    [httpServer, silentServer].map(({ port }) => getAttachError(String(port))),
  );
  expect(httpError).toMatch(/is not a Dart VM service: it responded with HTTP 200/);
  expect(timeoutError).toMatch(/does not respond as a Dart VM service/);
});

test("connecting does not time out while the VM compiles its program", { tags: "posix" }, async () => {
  const blockedProject = createQueryProject();
  const fifoPath = blockedProject.getPath("lib/value.dart");
  rmSync(fifoPath);
  execFileSync("mkfifo", [fifoPath]);
  const { uri } = await startExternalVm(createDartRunCommand(blockedProject, "--no-dds"));
  const messages = new LineQueue();
  setLogSink((line) => messages.add(line));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { signal } = new AbortController();
  const connecting = connectToVm({ vmServiceUri: uri }, { signal, reportProgress: () => {} });
  try {
    await messages.waitForLine(/"getVM"/);
    await vi.advanceTimersByTimeAsync(60_000);
  } finally {
    vi.useRealTimers();
    setLogSink(undefined);
  }
  const fifoWriter = await open(fifoPath, "w");
  rmSync(fifoPath);
  blockedProject.writeFile("lib/value.dart", createValueSource("one"));
  await fifoWriter.writeFile(createValueSource("one"));
  await fifoWriter.close();
  const { service } = await connecting;
  expect(service.isClosed).toBe(false);
  service.close();
});

test("a redirect to an unreachable DDS has a specific error", async () => {
  const closedServer = createServer();
  const { port } = await listenOnLoopback(closedServer);
  const location = `ws://127.0.0.1:${port}/ws`;
  const vm = await listenOnLoopback(
    createHttpServer((_, response) => response.writeHead(302, { location }).end()),
  );
  closedServer.close();
  expect(await getAttachError(String(vm.port))).toMatch(
    `clients to DDS at port ${port}, which cannot be reached`,
  );
});

// The SDK's AOT runtime has no VM service. That of a Flutter profile build reports `precompiled_mode` as
// true.
test("an AOT target is rejected", async () => {
  const { uri } = await startVm();
  const aotPort = await startRewritingProxy(uri, /("precompiled_mode"[^}]*)"false"/, '$1"true"');
  expect(await getAttachError(aotPort)).toMatch(/compiled ahead of time/);
});

test("attaching to a VM of another SDK version succeeds, but reloading fails", async () => {
  const otherProject = createQueryProject();
  const remote = await startExternalVm(createDartRunCommand(otherProject, "--no-dds"));
  const vmServiceUri = await startRewritingProxy(remote.uri, /"version":"[\d.]+/, '"version":"3.0.7');
  const { program, output } = await attachProgram(otherProject, { vmServiceUri });
  const mismatchPattern = new RegExp(`runs Dart 3\\.0\\.7, and the SDK in .* is ${sdk.version}`);
  await output.waitForLine(mismatchPattern);
  otherProject.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({
    outcome: "failed",
    problems: [{ message: expect.stringMatching(mismatchPattern) }],
  });
  expect(await remote.sendQuery()).toBe("1 one");
});
