import { Program, type ProgramSetup } from "../reload/program.ts";
import type { Edit } from "../reload/report.ts";
import { logRejection } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import type { DebuggerHooks } from "../reloaders/reloader.ts";
import type { VmEvent } from "../vm/objects.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";
import type { DebugOptions } from "./arguments.ts";
import type { ClientBreakpoint } from "./breakpoints/breakpoint.ts";
import { BreakpointManager } from "./breakpoints/breakpoints.ts";
import { ExceptionBreakpoints } from "./breakpoints/exceptions.ts";
import { StaleBreakpointDetector } from "./breakpoints/stale-code.ts";
import type { DebugClient } from "./client.ts";
import type { ClientConfiguration } from "./configuration.ts";
import { DebugConsole } from "./console/debug-console.ts";
import type { ClientDocuments } from "./sources/documents.ts";
import { SourceLocator } from "./sources/locator.ts";
import { UriResolver } from "./sources/uris.ts";
import { JustMyCode } from "./threads/just-my-code.ts";
import { handlePause, type PauseContext } from "./threads/pauses.ts";
import { reportStaleFrame } from "./threads/stack.ts";
import { Stepper } from "./threads/stepping.ts";
import type { Thread } from "./threads/thread.ts";
import { ThreadRegistry } from "./threads/threads.ts";
import { evaluateExpression } from "./values/evaluate.ts";

/** An isolate that is blocked in a native call does not respond until the call returns. */
const ISOLATE_TIMEOUT_MS = 1000;
const CONFIGURATION_HINT_DELAY_MS = 3000;

/** A program and the debugger components that operate on it. */
export class Debuggee implements DebuggerHooks, PauseContext {
  readonly program: Program;
  readonly documents: ClientDocuments;
  readonly uris: UriResolver;
  readonly locator: SourceLocator;
  readonly threads: ThreadRegistry;
  readonly justMyCode: JustMyCode;
  readonly stepper: Stepper;
  readonly breakpoints: BreakpointManager;
  readonly staleDetector: StaleBreakpointDetector;
  readonly exceptions: ExceptionBreakpoints;
  readonly console: DebugConsole;
  /** The session is ending. The core removes the breakpoints of a detached program and resumes it. */
  isDisconnecting = false;
  private readonly preparations = new WeakMap<Thread, Promise<unknown>>();
  private knownGroupIds = new Set<string>();
  private warmedThread: Thread | undefined;

  constructor(
    readonly client: DebugClient,
    private readonly configuration: ClientConfiguration,
    readonly options: DebugOptions,
    setup: ProgramSetup,
  ) {
    this.program = new Program({ ...setup, debugger: setup.options.noDebug ? undefined : this });
    this.documents = configuration.documents;
    this.uris = new UriResolver(this.program);
    this.locator = new SourceLocator(this.program, this.uris, this.documents);
    this.threads = new ThreadRegistry(client);
    this.justMyCode = new JustMyCode(this.uris, options, configuration.breakpoints);
    this.stepper = new Stepper(this.justMyCode);
    this.breakpoints = new BreakpointManager(this, configuration.breakpoints);
    this.staleDetector = new StaleBreakpointDetector(configuration.breakpoints);
    this.exceptions = new ExceptionBreakpoints(this, configuration.exceptionFilters);
    this.program.on("vm", (vm) => this.trackIsolates(vm));
    this.console = new DebugConsole(this);
  }

  async attachVm(): Promise<void> {
    const { promise: configured } = this.configuration.done;
    if (!(await waitForSettlement(configured, CONFIGURATION_HINT_DELAY_MS)) && !this.isDisconnecting) {
      this.client.printMessage("The program starts when the client sends configurationDone.");
    }
    await configured;
    for (const breakpoint of this.configuration.breakpoints.all) breakpoint.hitCount = 0;
    this.staleDetector.recordRestart();
    this.breakpoints.updateSites();
    this.knownGroupIds = new Set(this.threads.all.map(({ isolate }) => isolate.isolateGroupId));
    await this.updateThreads((thread) => this.prepareThread(thread));
    for (const thread of this.threads.all) {
      const { pause } = thread.isolate;
      if (pause && !thread.stopEvent) logRejection("pause", handlePause(this, thread, pause));
    }
  }

  async prepareIsolate({ id, isolateGroupId }: LiveIsolate): Promise<void> {
    const thread = this.threads.findByIsolateId(id);
    if (!thread) return;
    // A Flutter restart keeps the VM and loads the new code into a new isolate group.
    if (!this.knownGroupIds.has(isolateGroupId)) {
      this.knownGroupIds.add(isolateGroupId);
      if (thread === this.threads.main) this.staleDetector.recordRestart();
      this.breakpoints.updateSites();
      this.preparations.delete(thread);
    }
    await this.prepareThread(thread);
  }

