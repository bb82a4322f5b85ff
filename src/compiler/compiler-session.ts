import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { mapToRemotePath } from "../sdk/path-mapping.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { getErrorMessage } from "../system/errors.ts";
import {
  convertPathToUri,
  escapeDriveLetter,
  formatCompilerInput,
  resolveFileUri,
} from "../system/file-uris.ts";
import { getCanonicalPath } from "../system/paths.ts";
import { createTempDirectory, removeTempPath } from "../system/temp-directory.ts";
import { createPathResolver, parseDiagnostics, type Diagnostics } from "./diagnostics.ts";
import { DiskSources } from "./disk-sources.ts";
import { createCompilerRequest, type CompiledExpression, type ExpressionRequest } from "./expression.ts";
import { FrontendServer, type ServerSetup } from "./frontend-server.ts";
import { parseKernel, type KernelContents } from "./kernel-file.ts";
import { Overlay } from "./overlay.ts";
import type { CompileEnvironment } from "./program-edit.ts";
import type { CompilerResponse } from "./response-parser.ts";
import { NO_OVERRIDES, type TextOverrides } from "./sources.ts";
import { patchFunctionOffsets } from "./workarounds/kernel-patch.ts";

const NATIVE_ASSETS_FLAG = /(?<=^--native-assets=).*/s;

export interface CompileSpec extends CompileEnvironment {
  entry: string;
  /** frontend_server arguments, such as defines and experiments. */
  flags: string[];
  /** It is the verifier, which needs no first-read overrides, and favors memory over speed. */
  isBackground?: boolean;
}

/** A kernel file that the compiler wrote, moved to a unique `path`. */
export interface KernelOutput extends KernelContents, Diagnostics {
  path: string;
}

/** Adapts the frontend_server protocol to paths, texts and diagnostics. */
export class CompilerSession {
  /** The paths of the program's files, as of the last compile. */
  readonly programFiles = new Set<string>();
  /** Every file that has been in the program. The compiler may still have the text of one that no longer is. */
  readonly knownFiles = new Set<string>();
  readonly server: FrontendServer;
  /** The compiler identifies a file by its URI as an import spells it, such as `a//b.dart` or `a%2Bb.dart`. */
  private readonly urisByPath = new Map<string, Set<string>>();
  private readonly overlay: Overlay | undefined;
  private readonly diskSources: DiskSources | undefined;
  private readonly entryUri: string;
  private readonly cwd: string;
  private readonly tempDirectory = createTempDirectory("compiler");
  private static outputCount = 0;
  private readonly spec: CompileSpec;
  private readonly kernelDirectory: string;

  /** With `initialKernel`, the first compile loads that kernel and reads no source file. */
  constructor(spec: CompileSpec, kernelDirectory: string, initialKernel?: string) {
    this.spec = spec;
    this.kernelDirectory = kernelDirectory;
    const { sdk, entry, packages } = spec;
    const { overlay, kernelSources, compilerHeapFlags } = sdk.capabilities;
    const { tempDirectory } = this;
    this.overlay = overlay ? new Overlay(spec, tempDirectory) : undefined;
    this.diskSources = kernelSources ? undefined : new DiskSources(entry, packages);
    this.entryUri = formatCompilerInput(this.escapeUri(packages.getUri(entry)));
    // Paths in diagnostics are relative to `cwd`, and so is that of the initial kernel, which may be on another drive.
    const projectDirectory = getCanonicalPath(
      dirname(packages.configPath ? dirname(packages.configPath) : entry),
    );
    this.cwd = isAbsolute(relative(projectDirectory, tempDirectory)) ? tempDirectory : projectDirectory;
    this.server = new FrontendServer(sdk, this.createServerSetup(initialKernel), {
      cwd: this.cwd,
      tempDirectory,
      hasLargeHeap: compilerHeapFlags && !spec.isBackground,
    });
  }

  /** Runs the first compile. Its kernel is not parsed, since the caller may already have the contents. */
  async compileInitial(overrides: TextOverrides): Promise<CompilerResponse> {
    const compile = (): Promise<CompilerResponse> => this.server.compileProgram(this.entryUri);
    this.diskSources?.beginCompile([], []);
    return this.updateProgramFiles(
      await (this.overlay?.applyOverrides(overrides, NO_OVERRIDES, compile) ?? compile()),
    );
  }

