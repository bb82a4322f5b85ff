import type { ToolFailure } from "../../reloaders/tool-errors.ts";
import { UserError } from "../../system/errors.ts";
import { ErrorCode, RpcError } from "../../vm/protocol.ts";
import type { Vm } from "../../vm/vm.ts";

/** Calls the service `name` of the tool that started `vm`. */
export async function callOwner(
  vm: Vm,
  name: "reloadSources" | "hotRestart",
  params: object,
): Promise<{ response?: unknown; failure?: ToolFailure }> {
  const method = vm.serviceMethods.get(name);
  if (!method) {
    throw new UserError(
      `The tool that started the program does not offer ${name}, or has disconnected. Attach again to reload without it.`,
    );
  }
  try {
    return { response: await vm.service.callUntyped(method, params) };
  } catch (error) {
    if (!(error instanceof RpcError)) throw error;
    if (error.code !== ErrorCode.serviceThrew) return { failure: { message: error.message } };
    // The flutter tool responds only with "Unable to reload sources: (-32603)".
    const message = error.message.replace(/: \(-?\d+\)\s*$/, "");
    return { failure: { message: `${message}. See the output of the tool that started the program.` } };
  }
}
