import { hasIdentifier } from "../../syntax/lookup.ts";

/** `inheritStdio` passes stdin to a child process. */
const STDIN_NAMES = ["stdin", "inheritStdio"];
/** Any other file is Dart source, because a script can have any name. */
const PACKAGE_METADATA_FILE = /\.(json|yaml|lock)$/;

/** Returns the first file that may read stdin. False positives are preferred to consuming the program's input. */
export function findStdinUse(files: Iterable<[path: string, text?: string]>): string | undefined {
  for (const [path, text = ""] of files) {
    if (PACKAGE_METADATA_FILE.test(path)) continue;
    if (/\/dev\/(stdin|tty)["']/.test(text) || STDIN_NAMES.some((name) => hasIdentifier(text, name)))
      return path;
  }
  return undefined;
}
