import * as v from "valibot";
import { isFailure } from "../../reload/report.ts";
import { UserError } from "../../system/errors.ts";
import { CAPABILITIES } from "../capabilities.ts";
import { ClientCapabilities } from "../client.ts";
import { createReportError } from "../lifecycle.ts";
import { defineDebuggeeHandler, defineHandler } from "../request.ts";

const AnyObject = v.looseObject({});
const DisconnectArguments = v.object({ terminateDebuggee: v.nullish(v.boolean(), true) });
const ReloadArguments = v.object({
  reason: v.nullish(v.string(), "request"),
  force: v.nullish(v.boolean(), false),
});
const ServiceCallArguments = v.object({ method: v.string(), params: v.nullish(AnyObject, {}) });
const DebugOptionArguments = v.partial(
  v.object({ debugSdkLibraries: v.boolean(), debugExternalPackageLibraries: v.boolean() }),
);

export const LIFECYCLE_HANDLERS = {
  initialize: defineHandler(ClientCapabilities, (capabilities, { client }) => {
    client.capabilities = capabilities;
    return CAPABILITIES;
  }),
  launch: defineHandler(AnyObject, (args, session) => session.startProgram({ ...args, request: "launch" })),
  attach: defineHandler(AnyObject, (args, session) => session.startProgram({ ...args, request: "attach" })),
  configurationDone: defineHandler(AnyObject, (_, session) => session.configuration.markDone()),
  terminate: defineHandler(AnyObject, (_, session) => session.stopSession()),
  disconnect: defineHandler(DisconnectArguments, ({ terminateDebuggee }, session) =>
    session.stopSession(terminateDebuggee ? "stop" : "detach"),
  ),
  restart: defineHandler(v.object({ arguments: v.nullish(AnyObject, {}) }), async (args, session) => {
    session.reportChangedArguments(args.arguments);
    const report = await session.restartProgram("request");
    if (isFailure(report.outcome)) throw createReportError(report, (await session.getDebuggee()).program);
  }),
  hotRestart: defineHandler(ReloadArguments, ({ reason }, session) => session.restartProgram(reason)),
  hotReload: defineDebuggeeHandler(ReloadArguments, ({ reason, force }, { program }) =>
    program.reload(reason, force),
  ),
  compileAhead: defineHandler(v.object({ path: v.string(), text: v.string() }), async (args, session) => {
    session.configuration.documents.setUnsavedText(args.path, args.text);
    return { compiled: await (await session.getDebuggee()).program.compileUnsavedText(args.path, args.text) };
  }),
  callService: defineDebuggeeHandler(ServiceCallArguments, ({ method, params }, { program: { vm } }) => {
    if (!vm) throw new UserError(`Cannot call method "${method}": the program has no VM service.`);
    return vm.service.callUntyped(vm.serviceMethods.get(method) ?? method, params);
  }),
  updateDebugOptions: defineDebuggeeHandler(DebugOptionArguments, (args, { options, client }) => {
    Object.assign(options, args);
    client.invalidateStacks();
  }),
};
