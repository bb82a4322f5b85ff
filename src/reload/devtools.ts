import * as v from "valibot";
import type { Sdk } from "../sdk/sdk.ts";
import { UserError } from "../system/errors.ts";
import { logRejection } from "../system/log.ts";
import { spawnTool, terminateProcess, type ProcessCommand } from "../system/processes.ts";
import { startAuthProxy } from "../vm/auth-proxy.ts";
import type { Vm } from "../vm/vm.ts";
import type { Program } from "./program.ts";

const MAX_OUTPUT_LENGTH = 4000;

const createJsonSchema = <S extends v.GenericSchema>(schema: S): v.GenericSchema<string, v.InferOutput<S>> =>
  v.pipe(v.string(), v.parseJson(), schema);

const Protocols = v.object({ protocols: v.array(v.object({ protocolName: v.string() })) });
const DdsStarted = createJsonSchema(v.object({ ddsUri: v.string(), devToolsUri: v.string() }));
const DevToolsStarted = createJsonSchema(
  v.object({ params: v.object({ host: v.string(), port: v.number() }) }),
);

const urlsByVm = new WeakMap<Vm, Promise<string>>();

/** The URL of DevTools for the program's current VM. The first call starts its server. */
export function openDevTools({ vm, sdk }: Program): Promise<string> {
  if (!vm) return Promise.reject(new UserError("DevTools needs a running program with a VM service."));
  const url = urlsByVm.get(vm) ?? serveDevTools(vm, sdk);
  urlsByVm.set(vm, url);
  url.catch(() => urlsByVm.delete(vm));
  return url;
}

async function serveDevTools(vm: Vm, sdk: Sdk): Promise<string> {
  const { service } = vm;
  const { protocols } = v.parse(Protocols, await service.callUntyped("getSupportedProtocols", {}));
  if (protocols.some(({ protocolName }) => protocolName === "DDS")) {
    // The DDS of another tool may not serve DevTools.
    const { params } = await startServer(
      vm,
      sdk,
      { args: ["devtools", "--machine", "--port=0"] },
      DevToolsStarted,
    );
    return `http://${params.host}:${params.port}/?uri=${encodeURIComponent(service.uri)}`;
  }
  const directUri = service.uri;
  const proxy = await startAuthProxy(directUri);
  service.once("close", () => proxy.close());
  const args = [
    "development-service",
    `--vm-service-uri=${proxy.uri}`,
    "--serve-devtools",
    "--bind-address=127.0.0.1",
  ];
  const { devToolsUri } = await startServer(vm, sdk, { args, env: proxy.env }, DdsStarted);
  await vm.waitUntil(() => service.uri !== directUri || undefined);
  // Calls are sent in order, so our streams and services are restored when this one returns.
  await service.call("getVM", {});
  return devToolsUri;
}

/** Starts an SDK server that lives as long as our connection to the VM, and parses its startup line with `schema`. */
async function startServer<T>(
  vm: Vm,
  sdk: Sdk,
  command: Pick<ProcessCommand, "args" | "env">,
  schema: v.GenericSchema<string, T>,
): Promise<T> {
  const server = spawnTool({ executable: sdk.dart, ...command });
  vm.service.once("close", () => logRejection("devtools", terminateProcess(server)));
  const startupLine = Promise.withResolvers<T>();
  let output = "";
  // DDS writes that line to stderr, without a newline.
  for (const stream of [server.stdout, server.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-MAX_OUTPUT_LENGTH);
      for (const parsed of output.split("\n").map((line) => v.safeParse(schema, line))) {
        if (parsed.success) startupLine.resolve(parsed.output);
      }
    });
  }
  server.exited.then(() => {
    startupLine.reject(new UserError(`DevTools did not start. ${output}`.trim()));
  }, startupLine.reject);
  return startupLine.promise;
}
