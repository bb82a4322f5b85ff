import { once } from "node:events";
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { getExecutableName } from "../../scripts/tools/installed.ts";
import type { DebuggerHooks } from "../../src/reloaders/reloader.ts";
import type { ProgramArguments } from "../../src/targets/options.ts";
import type { ProgramSetup } from "../../src/reload/program.ts";
import { killProcess, runTool, spawnProcess, type ProcessCommand } from "../../src/system/processes.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { waitForServiceInfo } from "../../src/vm/service-info.ts";
import { Vm } from "../../src/vm/vm.ts";
import { LineQueue } from "../support/event-queue.ts";
import { createProgram, sdk } from "../support/program.ts";
import type { Project } from "../support/project.ts";

const getServiceFlags = (serviceInfoFile: string) => [
  "--enable-vm-service=0",
  `--write-service-info=${serviceInfoFile}`,
];

export const createServiceInfoPath = () => join(createTempDirectory("info"), "service.json");

/** Starts a VM without hotdart. Queries require the program of `createQueryProject`. */
export async function startExternalVm(
  createCommand: (flags: string[]) => ProcessCommand,
  serviceInfoFile = createServiceInfoPath(),
  staleUri?: string,
) {
  const child = spawnProcess(createCommand(getServiceFlags(serviceInfoFile)));
  onTestFinished(() => killProcess(child));
  const output = new LineQueue();
  for (const stream of [child.stdout, child.stderr])
    stream!.setEncoding("utf8").on("data", (text) => output.write(text));
  const exitController = new AbortController();
  void child.exited.then(() =>
    exitController.abort(new Error(`The VM exited with this output: ${output.items.join("\n")}`)),
  );
  const uri = await waitForServiceInfo(serviceInfoFile, exitController.signal, staleUri);
  async function queryProgram() {
    child.stdin!.write("\n");
    return (await output.waitForLine(/^= /)).slice(2);
  }
  return { child, uri, output, sendQuery: queryProgram };
}

export const createDartRunCommand =
  (project: Project, ...extraFlags: string[]) =>
  (flags: string[]) => ({
    executable: sdk.dart,
    args: ["run", ...flags, ...extraFlags, project.getPath("bin/main.dart")],
    cwd: project.root,
  });

/** A copy of `dartvm` outside the SDK has no compiler, like the VM on a phone or in a game engine. */
export function copyStandaloneVm() {
  const path = join(createTempDirectory("host"), getExecutableName("host"));
  copyFileSync(sdk.vm, path);
  chmodSync(path, 0o755);
  return path;
}

export async function compileKernel(project: Project) {
  const output = join(createTempDirectory("kernel"), "main.dill");
  const args = ["compile", "kernel", "--no-link-platform", "-o", output, project.getPath("bin/main.dart")];
  expect(await runTool({ executable: sdk.dart, args })).toMatchObject({ code: 0 });
  return output;
}

export function createAttachProgram(project: Project, args: ProgramArguments, setup?: Partial<ProgramSetup>) {
  return createProgram(project, { request: "attach", program: undefined, cwd: project.root, ...args }, setup);
}

export async function attachProgram(...args: Parameters<typeof createAttachProgram>) {
  const fixture = createAttachProgram(...args);
  expect(await fixture.program.launch()).toMatchObject({ outcome: "restarted", problems: [] });
  return fixture;
}

/** Connects to the VM at `uri` as a third-party client. */
export async function connectClient(uri: string) {
  const vm = await Vm.connect(uri);
  onTestFinished(() => vm.service.close());
  return vm;
}

export async function evaluateInRootLibrary(vm: Vm, expression: string) {
  const isolateId = vm.mainIsolate!.id;
  const isolate = await vm.service.call("getIsolate", { isolateId });
  const targetId = isolate.type === "Isolate" ? isolate.rootLib!.id : "";
  const value = await vm.service.call("evaluate", { isolateId, targetId, expression });
  return "valueAsString" in value ? value.valueAsString : value;
}

/** A client that disconnects after creating an ID zone can crash the VM service. */
export function createTestIdZone({ service, mainIsolate }: Vm) {
  const zone = { backingBufferKind: "Ring", idAssignmentPolicy: "AlwaysAllocate" };
  return service.callUntyped("createIdZone", { isolateId: mainIsolate!.id, ...zone });
}

export const noopDebugger: DebuggerHooks = {
  attachVm: async () => {},
  prepareIsolate: async () => {},
  hasBreakpoints: () => false,
  restoreBreakpoints: async () => {},
};

export async function listenOnLoopback(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => {
    server.close();
    dropConnections();
  });
  return { port: (server.address() as AddressInfo).port, dropConnections };
}

/** Forwards a loopback port to `uri`, as `ssh -L` or `adb forward` does, and records the HTTP methods. */
export async function forwardPort(uri: string) {
  const url = new URL(uri);
  const targetPort = Number(url.port);
  const requests: string[] = [];
  const { port, dropConnections } = await listenOnLoopback(
    createServer((client) => {
      const upstream = connect(targetPort, "127.0.0.1").on("error", () => client.destroy());
      client.on("data", (chunk) =>
        requests.push(...(/^(GET|PUT) /.exec(chunk.toString("latin1", 0, 4))?.slice(1) ?? [])),
      );
      client
        .on("close", () => upstream.destroy())
        .pipe(upstream)
        .pipe(client);
    }),
  );
  url.port = String(port);
  return { uri: url.href, requests, dropConnections };
}

/** Copies the VM, and patches every occurrence of its version and revision to those of another release. */
export function createMismatchedVm() {
  const version = sdk.version.replace(/\d/, "9");
  const path = copyStandaloneVm();
  const patched = readFileSync(path, "latin1")
    .replaceAll(sdk.revision, "0123456789")
    .replaceAll(sdk.version, version);
  writeFileSync(path, patched, "latin1");
  return { path, version };
}

/** Writes an executable Node.js script. `code` can use `args`, and `runProcess` to delegate to another executable. */
export function writeToolScript(code: string) {
  const path = join(createTempDirectory("script"), "tool.cjs");
  const prelude = `#!/usr/bin/env node
const args = process.argv.slice(2);
const runProcess = (...command) =>
  process.exit(require("node:child_process").spawnSync(...command, { stdio: "inherit" }).status ?? 1);`;
  writeFileSync(path, `${prelude}\n${code}\n`, { mode: 0o755 });
  return path;
}
