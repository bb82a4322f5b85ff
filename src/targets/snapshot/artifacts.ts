import { copyFileSync, mkdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { dirname, join, parse, resolve, sep } from "node:path";
import { createPathResolver, parseDiagnostics, type Problem } from "../../compiler/diagnostics.ts";
import { Packages, findPackageRoot } from "../../sdk/packages.ts";
import { resolvePackages, type ToolContext } from "../../sdk/pub.ts";
import type { Sdk } from "../../sdk/sdk.ts";
import { UserError } from "../../system/errors.ts";
import { normalizePath } from "../../system/paths.ts";
import { runTool } from "../../system/processes.ts";
import { createTempDirectory, removeTempPath } from "../../system/temp-directory.ts";
import type { DartFlags } from "../dart-flags.ts";
import type { ArtifactKind } from "../modes.ts";
import { assertProgramExists } from "../options.ts";
import { writeAppJit } from "./app-jit.ts";

const EXTENSIONS = { kernel: ".dill", "jit-snapshot": ".jit", "aot-snapshot": ".aot", exe: ".exe" };
/** The lines that `dart compile` adds to the compiler's own errors. */
const SUMMARY_LINE = /^(Error: AOT compilation failed|Bad state: Generating .*failed!)/;

export interface ArtifactRequest extends Partial<ToolContext> {
  sdk: Sdk;
  program: string;
  kind: ArtifactKind;
  /** A file or a directory. By default, the `build` directory of the program's package. */
  output?: string;
  flags?: DartFlags;
  /** For a JIT snapshot: the arguments of a training run, which runs in `cwd` with `env`. */
  trainingArgs?: string[];
  cwd?: string;
  env?: Record<string, string>;
}

export interface Artifact {
  path: string;
  sizeBytes: number;
  durationMs: number;
  /** If there are any, nothing was written, and an existing file at `path` is unchanged. */
  problems: Problem[];
  /** The files that it was built from. */
  sources: string[];
}

export async function buildArtifact(request: ArtifactRequest): Promise<Artifact> {
  const startTimeMs = performance.now();
  const { sdk, kind, flags = { compiler: [], vm: [] } } = request;
  const { signal = new AbortController().signal, reportProgress = (): void => undefined } = request;
  const entry = normalizePath(request.program);
  assertProgramExists(entry);
  const root = findPackageRoot(entry);
  const path = resolveOutputPath(
    request.output ?? join(root, "build", sep),
    parse(entry).name + EXTENSIONS[kind],
  );
  if (path.endsWith(".dart"))
    throw new UserError(`The output path ${path} has the extension of a source file. Choose another name.`);
  if (!flags.packageConfig) await resolvePackages(sdk, entry, { signal, reportProgress });

  const tempDirectory = createTempDirectory("artifact");
  try {
    const depfile = join(tempDirectory, "sources.d");
    let builtPath = join(tempDirectory, "compiled");
    const args = [
      ...getCompileArguments(kind, flags),
      `--depfile=${depfile}`,
      `--output=${builtPath}`,
      entry,
    ];
    const { code, output } = await runTool({ executable: sdk.dart, args, cwd: root }, signal);
    if (code !== 0) {
      const { packageConfig } = flags;
      const packages = packageConfig ? Packages.loadConfig(packageConfig) : Packages.loadNearest(entry);
      const problems = parseProblems(output, root, packages);
      return { path, sizeBytes: 0, durationMs: performance.now() - startTimeMs, problems, sources: [] };
    }
    if (kind === "jit-snapshot") {
      const kernel = builtPath;
      builtPath = join(tempDirectory, "snapshot");
      await writeAppJit(
        { cwd: root, env: {}, ...request, entry, vmFlags: flags.vm },
        kernel,
        builtPath,
        signal,
      );
    }
    // The old file may be running, so it is replaced rather than written to.
    mkdirSync(dirname(path), { recursive: true });
    copyFileSync(builtPath, `${path}.partial`);
    renameSync(`${path}.partial`, path);
    const sources = parseDepfile(readFileSync(depfile, "utf8"));
    const sizeBytes = statSync(path).size;
    return { path, sizeBytes, durationMs: performance.now() - startTimeMs, problems: [], sources };
  } finally {
    removeTempPath(tempDirectory);
  }
}

function resolveOutputPath(output: string, defaultName: string): string {
  const path = resolve(output);
  const isDirectory = /[\\/]$/.test(output) || statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isDirectory ? join(path, defaultName) : path;
}

function getCompileArguments(kind: ArtifactKind, { compiler, packageConfig }: DartFlags): string[] {
  const flags = [...compiler, ...(packageConfig ? [`--packages=${packageConfig}`] : [])];
  if (kind === "aot-snapshot" || kind === "exe") return ["compile", kind, ...flags];
  // A kernel always contains its asserts, and the VM that runs it enables them.
  return ["compile", "kernel", "--no-link-platform", ...flags.filter((flag) => flag !== "--enable-asserts")];
}

function parseProblems(output: string, cwd: string, packages: Packages): Problem[] {
  const lines = output.split(/\r?\n/).filter((line) => !SUMMARY_LINE.test(line));
  const { errors } = parseDiagnostics(lines, createPathResolver(cwd, packages));
  return errors.length > 0 ? errors : [{ message: output.trim() }];
}

/** `output: input input ...`, with a backslash before each space and backslash in a path. */
function parseDepfile(text: string): string[] {
  const paths = (text.match(/(?:\\.|\S)+/g) ?? []).slice(1).map((path) => path.replace(/\\(.)/g, "$1"));
  return paths.filter((path) => path.endsWith(".dart")).map((path) => normalizePath(path));
}
