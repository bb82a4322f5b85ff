import { splitDartFlags } from "../targets/dart-flags.ts";
import type { ArtifactKind } from "../targets/modes.ts";
import type { Problem } from "../reload/report.ts";
import { registerDefines } from "../system/defines.ts";
import { selectSdk, formatDartFlags, type CompilerFlags } from "./compiler-flags.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { openLog } from "./log-file.ts";
import { Screen } from "./terminal/screen.ts";

export interface BuildFlags extends CompilerFlags {
  output?: string;
  trainingArgs?: string[];
}

export async function runBuild(kind: ArtifactKind, program: string, flags: BuildFlags): Promise<void> {
  openLog(flags.log);
  const screen = new Screen();
  const cwd = process.cwd();
  registerDefines(formatDartFlags(flags), cwd);
  const sdk = await selectSdk(flags, program);
  const { enableAsserts = false, output, trainingArgs } = flags;
  const { buildArtifact } = await import("../targets/snapshot/artifacts.ts");
  screen.startProgress("Building");
  const { path, sizeBytes, durationMs, problems } = await buildArtifact({
    ...{ sdk, kind, program, output, cwd, trainingArgs },
    flags: splitDartFlags({ enableAsserts, vmAdditionalArgs: formatDartFlags(flags), toolArgs: [], cwd }),
  }).finally(() => screen.endProgress());
  if (problems.length > 0) {
    screen.printLine(problems.map(formatProblem).join("\n"));
    process.exitCode = EXIT_CODES.compileError;
  } else {
    process.stdout.write(
      `Built ${path} (${formatSize(sizeBytes)}) in ${(durationMs / 1000).toFixed(1)} s.\n`,
    );
  }
}

/** Formats a problem for an editor's problem matcher. Continuation lines are indented. */
function formatProblem({ path, line = 1, column = 1, message }: Problem): string {
  const location = path === undefined ? "" : `${path}:${line}:${column}: `;
  return `${location}error: ${message.replaceAll("\n", "\n  ")}`;
}

function formatSize(sizeBytes: number): string {
  return sizeBytes < 1e6 ? `${(sizeBytes / 1e3).toFixed(1)} kB` : `${(sizeBytes / 1e6).toFixed(1)} MB`;
}
