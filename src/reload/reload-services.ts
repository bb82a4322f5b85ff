import { setImmediate } from "node:timers/promises";
import { logRejection } from "../system/log.ts";
import { waitForSettlement } from "../system/promises.ts";
import { ErrorCode, RpcError } from "../vm/protocol.ts";
import type { Vm } from "../vm/vm.ts";
import { isFailure, type Report } from "./report.ts";

const FLUSH_TIMEOUT_MS = 500;

type Reloadable = Record<"reload" | "restart", (reason: string) => Promise<Report>>;

/** The `reloadSources` and `hotRestart` services of the Flutter tool, which DevTools and agents call. */
export class ReloadServices {
  private readonly program: Reloadable;
  private readonly pendingRestarts = new Set<PromiseWithResolvers<object>>();

  constructor(program: Reloadable) {
    this.program = program;
  }

  registerServices({ service }: Vm): void {
    const registrations = [
      service.registerService("hotRestart", () => this.handleRestart()),
      service.registerService("reloadSources", () => this.program.reload("service").then(createResponse)),
    ];
    logRejection("services", Promise.all(registrations));
  }

  /** A restart ends the VM that carries its response, so that is sent first, with the address of `nextVm`. */
  async respondToRestarts(oldVm: Vm | undefined, nextVm: Vm | undefined): Promise<void> {
    if (!oldVm || this.pendingRestarts.size === 0) return;
    for (const { resolve } of this.pendingRestarts)
      resolve({ type: "Success", vmServiceUri: nextVm?.service.uri });
    await setImmediate();
    // The VM responds to this call after it has forwarded the earlier messages.
    await waitForSettlement(oldVm.service.call("getVM", {}), FLUSH_TIMEOUT_MS);
  }

  private handleRestart(): Promise<object> {
    const response = Promise.withResolvers<object>();
    this.pendingRestarts.add(response);
    this.program.restart("service").then(createResponse).then(response.resolve, response.reject);
    return response.promise.finally(() => this.pendingRestarts.delete(response));
  }
}

/** An error has the format of the compiler and the Flutter tool, for the programs that parse those. */
function createResponse(report: Report): object {
  const { outcome, problems } = report;
  if (!isFailure(outcome)) return { type: "Success", report };
  const lines = problems.map(({ path, line = 1, column = 1, message }) =>
    outcome === "compileError" && path ? `${path}:${line}:${column}: Error: ${message}` : message,
  );
  const prefix = outcome === "rejected" ? "Reload rejected: " : "";
  throw new RpcError(ErrorCode.internal, prefix + lines.join("\n"));
}
