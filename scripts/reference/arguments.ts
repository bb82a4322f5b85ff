import { toJsonSchema, type JsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { DebugArguments } from "../../src/debug/arguments.ts";
import { ProgramArgumentsSchema } from "../../src/targets/options.ts";

export const DEBUG_REQUESTS = ["launch", "attach"] as const;
type DebugRequestKind = (typeof DEBUG_REQUESTS)[number];

// VS Code documents `request` and `noDebug` itself.
const DocumentedArgumentsSchema = v.omit(
  v.object({ ...ProgramArgumentsSchema.entries, ...DebugArguments.entries }),
  ["request", "noDebug"],
);

/** The request that accepts each argument, and its description if the schema has none. */
const ARGUMENT_METADATA: Partial<Record<string, [DebugRequestKind | "both", string?]>> = {
  console: ["launch"],
  traceMicrotasks: ["launch"],
  program: [
    "both",
    "The Dart file that has `main`. Without it, a launch finds the entry point and an attach queries the VM.",
  ],
  args: ["launch", "Arguments for the program."],
  cwd: ["both", "The working directory, and the base of relative paths. By default, the program's package."],
  env: ["launch", "Variables to add to the program's environment."],
  enableAsserts: ["launch", "Check `assert` statements."],
  toolArgs: ["both", "Options for `dart`, such as `-Dname=value`, or for `flutter` or the custom tool."],
  vmAdditionalArgs: ["launch", "Flags for the Dart VM."],
  sdkPath: ["both", "The SDK directory for this program. It overrides the setting."],
  watch: ["both", "Reload when another program changes a source. Saves follow `hotdart.reloadOnSave`."],
  afterReload: [
    "both",
    "A Dart expression to evaluate in the root library after each reload, such as `rebuildRoutes()`.",
  ],
  restartWhenNeeded: [
    "both",
    "Restart, losing the program's state, when an edit is rejected or cannot take effect.",
  ],
  safeMode: ["both", "Rely on no SDK internals. Reloads and restarts are slower."],
  mode: ["launch", "Run from a kernel, an AppJIT snapshot or AOT code. Only `jit` reloads and debugs."],
  trainingArgs: [
    "launch",
    "With `app-jit`: the arguments of a training run, whose compiled code the snapshot keeps.",
  ],
  customTool: ["both", "A program to start in place of the Dart VM, or of `flutter`."],
  vmServiceUri: ["attach", "The VM service's address, a DevTools link, or the line that the VM printed."],
  vmServiceInfoFile: [
    "attach",
    "The file that the VM's `--write-service-info` names. It need not exist yet.",
  ],
  localRoot: ["attach", "The local directory that corresponds to `remoteRoot`. By default, `cwd`."],
  remoteRoot: [
    "attach",
    "The path of `localRoot` where the program was compiled. By default, it is inferred.",
  ],
  deviceId: [
    "both",
    "The Flutter device, as `flutter devices` names it. Without it, a launch prompts for one.",
  ],
  flutterMode: ["launch", "Flutter's build mode. Only `debug` reloads and debugs."],
};

export interface DocumentedArgument {
  name: string;
  requests: readonly DebugRequestKind[];
  schema: JsonSchema & { markdownDescription: string };
}

export function getDocumentedArguments(): DocumentedArgument[] {
  const { properties = {} } = toJsonSchema(DocumentedArgumentsSchema, { typeMode: "input" });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = property as JsonSchema;
    const [request = "both", markdownDescription = description] = ARGUMENT_METADATA[name] ?? [];
    if (!markdownDescription)
      throw new Error(`Argument "${name}" has no description. Add v.description to its schema.`);
    return {
      name,
      requests: request === "both" ? DEBUG_REQUESTS : [request],
      schema: { ...schema, markdownDescription },
    };
  });
}
