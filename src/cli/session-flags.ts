import { parseOptions, type ProgramArguments, type ProgramOptions } from "../targets/options.ts";
import { isFlutterProject } from "../targets/flutter/project.ts";
import { formatDartFlags, type CompilerFlags } from "./compiler-flags.ts";

/** The arguments of `run` and `attach`. Those with a launch argument's name are passed through unchanged. */
export interface SessionFlags extends CompilerFlags, ProgramArguments {
  /** When undefined, keys are enabled unless the program uses stdin. */
  keys?: boolean;
  json?: boolean;
  exit?: boolean;
  vmArg?: string[];
  toolArg?: string[];
  device?: string;
}

export function createProgramOptions(flags: SessionFlags): ProgramOptions {
  const options = parseOptions({
    ...flags,
    cwd: process.cwd(),
    noDebug: true,
    enableAsserts: flags.enableAsserts ?? false,
    vmAdditionalArgs: [...formatDartFlags(flags), ...(flags.vmArg ?? [])],
    toolArgs: flags.toolArg,
    deviceId: flags.device,
  });
  if (!flags.define || !isFlutterProject(options.program || options.cwd)) return options;
  const defines = flags.define.map((definition) => `--dart-define=${definition}`);
  return { ...options, toolArgs: [...options.toolArgs, ...defines] };
}
