import { UserError } from "../system/errors.ts";
import { ErrorCode, hasRpcCode, type ReloadReport } from "./protocol.ts";
import type { Vm } from "./vm.ts";

/** Reloads an isolate group through any one of its isolates. Returns undefined if all have exited. */
export async function reloadGroup(
  vm: Vm,
  groupId: string,
  options: { rootLibUri: string; pause?: boolean },
): Promise<ReloadReport | undefined> {
  for (const isolate of vm.isolates.values()) {
    if (isolate.isolateGroupId !== groupId) continue;
    try {
      const report = await vm.service.call("reloadSources", { isolateId: isolate.id, ...options });
      if (report.type !== "Sentinel") return report;
    } catch (error) {
      // Another client is reloading. The VM handles requests in order, so that completes before the retry.
      if (hasRpcCode(error, ErrorCode.isolateIsReloading)) return reloadGroup(vm, groupId, options);
      if (hasRpcCode(error, ErrorCode.isolateCannotBeReloaded)) {
        throw new UserError("The VM cannot reload after an unhandled exception. Restart the program.");
      }
      // An isolate that is still starting, or has exited, is skipped.
      if (!hasRpcCode(error, ErrorCode.isolateMustBeRunnable) && vm.isolates.has(isolate.id)) throw error;
    }
  }
  return undefined;
}
