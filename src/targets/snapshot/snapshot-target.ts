import { join } from "node:path";
import type { LoadResult } from "../../reloaders/reloader.ts";
import type { Task } from "../../reloaders/task.ts";
import { Packages } from "../../sdk/packages.ts";
import { spawnProcess, type OwnedProcess } from "../../system/processes.ts";
import { createTempDirectory, removeTempPath } from "../../system/temp-directory.ts";
import { splitDartFlags } from "../dart-flags.ts";
import { createKernelAlias } from "../local/script-path.ts";
import type { TargetFactory, TargetHost } from "../target.ts";
import { buildArtifact } from "./artifacts.ts";

const APP_JIT = { kind: "jit-snapshot", name: "an AppJIT snapshot" } as const;
const AOT = { kind: "aot-snapshot", name: "an AOT snapshot" } as const;

/** Runs the program from a snapshot. Its code cannot change, so a restart builds another. */
export const createTarget: TargetFactory = (host) => {
  const { sdk, options, fileCache } = host;
  const { kind, name } = options.mode === "aot" ? AOT : APP_JIT;
  const flags = splitDartFlags(options);
  const inputs = new Map<string, string | undefined>();

  async function startRun(task: Task): Promise<LoadResult> {
    const directory = createTempDirectory("snapshot");
    const output = join(directory, "snapshot");
    const removeFiles = (): void => removeTempPath(directory);
    let process: OwnedProcess | undefined;
    try {
      // The files are read before the build, so that one saved during it still counts as changed.
      for (const path of [options.program, ...inputs.keys()]) inputs.set(path, fileCache.readFile(path));
      task.reportProgress(`Building ${name}`);
      const { problems, sources } = await task.stopwatch.timePhase("compile", () =>
        buildArtifact({ ...options, ...task, sdk, kind, output, flags }),
      );
      for (const path of [...sources, ...problems.flatMap((problem) => problem.path ?? [])])
        if (!inputs.has(path)) inputs.set(path, fileCache.readFile(path));
      if (problems.length > 0) return { outcome: "compileError", problems };
      await task.stopwatch.timePhase("stop", () => host.endRun());
      task.signal.throwIfAborted();
      process = spawnSnapshot(host, output, directory);
      process.exited.then(removeFiles, removeFiles);
      await host.beginRun({ process });
      return { outcome: "restarted" };
    } finally {
      if (!process) removeFiles();
    }
  }

  const message = `The program runs from ${name}, which cannot be reloaded or debugged. Restart builds it again.`;
  const reloadError = { outcome: "rejected", message } as const;
  return {
    capabilities: { canDetach: false, canRestart: true, reloadError },
    listInputs: () => inputs,
    startRun,
  };
};

function spawnSnapshot(host: TargetHost, snapshotPath: string, tempDirectory: string): OwnedProcess {
  const { sdk, options, spawn = spawnProcess } = host;
  const { program, args, cwd, env } = options;
  const { vm, compiler, packageConfig = Packages.loadNearest(program).configPath } = splitDartFlags(options);
  const isAot = options.mode === "aot";
  // An AOT snapshot has the compiler's flags built in.
  const flags = isAot
    ? vm.filter((flag) => !compiler.includes(flag))
    : [...(packageConfig ? [`--packages=${packageConfig}`] : []), ...vm];
  const script = sdk.capabilities.kernelAlias
    ? createKernelAlias(snapshotPath, program, tempDirectory)
    : snapshotPath;
  return spawn({ executable: isAot ? sdk.aotRuntime : sdk.vm, args: [...flags, script, ...args], cwd, env });
}
