import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import which from "which";
import type { Sdk } from "../../sdk/sdk.ts";
import { UserError } from "../../system/errors.ts";
import { runTool, type ProcessCommand } from "../../system/processes.ts";
import type { ProgramOptions } from "../options.ts";

export interface FlutterSetup {
  sdk: Sdk;
  cwd: string;
  customTool?: string;
  env?: Record<string, string>;
}

export function createFlutterCommand(
  { sdk, cwd, customTool, env }: FlutterSetup,
  args: string[],
): ProcessCommand {
  // On Windows this resolves to `flutter.bat`. The launcher fetches the Dart SDK and rebuilds the tool if necessary.
  return { executable: customTool || join(findFlutterRoot(sdk), "bin", "flutter"), args, cwd, env };
}

/** Runs a `flutter` command to completion, and returns its output. */
export async function runFlutterTool(
  setup: FlutterSetup,
  args: string[],
  signal?: AbortSignal,
): Promise<string> {
  const { code, output } = await runTool(createFlutterCommand(setup, args), signal);
  if (code !== 0) throw new UserError(`"flutter ${args.join(" ")}" failed:\n${output.trim()}`);
  return output;
}

/** A flag in `toolArgs` or `args` overrides `flutterMode`. */
export function getBuildMode({ toolArgs, args, flutterMode }: ProgramOptions): string {
  return [...toolArgs, ...args].find((flag) => /^--(profile|release)$/.test(flag))?.slice(2) ?? flutterMode;
}

export function createRunArguments(options: ProgramOptions, attachUri?: string): string[] {
  const { request, program, deviceId, flutterMode, toolArgs, args } = options;
  return [
    request === "attach" ? "attach" : "run",
    "--machine",
    // Without the pause, the errors of the first frame would be sent before we subscribe.
    ...(request === "launch" && getBuildMode(options) === "debug" ? ["--start-paused"] : []),
    ...(flutterMode === "debug" ? [] : [`--${flutterMode}`]),
    ...(deviceId ? ["--device-id", deviceId] : []),
    ...(attachUri ? ["--debug-uri", attachUri] : []),
    ...toolArgs,
    ...(program ? ["--target", program] : []),
    ...args,
  ];
}

function findFlutterRoot(sdk: Sdk): string {
  const executable = which.sync("flutter", { nothrow: true });
  const root = [
    resolve(sdk.root, "../../.."),
    process.env.FLUTTER_ROOT,
    executable && resolve(realpathSync(executable), "../.."),
  ].find((directory) => directory && existsSync(join(directory, "bin", "flutter")));
  if (root) return root;
  throw new UserError(
    "This is a Flutter project, and no Flutter SDK was found. Put flutter on PATH, " +
      "or set hotdart.sdkPath or FLUTTER_ROOT to its directory.",
  );
}
