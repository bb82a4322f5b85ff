import { Option, type Command } from "commander";

const SESSION_HELP = `
Keys: r reload, R restart, v DevTools, h help, c clear, q quit. A program that
uses stdin keeps it; SIGUSR1 then reloads and SIGUSR2 restarts.

With --json, send one request per line on stdin: {"id":1,"request":"reload"}.
The requests are reload, restart, input (with "text" or "end") and quit.

The exit code is the program's once it has exited, and otherwise:
  0    you quit while the program was running
  1    the command failed
  64   the command line is invalid
  254  the program did not compile`;

export const appendValue = (value: string, previous: string[] = []): string[] => [...previous, value];

export function addCompilerOptions(command: Command): Command {
  return command
    .option("-D, --define <name=value>", "set a value for String.fromEnvironment (repeatable)", appendValue)
    .option("--enable-experiment <names>", "enable language experiments (repeatable)", appendValue)
    .option("--enable-asserts", "check assert statements")
    .option("--packages <file>", "use this package_config.json")
    .option("--sdk <directory>", "the Dart SDK (default: DART_SDK, then PATH, then install directories)")
    .addOption(createLogOption());
}

export function createLogOption(): Option {
  return new Option("--log <file>", "append a log of the compiler and the VM, with auth codes redacted");
}

/** Adds the options of `run` and `attach`. */
export function addSessionOptions(command: Command): Command {
  command
    .option("-d, --device <id>", "the device of a Flutter app")
    .option("--tool-arg <arg>", "pass an argument to flutter or the custom tool (repeatable)", appendValue)
    .option("--no-watch", "reload only on request")
    .option("--after-reload <expression>", "evaluate a Dart expression after each reload")
    .option("--restart-when-needed", "restart when an edit is rejected or cannot take effect")
    .option("--safe-mode", "rely on no SDK internals; slower")
    .option("--keys", "read keys even though the program uses stdin")
    .option("--no-keys", "never read keys")
    .option("--json", "print events and read requests as JSON lines");
  return addCompilerOptions(command).addHelpText("after", SESSION_HELP);
}
