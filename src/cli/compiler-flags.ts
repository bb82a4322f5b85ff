import { findSdk } from "../sdk/find-sdk.ts";
import type { Sdk } from "../sdk/sdk.ts";

/** The options of every command that compiles. */
export interface CompilerFlags {
  define?: string[];
  enableExperiment?: string[];
  enableAsserts?: boolean;
  packages?: string;
  sdk?: string;
  log?: string;
}

/** Returns the flags in the syntax of `dart run`. */
export function formatDartFlags({ define = [], enableExperiment = [], packages }: CompilerFlags): string[] {
  return [
    ...define.map((definition) => `-D${definition}`),
    ...enableExperiment.map((names) => `--enable-experiment=${names}`),
    ...(packages === undefined ? [] : [`--packages=${packages}`]),
  ];
}

export function selectSdk({ sdk }: CompilerFlags, program: string | undefined): Promise<Sdk> {
  return findSdk({
    override: sdk === undefined ? undefined : { path: sdk, optionName: "--sdk" },
    packagePath: program,
    reportProgress: (message) => void process.stderr.write(`${message}\n`),
  });
}
