import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import * as v from "valibot";
import { findPackageRoot } from "../sdk/packages.ts";
import { UserError } from "../system/errors.ts";
import { resolveFileUri } from "../system/file-uris.ts";
import { normalizePath } from "../system/paths.ts";
import { FLUTTER_MODES, RUN_MODES } from "./modes.ts";

const optionalString = v.optional(v.string());
const stringList = v.optional(v.array(v.string()), []);

/** Launch and attach arguments, as `launch.json` has them. Unknown ones are ignored. */
export const ProgramArgumentsSchema = v.object({
  request: v.optional(v.picklist(["launch", "attach"]), "launch"),
  program: optionalString,
  args: stringList,
  cwd: optionalString,
  env: v.optional(
    v.record(v.string(), v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.toString())),
    {},
  ),
  noDebug: v.optional(v.boolean(), false),
  enableAsserts: v.optional(v.boolean(), true),
  toolArgs: stringList,
  vmAdditionalArgs: stringList,
  sdkPath: optionalString,
  watch: v.optional(v.boolean(), true),
  afterReload: optionalString,
  restartWhenNeeded: v.optional(v.boolean(), false),
  /** Turns off every flag of `SdkCapabilities`. */
  safeMode: v.optional(v.boolean(), false),
  /** Kernel JIT, an AppJIT snapshot, or AOT. Only `jit` reloads and debugs. */
  mode: v.optional(v.picklist(RUN_MODES), "jit"),
  /** AppJIT: run the program once with these arguments to warm the snapshot. It must exit by itself. */
  trainingArgs: v.optional(v.array(v.string())),
  /** A program to start in place of the Dart VM, or of `flutter`. It receives `toolArgs`. */
  customTool: optionalString,
  /** Attach: the VM service's address, in any form that a tool prints. */
  vmServiceUri: optionalString,
  /** Attach: the file that the VM's `--write-service-info` names. It need not exist yet. */
  vmServiceInfoFile: optionalString,
  /** Attach: the local directory that is `remoteRoot` where the program was compiled. By default, `cwd`. */
  localRoot: optionalString,
  /** Attach: the path of `localRoot` where the program was compiled. By default, it is inferred. */
  remoteRoot: optionalString,
  /** Flutter: the device to run on, as `flutter devices` names it. */
  deviceId: optionalString,
  /** Flutter: the build mode. Only `debug` reloads and debugs. */
  flutterMode: v.optional(v.picklist(FLUTTER_MODES), "debug"),
});

export type ProgramArguments = v.InferInput<typeof ProgramArgumentsSchema>;

/** Validated, with absolute paths. `program` is empty for an attach that reads it from the VM. */
export type ProgramOptions = v.InferOutput<typeof ProgramArgumentsSchema> & { program: string; cwd: string };

export function parseArguments<S extends v.GenericSchema>(schema: S, input: unknown): v.InferOutput<S> {
  const parsed = v.safeParse(schema, input);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const name = v.getDotPath(issue);
  const subject = name === null ? "The arguments" : `"${name}"`;
  throw new UserError(`${subject} must be ${issue.expected ?? "valid"}, not ${issue.received}.`);
}

export function assertProgramExists(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  throw new UserError(`The program ${path} is not an existing file. Name the Dart file that has main().`);
}

/** A DAP client whose `pathFormat` is `uri` may use that format in its launch arguments too. */
function parsePathOrUri(value: string): string {
  return (value.startsWith("file:") && resolveFileUri(value)) || value;
}

export function parseOptions(input: unknown): ProgramOptions {
  const options = parseArguments(ProgramArgumentsSchema, input);
  const directory = normalizePath(parsePathOrUri(options.cwd ?? "."));
  if (options.cwd && !statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`"cwd" is not an existing directory: ${directory}.`);
  }
  const resolvePath = (path?: string): string | undefined =>
    path && normalizePath(resolve(directory, parsePathOrUri(path)));
  const program = resolvePath(options.program) ?? "";
  if (program) assertProgramExists(program);
  else if (options.request === "launch")
    throw new UserError('"program" is missing. Set it to the Dart file that has main().');
  const { customTool } = options;
  return {
    ...options,
    program,
    cwd: options.cwd || !program ? directory : findPackageRoot(program),
    vmServiceInfoFile: resolvePath(options.vmServiceInfoFile),
    localRoot: resolvePath(options.localRoot),
    // A bare name is a command on PATH.
    customTool: customTool && basename(customTool) !== customTool ? resolvePath(customTool) : customTool,
  };
}
