import * as v from "valibot";
import { Compiler } from "../compiler/compiler.ts";
import { ExpressionRequest } from "../compiler/expression.ts";
import type { SourceFile } from "../compiler/sources.ts";
import { Packages } from "../sdk/packages.ts";
import { logRejection } from "../system/log.ts";
import type { IsolateRef } from "../vm/objects.ts";
import { ErrorCode, RpcError } from "../vm/protocol.ts";
import { DiskCompiler } from "./disk-compiler.ts";
import { KernelReloader, type KernelDestination } from "./kernel-reloader.ts";
import { getSources, type VmState } from "./vm-state.ts";

/**
 * The reloaders of one VM: that of the main program, and one for each entry point that `Isolate.spawnUri` has
 * started. The VM compiled those. A compiler process starts for one only when it is edited or evaluated in.
 */
export class KernelReloaderSet {
  readonly main: KernelReloader;
  private readonly destination: KernelDestination;
  private readonly workersByEntry = new Map<string, KernelReloader>();
  private readonly workersByGroup = new Map<string, Promise<KernelReloader | undefined>>();

  constructor(destination: KernelDestination, diskCompiler: DiskCompiler, state: VmState) {
    const { vm } = (this.destination = destination);
    this.main = new KernelReloader(destination, diskCompiler, state);
    this.main.groupIds.add(vm.mainIsolate?.isolateGroupId ?? "");
    for (const isolate of vm.isolates.values()) this.trackGroup(isolate);
    vm.service.on("event", ({ kind, isolate }) => {
      if (isolate && kind === "IsolateRunnable") this.trackGroup(isolate);
      if (isolate && kind === "IsolateExit") this.removeEmptyGroup(isolate.isolateGroupId);
    });
  }

  listWorkers(): KernelReloader[] {
    return [...this.workersByEntry.values()].filter(({ groupIds }) => groupIds.size > 0);
  }

  /** Registers the service that compiles the expressions which the VM's clients evaluate. */
  serveExpressions(): Promise<void> {
    const { service, isolates } = this.destination.vm;
    return service.registerService("compileExpression", async (params) => {
      const request = v.parse(ExpressionRequest, params);
      const worker = await this.workersByGroup.get(isolates.get(request.isolateId)?.isolateGroupId ?? "");
      const compiled = await (worker ?? this.main).compileExpression(request);
      if ("error" in compiled) throw new RpcError(ErrorCode.expressionCompilation, compiled.error);
      return { type: "Success", ...compiled };
    });
  }

  /** Ends the workers' compilers. The main program's belongs to the target. */
  async dispose(): Promise<void> {
    await Promise.all(this.workersByEntry.values().map((worker) => worker.diskCompiler.compiler.dispose()));
  }

  private trackGroup(isolate: IsolateRef): void {
    const id = isolate.isolateGroupId;
    if (isolate.isSystemIsolate || this.main.groupIds.has(id) || this.workersByGroup.has(id)) return;
    const worker = this.addWorker(isolate);
    this.workersByGroup.set(id, worker);
    logRejection("spawnUri", worker);
  }

  private removeEmptyGroup(id: string): void {
    if (this.destination.vm.isolates.values().some(({ isolateGroupId }) => isolateGroupId === id)) return;
    this.workersByGroup.delete(id);
    for (const { groupIds } of this.workersByEntry.values()) groupIds.delete(id);
  }

  private async addWorker({
    id: isolateId,
    isolateGroupId,
  }: IsolateRef): Promise<KernelReloader | undefined> {
    const { vm, host } = this.destination;
    const [isolate, scriptList] = await Promise.all([
      vm.service.call("getIsolate", { isolateId }),
      vm.service.call("getScripts", { isolateId }),
    ]);
    const hasExited = !this.workersByGroup.has(isolateGroupId);
    if (isolate.type === "Sentinel" || scriptList.type === "Sentinel" || hasExited) return;
    const { options } = this.main.diskCompiler.compiler;
    const { packageConfig } = options;
    const packages = packageConfig ? Packages.loadConfig(packageConfig) : Packages.loadNearest(options.entry);
    const entry = isolate.rootLib && packages.resolveUri(isolate.rootLib.uri);
    if (!entry) return;
    const diskSources = new Map<string, SourceFile>();
    for (const { uri } of scriptList.scripts) {
      const path = packages.resolveUri(uri);
      const text = path && host.fileCache.readFile(path);
      if (path && text !== undefined) diskSources.set(path, { uri, text });
    }
    let worker = this.workersByEntry.get(entry);
    // Groups that started earlier may run older code, which edits are then computed from.
    const sources = worker?.groupIds.size ? getSources(worker.state) : diskSources;
    const kind = worker?.state.kind === "unknown" ? "unknown" : "externallyCompiled";
    const diskCompiler =
      worker?.diskCompiler ??
      new DiskCompiler(new Compiler({ ...options, entry, vmRootUri: isolate.rootLib?.uri }, host.fileCache));
    worker ??= new KernelReloader(this.destination, diskCompiler, { kind, sources });
    worker.resetState({ kind, sources });
    worker.groupIds.add(isolateGroupId);
    diskCompiler.inputs = new Map(sources.entries().map(([path, { text }]) => [path, text]));
    this.workersByEntry.set(entry, worker);
    host.watchInputs();
    return worker;
  }
}
