import * as v from "valibot";

const defineFlag = (description: string): v.GenericSchema<boolean | undefined, boolean> =>
  v.optional(v.pipe(v.boolean(), v.description(description)), false);

/** The launch and attach arguments that only the debugger reads. `targets/options.ts` has the others. */
export const DebugArguments = v.object({
  console: v.optional(
    v.pipe(
      v.picklist(["debugConsole", "terminal", "externalTerminal"]),
      v.description("Where the program's input and output go. A terminal gives it a real TTY."),
    ),
    "debugConsole",
  ),
  debugSdkLibraries: defineFlag("Step into the Dart SDK's libraries."),
  debugExternalPackageLibraries: defineFlag("Step into packages from pub, git and the Flutter SDK."),
  evaluateToStringInDebugViews: defineFlag("Show objects by calling toString(), not by their fields."),
  traceMicrotasks: defineFlag(
    "Record where each microtask was scheduled, for the Event Loop scope. It slows asynchronous code.",
  ),
});

export type DebugOptions = v.InferOutput<typeof DebugArguments>;
