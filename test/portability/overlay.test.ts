import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { OverlayServer } from "../../src/compiler/overlay-server.ts";
import { captureLog } from "../support/log.ts";
import { getProcessTree } from "../support/processes.ts";
import { launchProgram } from "../support/program.ts";
import { createQueryProject, createValueSource, Project } from "../support/project.ts";
import { listenOnLoopback } from "../targets/support.ts";
import { createLayeredFiles, expectNarrowRebuild } from "./support.ts";

async function startServer() {
  const server = new OverlayServer((uriPath) => (uriPath === "/a b.dart" ? "unsaved é" : undefined));
  onTestFinished(() => server.close());
  const { origin, env } = await server.listening;
  return { origin, authorization: `Basic ${btoa(env.http_proxy!.split("@")[0]!)}` };
}

test("the overlay responds only to the credentials of its own compiler", async () => {
  const [{ origin, authorization }, other] = await Promise.all([startServer(), startServer()]);
  const fetchText = async (name: string, headers = {}) => {
    const request = get(origin, { path: `${origin}/${name}`, headers });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return [response.statusCode, (await response.setEncoding("utf8").toArray()).join("")];
  };
  expect(await fetchText("a%20b.dart")).toEqual([403, ""]);
  expect(await fetchText("a%20b.dart", { "proxy-authorization": other.authorization })).toEqual([403, ""]);
  expect(await fetchText("a%20b.dart", { "proxy-authorization": authorization })).toEqual([200, "unsaved é"]);
  expect(await fetchText("%ff", { "proxy-authorization": authorization })).toEqual([404, ""]);
});

test("the user's proxy variables reach the program and not the compiler, whose arguments have no secret", async () => {
  let connectionCount = 0;
  const { port } = await listenOnLoopback(createServer(() => connectionCount++));
  const proxy = `127.0.0.1:${port}`;
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries({
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: "127.0.0.1",
  }))
    vi.stubEnv(name, value).stubEnv(name.toUpperCase(), value);
  const project = new Project(createLayeredFiles("core.dart", "lib/core.dart"));
  const { program, sendQuery } = await launchProgram(project);
  const log = captureLog();
  project.writeFile(
    "lib/core.dart",
    "import 'dart:io';\nString core() => Platform.environment['http_proxy']!;",
  );
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expectNarrowRebuild(log.items.join("\n"));
  expect(await sendQuery()).toBe(`1 ${proxy}`);
  expect(connectionCount).toBe(0);
  const compiler = getProcessTree(process.pid).find(({ command }) => command.includes("--enable-http-uris"));
  expect(compiler!.command).not.toMatch(/hotdart:|[\da-f]{32}/);
});

test.each(["http", "https"])("an import of an %s: URI is an error, and makes no request", async (scheme) => {
  let connectionCount = 0;
  const { port } = await listenOnLoopback(createServer((socket) => socket.end(String(++connectionCount))));
  const project = createQueryProject();
  const { program, sendQuery } = await launchProgram(project);
  project.writeFile(
    "lib/value.dart",
    `import '${scheme}://127.0.0.1:${port}/a.dart';\n${createValueSource("two")}`,
  );
  expect(await program.reload()).toMatchObject({ outcome: "compileError" });
  expect(connectionCount).toBe(0);
  project.writeFile("lib/value.dart", createValueSource("three"));
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("1 three");
});
