import type { DebugProtocol } from "@vscode/debugprotocol";

const CONDITION_SUPPORT = {
  supportsCondition: true,
  conditionDescription: "A Dart expression about `error`, such as: error is FormatException",
};

export const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsRestartRequest: true,
  supportsTerminateRequest: true,
  supportsANSIStyling: true,

  supportsConditionalBreakpoints: true,
  supportsHitConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsFunctionBreakpoints: true,
  supportsBreakpointLocationsRequest: true,

  supportsExceptionInfoRequest: true,
  supportsExceptionFilterOptions: true,
  exceptionBreakpointFilters: [
    { filter: "All", label: "All Exceptions", default: false, ...CONDITION_SUPPORT },
    { filter: "Unhandled", label: "Uncaught Exceptions", default: true, ...CONDITION_SUPPORT },
  ],

  supportsRestartFrame: true,
  supportsSteppingGranularity: true,
  supportsDelayedStackTraceLoading: true,
  supportsLoadedSourcesRequest: true,

  supportsEvaluateForHovers: true,
  supportsClipboardContext: true,
  supportsValueFormattingOptions: true,
  supportsSetVariable: true,
  supportsSetExpression: true,
  supportsCompletionsRequest: true,
  completionTriggerCharacters: ["."],
};
