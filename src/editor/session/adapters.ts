import * as vscode from "vscode";
import type { DebugAdapter } from "../../debug/debug-adapter.ts";
import type { WarmPool } from "../../targets/local/warm-pool.ts";
import { getUnsavedText } from "../documents.ts";
import { loadCore } from "../load-core.ts";
import type { SessionRegistry } from "./sessions.ts";

/** Runs adapters in the extension host, so that a save triggers a reload without a round trip to the renderer. */
export class DebugAdapterFactory implements vscode.DebugAdapterDescriptorFactory {
  private readonly adapters = new Set<DebugAdapter>();
  private warmPool: WarmPool | undefined;

  constructor(
    private readonly cliPath: string,
    private readonly sessions: SessionRegistry,
  ) {}

  async createDebugAdapterDescriptor(session: vscode.DebugSession): Promise<vscode.DebugAdapterDescriptor> {
    const core = await loadCore();
    const adapter = new core.DebugAdapter({
      cliPath: this.cliPath,
      warmPool: (this.warmPool ??= new core.WarmPool()),
      onProgram: (program) => this.sessions.add(session, program),
      getUnsavedText,
    });
    this.adapters.add(adapter);
    adapter.once("ended", () => this.adapters.delete(adapter));
    // oxlint-disable-next-line typescript/no-unsafe-class-instance-assignment -- The editor only calls its methods.
    return new vscode.DebugAdapterInlineImplementation(adapter);
  }

  /** Launched programs exit with this process, but attached programs need their breakpoints removed. */
  async shutDownAdapters(): Promise<void> {
    await Promise.allSettled(this.adapters.values().map((adapter) => adapter.stopSession()));
    await this.warmPool?.dispose();
  }
}
