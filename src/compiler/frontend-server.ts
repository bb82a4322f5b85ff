import { setPriority } from "node:os";
import { createInterface } from "node:readline";
import type { Sdk } from "../sdk/sdk.ts";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { appendLog } from "../system/log.ts";
import { describeExit, killProcess, readStream, spawnTool, type OwnedProcess } from "../system/processes.ts";
import { ResponseParser, type CompilerResponse } from "./response-parser.ts";

/** A larger new space makes a large compile 10 to 20% faster. */
const HEAP_FLAGS = ["--new_gen_semi_initial_size=32", "--new_gen_semi_max_size=32"];
const INITIAL_KERNEL_WARNING = "Warning: Tried to initialize from a previous compilation";
const END_OF_LIST = "end-of-list";

/** The compiler process has exited or is in an invalid state. A retry with a new process may succeed. */
export class CompilerFailure extends UserError {}

export interface ServerSetup {
  args: string[];
  env?: Record<string, string>;
}

interface ServerOptions {
  cwd: string;
  /** A private directory. */
  tempDirectory: string;
  hasLargeHeap: boolean;
}

/** The SDK's frontend_server process. It handles one request at a time. */
export class FrontendServer {
  private child: OwnedProcess | undefined;
  /** The calls that were made before the process was spawned. */
  private readonly deferredActions: ((child: OwnedProcess) => void)[] = [];
  private request: (PromiseWithResolvers<CompilerResponse> & { parser: ResponseParser }) | undefined;
  private failure: CompilerFailure | undefined;

  /** The process is spawned when `setup` resolves. Its `args` must include `--platform`. */
  constructor(sdk: Sdk, setup: Promise<ServerSetup>, options: ServerOptions) {
    setup
      .then((resolved) => this.runProcess(sdk, resolved, options))
      .catch((error: unknown) => this.failRequests(getErrorMessage(error)));
  }

  get isUsable(): boolean {
    return this.failure === undefined;
  }

  compileProgram(entryUri: string): Promise<CompilerResponse> {
    return this.sendRequest([`compile ${entryUri}`], true);
  }

  /** Writes a delta of every library rebuilt since the last `accept`. */
  recompileFiles(entryUri: string, changedUris: string[]): Promise<CompilerResponse> {
    return this.sendRequest([`recompile ${entryUri} ${END_OF_LIST}`, ...changedUris, END_OF_LIST], true);
  }

  /** Writes a full kernel. */
  recompileFull(entryUri: string): Promise<CompilerResponse> {
    this.writeLines(["reset"]);
    return this.recompileFiles(entryUri, []);
  }

  acceptDelta(): void {
    this.writeLines(["accept"]);
  }

  /** Restores the compiler's state to the last `accept`. */
  async rejectDelta(): Promise<void> {
    await this.sendRequest(["reject"], false);
  }

  compileExpression(data: object): Promise<CompilerResponse> {
    return this.sendRequest(["JSON_INPUT", JSON.stringify({ type: "COMPILE_EXPRESSION", data })], false);
  }

  /** Windows has no signal for this, so there the process keeps running, at its priority. */
  setSuspended(isSuspended: boolean): void {
    if (process.platform !== "win32")
      this.useProcess((child) => child.kill(isSuspended ? "SIGSTOP" : "SIGCONT"));
  }

  /** Only a privileged process can raise a priority, so a failure is ignored. */
  setPriority(priority: number): void {
    this.useProcess(({ pid }) => {
      try {
        if (pid !== undefined) setPriority(pid, priority);
      } catch (error) {
        appendLog("compiler", getErrorMessage(error));
      }
    });
  }

  /** Kills the process, and rejects the current request and all later ones with `cause`. */
  failRequests(cause: string): CompilerFailure {
    this.failure ??= new CompilerFailure(`The Dart compiler failed: ${cause}`);
    this.request?.reject(this.failure);
    this.child?.kill("SIGKILL");
    return this.failure;
  }

  async dispose(): Promise<void> {
    this.failRequests("it was stopped.");
    if (this.child) await killProcess(this.child);
  }

  /** Resolves when the process has exited. */
  private async runProcess(sdk: Sdk, { args, env }: ServerSetup, options: ServerOptions): Promise<void> {
    if (this.failure) return;
    const { cwd, tempDirectory, hasLargeHeap } = options;
    const child = (this.child = spawnTool({
      executable: sdk.aotRuntime,
      cwd,
      // When it rejects a cached kernel, the compiler copies that kernel, with its sources, to the temp directory.
      env: { ...env, TMPDIR: tempDirectory, TEMP: tempDirectory, TMP: tempDirectory },
      args: [
        ...(hasLargeHeap ? HEAP_FLAGS : []),
        sdk.frontendServer,
        // The compiler only tests that this exists, which fails through the overlay for a path with a drive letter.
        "--sdk-root=/",
        "--incremental",
        "--no-link-platform",
        // Otherwise each component has a copy of a mixin's file, and the VM rejects breakpoints in that file.
        "--no-incremental-serialization",
        ...args,
      ],
    }));
    const input = child.stdout;
    if (input) createInterface({ input, crlfDelay: Infinity }).on("line", (line) => this.handleLine(line));
    for (const action of this.deferredActions.splice(0)) action(child);
    const [exit, stderr] = await Promise.all([child.exited, readStream(child.stderr)]);
    this.failRequests(`it exited with ${describeExit(exit)}. ${stderr.slice(0, 1000)}`.trim());
  }

  private useProcess(action: (child: OwnedProcess) => void): void {
    if (this.child) action(this.child);
    else this.deferredActions.push(action);
  }

  private sendRequest(lines: string[], hasSourceChanges: boolean): Promise<CompilerResponse> {
    if (this.failure) return Promise.reject(this.failure);
    this.request = {
      ...Promise.withResolvers<CompilerResponse>(),
      parser: new ResponseParser(hasSourceChanges),
    };
    this.writeLines(lines);
    return this.request.promise;
  }

  private writeLines(lines: string[]): void {
    appendLog("compiler <-", lines.join(" "));
    this.useProcess(({ stdin }) => stdin?.write(`${lines.join("\n")}\n`));
  }

  private handleLine(line: string): void {
    appendLog("compiler ->", line);
    try {
      // The compiler would continue from the disk, so its deltas would not match a VM that booted from that kernel.
      if (line.startsWith(INITIAL_KERNEL_WARNING)) throw new Error("it rejected the cached kernel.");
      const response = this.request?.parser.parseLine(line);
      if (!response) return;
      this.request?.resolve(response);
      this.request = undefined;
    } catch (error) {
      this.failRequests(getErrorMessage(error));
    }
  }
}
