import { resolve } from "node:path";
import { InvalidArgumentError, type Command } from "commander";

export function parseCount(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError("Expected a non-negative integer.");
  return Number(value);
}

/** `npm run` changes the working directory. */
export function parsePath(path: string): string {
  return resolve(process.env.INIT_CWD ?? "", path);
}

/** Adds the options of `HistoryOptions`. */
export function addHistoryOptions(command: Command): Command {
  return command
    .option(
      "--repository <directory>",
      'replay the commits of this package; run "dart pub get" there first',
      parsePath,
    )
    .option("--revision <name>", "the last commit to replay", "HEAD")
    .option("--commits <count>", "the number of commits to replay", parseCount, 40)
    .option("--example <path>", "a program of the package, to run during the replay");
}
