import { resolve } from "node:path";
import type { ProgramOptions } from "./options.ts";

export interface DartFlags {
  compiler: string[];
  vm: string[];
  packageConfig?: string;
}

type FlagOptions = Pick<ProgramOptions, "enableAsserts" | "vmAdditionalArgs" | "toolArgs" | "cwd">;

const FLAG_WITH_VALUE = /^(-D|--define|--enable-experiment|--packages)$/;

/** `dart run` is both compiler and VM. This assigns each of its flags to the process or processes that need it. */
export function splitDartFlags({ enableAsserts, vmAdditionalArgs, toolArgs, cwd }: FlagOptions): DartFlags {
  const flags: DartFlags = { compiler: [], vm: [] };
  const remaining = [...vmAdditionalArgs, ...toolArgs];
  for (let flag = remaining.shift(); flag !== undefined; flag = remaining.shift()) {
    if (FLAG_WITH_VALUE.test(flag)) flag += (flag === "-D" ? "" : "=") + (remaining.shift() ?? "");
    flag = flag.replace(/^--define=/, "-D");
    if (/^--(no-)?enable[-_]asserts$/.test(flag)) enableAsserts = !flag.startsWith("--no-");
    else if (flag.startsWith("--packages=")) flags.packageConfig = resolve(cwd, flag.replace(/^.*?=/, ""));
    else flags.vm.push(flag);
    if (/^(-D|--enable-experiment=)/.test(flag)) flags.compiler.push(flag);
  }
  if (enableAsserts) for (const list of [flags.compiler, flags.vm]) list.push("--enable-asserts");
  return flags;
}
