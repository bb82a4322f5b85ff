import { Argument, Command, Option } from "commander";
import { version } from "../../package.json";
import { ARTIFACT_KINDS, FLUTTER_MODES, RUN_MODES, type ArtifactKind } from "../targets/modes.ts";
import type { BuildFlags } from "./build.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import type { SessionFlags } from "./session-flags.ts";
import { addCompilerOptions, addSessionOptions, appendValue, createLogOption } from "./shared-options.ts";

/** Each command imports its implementation lazily, to keep the startup time of the others low. */
export function createCommand(cliPath: string): Command {
  const hotdart = new Command("hotdart")
    .description("Fast Dart hot reload that always says what is running.")
    .version(version, "-v, --version", "print the version")
    .helpOption("-h, --help", "print help")
    .helpCommand("help [command]", "print help for a command")
    .showHelpAfterError("Add --help to see the usage.")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .enablePositionalOptions()
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT_CODES.usage))
    .addHelpText("after", "\nExample:\n  hotdart run bin/server.dart --port 8080");
  defineRunCommand(hotdart.command("run"));
  defineAttachCommand(hotdart.command("attach"));
  defineBuildCommand(hotdart.command("build"));
  hotdart
    .command("dap")
    .description("serve the Debug Adapter Protocol on stdio, for an editor")
    .addOption(createLogOption())
    .action(async ({ log }: { log?: string }) => {
      const { openLog, serveStdio } = await import("./adapter.ts");
      openLog(log);
      serveStdio(cliPath);
    });
  hotdart
    .command("terminal-host", { hidden: true })
    .argument("[args...]")
    .passThroughOptions()
    .action(async (args: string[]) => (await import("./adapter.ts")).runTerminalHost(args));
  return hotdart;
}

function defineRunCommand(run: Command): void {
  run
    .description("run a program, and reload it when its files change")
    .argument("<program>", "the Dart file that has main()")
    .argument("[args...]", "arguments for the program, even those that look like options")
    .passThroughOptions()
    .option("--exit", "exit when the program exits or does not compile, instead of waiting for a change")
    .addOption(new Option("--mode <mode>", "the run mode; only jit, the default, reloads").choices(RUN_MODES))
    .option("--vm-arg <flag>", "pass a flag to the Dart VM (repeatable)", appendValue)
    .option("--custom-tool <path>", "start this host program in place of the Dart VM or flutter")
    .addOption(new Option("--flutter-mode <mode>", "the build mode of a Flutter app").choices(FLUTTER_MODES));
  addSessionOptions(run).action(async (program: string, args: string[], flags: SessionFlags) => {
    const { launchCliProgram } = await import("./actions.ts");
    await launchCliProgram({ ...flags, program, args });
  });
}

function defineAttachCommand(attach: Command): void {
  attach
    .description("reload a Dart VM that is already running")
    .argument("[uri]", "its VM service address, in any form that a tool prints")
    .option("--info-file <file>", "wait for the address in this --write-service-info file")
    .option("--program <file>", "the Dart file that has main() (default: the VM's root library)")
    .option("--local-root <directory>", "the local path of --remote-root (default: the working directory)")
    .option("--remote-root <directory>", "the project's path where the program was compiled");
  type AttachFlags = SessionFlags & { infoFile?: string };
  addSessionOptions(attach).action(async (vmServiceUri: string | undefined, flags: AttachFlags) => {
    // The title overwrites the arguments, in which other users could read the auth code.
    if (vmServiceUri) process.title = "hotdart attach";
    const { launchCliProgram } = await import("./actions.ts");
    await launchCliProgram({ ...flags, request: "attach", vmServiceUri, vmServiceInfoFile: flags.infoFile });
  });
}

function defineBuildCommand(command: Command): void {
  command
    .description("compile to a kernel, a snapshot or an executable")
    .addArgument(new Argument("<kind>", "the artifact kind").choices(ARTIFACT_KINDS))
    .argument("<program>", "the Dart file that has main()")
    .argument("[args...]", "arguments for --train; put -- before any that look like options")
    .option("-o, --output <path>", "the output file or directory (default: the package's build directory)")
    .option("--train", "warm a jit-snapshot with one run of the program, which must exit by itself");
  addCompilerOptions(command).action(
    async (kind: ArtifactKind, program: string, args: string[], flags: BuildFlags & { train?: boolean }) => {
      if (flags.train && kind !== "jit-snapshot")
        command.error(`error: --train needs jit-snapshot, not ${kind}`);
      if (args.length > 0 && !flags.train) command.error("error: arguments for the program need --train");
      const { runBuild } = await import("./actions.ts");
      await runBuild(kind, program, { ...flags, trainingArgs: flags.train ? args : undefined });
    },
  );
}