  async recompileFiles(
    paths: string[],
    overrides: TextOverrides,
    firstReads: TextOverrides,
    knownPaths: Iterable<string>,
  ): Promise<KernelOutput> {
    const aliases = new Set(
      paths.flatMap((path) => [path, mapToRemotePath(this.spec.packages.mapping, path)]),
    );
    const uris = [...aliases].flatMap((path) => [
      ...new Set([this.getCompilerUri(path), ...(this.urisByPath.get(path) ?? [])]),
    ]);
    const compile = (): Promise<CompilerResponse> => this.server.recompileFiles(this.entryUri, uris);
    this.diskSources?.beginCompile(paths, knownPaths);
    const allowedFirstReads = this.spec.sdk.capabilities.firstReadOverrides ? firstReads : NO_OVERRIDES;
    const response = await (this.overlay?.applyOverrides(overrides, allowedFirstReads, compile) ?? compile());
    return this.collectOutput(this.updateProgramFiles(response), overrides);
  }

  async recompileFull(): Promise<KernelOutput> {
    this.diskSources?.beginCompile([], this.programFiles);
    return this.collectOutput(this.updateProgramFiles(await this.server.recompileFull(this.entryUri)));
  }

  async compileExpression(request: ExpressionRequest): Promise<CompiledExpression> {
    const response = await this.server.compileExpression(createCompilerRequest(request));
    if (response.output?.errorCount === 0)
      return { kernelBytes: readFileSync(response.output.path, "base64") };
    const messages = this.getDiagnostics(response).errors.map(({ message }) => message);
    return { error: messages.join("\n") || "The expression did not compile." };
  }

  async dispose(): Promise<void> {
    await this.server.dispose();
    await this.overlay?.dispose();
    removeTempPath(this.tempDirectory);
  }

  collectOutput(response: CompilerResponse, overrides = NO_OVERRIDES): KernelOutput {
    const path = join(this.kernelDirectory, `kernel-${++CompilerSession.outputCount}.dill`);
    try {
      if (!response.output) throw new Error(`it wrote no kernel for ${this.entryUri}.`);
      renameSync(response.output.path, path);
      const bytes = readFileSync(path);
      const contents =
        this.diskSources?.endCompile(this.programFiles) ?? parseKernel(bytes, this.spec.packages, overrides);
      if (this.spec.sdk.capabilities.kernelPatch && patchFunctionOffsets(bytes)) writeFileSync(path, bytes);
      return { path, ...contents, ...this.getDiagnostics(response) };
    } catch (error) {
      throw this.server.failRequests(getErrorMessage(error));
    }
  }

  getDiagnostics({ diagnostics, output }: CompilerResponse): Diagnostics {
    const resolvePath = createPathResolver(this.cwd, this.spec.packages);
    const { errors, warnings } = parseDiagnostics(diagnostics, resolvePath);
    // `errorCount` is authoritative, even if the diagnostics were parsed incorrectly.
    if (output?.errorCount === 0) return { errors: [], warnings };
    return { errors: errors.length > 0 ? errors : [{ message: diagnostics.join("\n") }], warnings };
  }

  private async createServerSetup(initialKernel: string | undefined): Promise<ServerSetup> {
    const { sdk, entry, packages, flags } = this.spec;
    const formatInput = (path: string): string => formatCompilerInput(this.getCompilerUri(path));
    const outputPath = join(this.tempDirectory, "out.dill");
    // The default is the output, which the compiler tests for existence.
    const initialPath = initialKernel ?? (this.overlay && outputPath);
    const args = [
      `--platform=${this.getCompilerUri(sdk.platformKernel)}`,
      `--output-dill=${outputPath}`,
      // This cannot be a URI. A relative path bypasses the overlay, through which a drive letter would fail.
      ...(initialPath ? [`--initialize-from-dill=${relative(this.cwd, initialPath)}`] : []),
      ...(initialKernel ? ["--assume-initialize-from-dill-up-to-date"] : []),
      ...(packages.configPath
        ? [`--packages=${formatInput(this.overlay?.writePackageConfig() ?? packages.configPath)}`]
        : []),
      ...flags.map((flag) => flag.replace(NATIVE_ASSETS_FLAG, formatInput)),
    ];
    const overlaySetup = await this.overlay?.createServerSetup([entry, sdk.root]);
    return { args: [...(overlaySetup?.args ?? []), ...args], env: overlaySetup?.env };
  }

  private getCompilerUri(path: string): string {
    return this.escapeUri(convertPathToUri(path));
  }

  private escapeUri(uri: string): string {
    return this.overlay ? escapeDriveLetter(uri) : uri;
  }

  private updateProgramFiles(response: CompilerResponse): CompilerResponse {
    for (const change of response.sourceChanges) {
      const uri = this.overlay?.removeRoot(change.slice(1)) ?? change.slice(1);
      const path = this.overlay ? this.overlay.resolveSourceUri(uri) : resolveFileUri(uri);
      if (path === undefined) continue;
      const file = this.spec.packages.getLocalPath(path);
      getOrCompute(this.urisByPath, path, () => new Set<string>()).add(uri);
      this.knownFiles.add(file);
      if (change.startsWith("+")) this.programFiles.add(file);
      else this.programFiles.delete(file);
    }
    return response;
  }
}
