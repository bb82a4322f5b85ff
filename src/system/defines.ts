import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { registerSecret } from "./redaction.ts";

const DEFINE_FLAG = /^(-D|--define|--dart-define|--dart-define-from-file)(?:$|=|(?<=^-D))(.*)$/s;

/** Registers as a secret each value that `args`, the flags of `dart` or `flutter`, define. */
export function registerDefines(args: readonly string[], cwd: string): void {
  for (const [index, arg] of args.entries()) {
    const [, flag, inlineValue] = DEFINE_FLAG.exec(arg) ?? [];
    if (!flag) continue;
    const value = inlineValue || (args[index + 1] ?? "");
    // `dart run` splits a definition at commas, and the compiler does not.
    const definitions = flag.endsWith("-file")
      ? readDefines(resolve(cwd, value))
      : [value, ...value.split(",")];
    for (const definition of definitions) {
      const separatorIndex = definition.indexOf("=");
      if (separatorIndex < 0) continue;
      registerSecret(definition.slice(separatorIndex + 1));
      // Flutter passes this form to its build tools, and prints it under --verbose.
      registerSecret(Buffer.from(definition).toString("base64"));
    }
  }
}

/** Returns the `name=value` entries of a JSON or `.env` file. Flutter reports an invalid file itself. */
function readDefines(path: string): string[] {
  try {
    const text = readFileSync(path, "utf8");
    if (text.trimStart().startsWith("{")) {
      const entries = Object.entries(JSON.parse(text) as Record<string, unknown>);
      return entries.map(
        ([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
      );
    }
    return Object.entries(parseEnv(text)).map((entry) => entry.join("="));
  } catch {
    return [];
  }
}
