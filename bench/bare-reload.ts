import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { FrontendServer } from "../src/compiler/frontend-server.ts";
import { Packages } from "../src/sdk/packages.ts";
import { killProcess } from "../src/system/processes.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { waitForServiceInfo } from "../src/vm/service-info.ts";
import { Vm } from "../src/vm/vm.ts";
import { EDIT_INTERVAL_MS, type BenchContext } from "./context.ts";
import { measureDuration } from "./results.ts";
import { spawnWithOutput } from "./via-command.ts";

/** Measures only `reloadSources`, on a VM without hotdart, with a precompiled delta. */
export async function benchmarkBareReload({ sdk, workload, results }: BenchContext): Promise<void> {
  const tempDirectory = createTempDirectory("floor");
  const [kernelPath, serviceInfoFile] = [
    join(tempDirectory, "program.dill"),
    join(tempDirectory, "service.json"),
  ];
  const packages = Packages.loadNearest(workload.entryPoint);
  const entryUri = packages.getUri(workload.entryPoint);
  workload.writeVersion(workload.createVersion("body"));
  const args = [
    `--output-dill=${join(tempDirectory, "out.dill")}`,
    `--platform=${pathToFileURL(sdk.platformKernel).href}`,
    `--packages=${String(packages.configPath)}`,
  ];
  const server = new FrontendServer(sdk, Promise.resolve({ args }), {
    cwd: workload.root,
    tempDirectory: dirname(kernelPath),
    hasLargeHeap: true,
  });
  copyFileSync(String((await server.compileProgram(entryUri)).output?.path), kernelPath);
  const { child, output } = spawnWithOutput({
    executable: sdk.vm,
    args: [
      "--enable-vm-service=0",
      "--no-dds",
      "--enable-asserts",
      `--write-service-info=${serviceInfoFile}`,
      kernelPath,
    ],
  });
  await output.waitForLine(/^probe=/);
  const vm = await Vm.connect(await waitForServiceInfo(serviceInfoFile, AbortSignal.timeout(60_000)));
  await results.collectSamples("VM", "bare reloadSources", 0, async () => {
    const version = workload.createVersion("body");
    workload.writeVersion(version);
    server.acceptDelta();
    const compileResult = await server.recompileFiles(entryUri, [pathToFileURL(workload.probeFile).href]);
    await delay(EDIT_INTERVAL_MS);
    const rootLibUri = pathToFileURL(String(compileResult.output?.path)).href;
    return measureDuration(async () => {
      const response = vm.service.call("reloadSources", { isolateId: vm.mainIsolate?.id ?? "", rootLibUri });
      response.catch(() => undefined);
      await output.waitForLine(version.outputPattern);
    });
  });
  await Promise.all([killProcess(child), server.dispose()]);
}