  hasBreakpoints(paths: string[]): boolean {
    return this.breakpoints.findAffected(paths).length > 0;
  }

  async restoreBreakpoints(paths: string[], edits: Edit[]): Promise<void> {
    const { breakpoints, staleDetector } = this;
    const affected = breakpoints.findAffected(paths);
    const unresolved = affected.filter(({ resolved }) => !resolved);
    staleDetector.recordReload(paths);
    breakpoints.updateSites(affected);
    if (affected.length > 0)
      await this.updateThreads((thread) =>
        breakpoints.getIsolateBreakpoints(thread).syncBindings(new Set(paths)),
      );
    logRejection("breakpoints", staleDetector.checkBreakpoints(this.program.vm, unresolved));
    for (const thread of this.threads.all) {
      thread.inspector.clearClassCache();
      if (!thread.stopEvent) continue;
      thread.clearStackCache();
      this.client.invalidateStacks();
      logRejection("stack", reportStaleFrame(this, thread, edits));
    }
  }

  /** Adds the client's new `breakpoints` to the VM, and removes those that they replace. */
  async applyBreakpoints(breakpoints: ClientBreakpoint[]): Promise<void> {
    const unresolved = breakpoints.filter(({ resolved }) => !resolved);
    if (this.program.isRunning) this.breakpoints.updateSites(breakpoints);
    await Promise.all([
      this.applyConfiguration(),
      waitForSettlement(this.staleDetector.checkBreakpoints(this.program.vm, unresolved), ISOLATE_TIMEOUT_MS),
    ]);
    this.warmUpEvaluation();
  }

  /** Synchronizes the VM with the client's breakpoints and exception filters. */
  async applyConfiguration(): Promise<void> {
    await this.updateThreads(async (thread) => this.preparations.has(thread) && this.configureThread(thread));
  }

  private prepareThread(thread: Thread): Promise<unknown> {
    const preparation = this.preparations.get(thread) ?? this.configureThread(thread);
    this.preparations.set(thread, preparation);
    return preparation;
  }

  private configureThread(thread: Thread): Promise<unknown> {
    return Promise.allSettled([
      thread.call("setIsolatePauseMode", { exceptionPauseMode: this.exceptions.pauseMode }),
      this.breakpoints.getIsolateBreakpoints(thread).syncBindings(),
    ]);
  }

  private async updateThreads(updateThread: (thread: Thread) => Promise<unknown>): Promise<void> {
    await waitForSettlement(Promise.allSettled(this.threads.all.map(updateThread)), ISOLATE_TIMEOUT_MS);
  }

  private trackIsolates(vm: Vm): void {
    const { threads } = this;
    for (const thread of threads.all) threads.remove(thread);
    this.justMyCode.clear();
    for (const isolate of vm.isolates.values()) threads.add(isolate, vm);
    vm.service.on("event", (event) => this.handleEvent(vm, event));
    vm.service.once("close", () => {
      for (const thread of threads.all) if (thread.vm === vm) threads.remove(thread);
    });
  }

  private handleEvent(vm: Vm, event: VmEvent): void {
    const { kind, isolate: { id } = { id: "" } } = event;
    const isolate = vm.isolates.get(id);
    const thread = isolate ? this.threads.add(isolate, vm) : this.threads.findByIsolateId(id);
    if (!thread || this.isDisconnecting) return;
    const isDebugging = !this.program.options.noDebug && this.configuration.isDone;
    if (kind === "IsolateExit") this.threads.remove(thread);
    // The isolates of an attached program may not pause on start.
    else if (kind === "IsolateRunnable" && isDebugging) void this.prepareThread(thread);
    else if (kind === "BreakpointResolved")
      this.breakpoints.getIsolateBreakpoints(thread).handleResolved(event);
    else if (kind === "Logging") logRejection("log", this.console.printLogRecord(thread, event));
    else if (kind === "Inspect") logRejection("inspect", this.console.printInspectee(thread, event));
    else if (kind.startsWith("Pause")) logRejection("pause", handlePause(this, thread, event));
    else if (kind === "Resume") {
      this.threads.sendContinued(thread);
      thread.clearPauseState();
      this.warmUpEvaluation();
    }
  }

  /**
   * The VM compiles its evaluation code on first use. Once a breakpoint is resolved, this triggers that
   * compilation while the program runs, so that the first stop is fast. It is skipped if `canDetach` is true.
   */
  private warmUpEvaluation(): void {
    const [thread] = this.threads.all;
    if (!thread || thread === this.warmedThread || thread.isolate.pause || thread.step) return;
    if (this.program.canDetach || !this.configuration.breakpoints.all.some(({ resolved }) => resolved))
      return;
    this.warmedThread = thread;
    logRejection("warm-up", evaluateExpression(this, { thread }, "0"));
  }
}
