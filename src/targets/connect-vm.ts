import * as v from "valibot";
import type { ToolContext } from "../sdk/pub.ts";
import { getErrorCode, getErrorMessage, UserError } from "../system/errors.ts";
import { logRejection } from "../system/log.ts";
import { waitForSettlement, raceAbort } from "../system/promises.ts";
import { parseServiceUri } from "../vm/address.ts";
import { VmService } from "../vm/service.ts";
import { waitForServiceInfo } from "../vm/service-info.ts";
import { Vm } from "../vm/vm.ts";

const RESPONSE_TIMEOUT_MS = 4000;

const FlagList = v.object({
  flags: v.array(v.object({ name: v.string(), valueAsString: v.optional(v.string()) })),
});

export interface VmAddress {
  vmServiceUri?: string;
  vmServiceInfoFile?: string;
}

/** No VM of that address is running, as when a service-info file remains from an earlier run. */
class VmEndedError extends UserError {}

/** Connects to a VM that another process started. A failure throws an error that names the cause. */
export async function connectToVm(
  { vmServiceUri, vmServiceInfoFile }: VmAddress,
  context: ToolContext,
): Promise<Vm> {
  if (vmServiceUri) return connectToUri(parseServiceUri(vmServiceUri), context.signal);
  if (!vmServiceInfoFile) {
    throw new UserError(
      'No program to attach to. Give the address of its VM service ("vmServiceUri"), or its --write-service-info file ("vmServiceInfoFile").',
    );
  }
  context.reportProgress(`Waiting for a VM to write ${vmServiceInfoFile}`);
  for (let endedUri: string | undefined; ;) {
    const uri = await waitForServiceInfo(vmServiceInfoFile, context.signal, endedUri);
    try {
      return await connectToUri(parseServiceUri(uri), context.signal);
    } catch (error) {
      if (!(error instanceof VmEndedError)) throw error;
      context.reportProgress(`The VM that wrote ${vmServiceInfoFile} has ended. Waiting for the next`);
      endedUri = uri;
    }
  }
}

async function connectToUri(uri: string, signal: AbortSignal): Promise<Vm> {
  const connecting = VmService.connect(uri);
  try {
    const checked = connecting.then(assertNotAot);
    if (!(await raceAbort(waitForSettlement(checked, RESPONSE_TIMEOUT_MS), signal)))
      throw new Error(`The connection timed out after ${RESPONSE_TIMEOUT_MS} ms.`);
    await checked;
    return await raceAbort(Vm.createFromService(await connecting), signal);
  } catch (error) {
    const closed = connecting.then((service) => service.close());
    logRejection("attach", closed);
    throw error instanceof UserError ? error : explainConnectionError(error, new URL(uri));
  }
}

async function assertNotAot(service: VmService): Promise<void> {
  const { flags } = v.parse(FlagList, await service.callUntyped("getFlagList", {}));
  if (!flags.some(({ name, valueAsString }) => name === "precompiled_mode" && valueAsString === "true"))
    return;
  throw new UserError(
    "That program is compiled ahead of time (AOT, or a Flutter profile build), so it cannot be reloaded or debugged. " +
      "Run it from source, or in debug mode.",
  );
}

// Messages contain only the host of the address, since its auth code is a secret.
function explainConnectionError(error: unknown, { host, port, pathname }: URL): UserError {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const message = getErrorMessage(cause);
  const status = /server response: (\d+)/.exec(message)?.[1];
  const refusedPort = getErrorCode(cause) === "ECONNREFUSED" ? /\d+$/.exec(message)?.[0] : undefined;
  if (refusedPort && port && refusedPort !== port) {
    return new UserError(
      `The VM at ${host} redirects its clients to DDS at port ${refusedPort}, which cannot be reached. ` +
        "Forward that port too, or start the program with --no-dds.",
    );
  }
  if (refusedPort) {
    return new VmEndedError(
      `Nothing is listening at ${host}. The program has ended, or was started without --enable-vm-service.`,
    );
  }
  if (getErrorCode(cause) === "ECONNRESET") {
    return new VmEndedError(
      `${host} closed the connection. If that port is forwarded, no VM is listening at its other end.`,
    );
  }
  if (status === "403" && pathname === "/") {
    return new UserError(
      `The VM at ${host} needs its auth code, the part of its address after the port. Paste the whole address.`,
    );
  }
  if (status === "403") {
    return new VmEndedError(
      `The VM at ${host} rejected the auth code. The code changes on each run, so paste the latest address.`,
    );
  }
  if (status) return new UserError(`${host} is not a Dart VM service: it responded with HTTP ${status}.`);
  if (message.includes("timed out"))
    return new UserError(
      `${host} does not respond as a Dart VM service. Check the address, and any firewall or tunnel.`,
    );
  return new UserError(`Could not connect to a Dart VM service at ${host}: ${message}`);
}
