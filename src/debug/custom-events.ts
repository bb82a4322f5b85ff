import type { Program } from "../reload/program.ts";
import type { Report } from "../reload/report.ts";
import type { Vm } from "../vm/vm.ts";
import type { DebugClient } from "./client.ts";

export function forwardCustomEvents(program: Program, client: DebugClient): void {
  program.on("vm", (vm) => forwardVmEvents(vm, client));
  const sendReport = (report: Report): void => client.sendEvent("hotdart.reload", report);
  program.on("report", sendReport).on("reportRevised", sendReport);
}

/** Sends the custom events of the SDK's adapter, which editors' Dart plug-ins subscribe to. */
function forwardVmEvents({ service, isolates }: Vm, client: DebugClient): void {
  const sendUri = (): void => client.sendEvent("dart.debuggerUris", { vmServiceUri: service.socketUri });
  const sendExtension = (extensionRPC: string, isolateId?: string): void =>
    client.sendEvent("dart.serviceExtensionAdded", { extensionRPC, isolateId });
  sendUri();
  for (const { id, extensions } of isolates.values()) for (const name of extensions) sendExtension(name, id);
  service.on("event", (event) => {
    const { kind, extensionRPC, isolate } = event;
    const registration = { service: event.service, method: event.method };
    if (extensionRPC) sendExtension(extensionRPC, isolate?.id);
    else if (kind === "DartDevelopmentServiceConnected") sendUri();
    else if (kind === "ServiceRegistered") client.sendEvent("dart.serviceRegistered", registration);
    else if (kind === "ServiceUnregistered") client.sendEvent("dart.serviceUnregistered", registration);
  });
}
