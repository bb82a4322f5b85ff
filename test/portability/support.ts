import { expect } from "vitest";
import type { createJsonClient } from "../cli/support/command.ts";
import { createValueSource, QUERY_LOOP_MAIN } from "../support/project.ts";

export const CONSTRAINED_ENV = {
  NODE_OPTIONS: `--import=${new URL("constraints.ts", import.meta.url).href}`,
};

export type JsonClient = ReturnType<typeof createJsonClient>;

/** `value()` calls `core()`, which is in `corePath`. Every line ends in CRLF. */
export function createLayeredFiles(coreUri: string, corePath: string) {
  const files = {
    "bin/main.dart": QUERY_LOOP_MAIN,
    "lib/value.dart": `import '${coreUri}';\nString value() => core();\n`,
    [corePath]: createValueSource("one").replace("value", "core"),
  };
  return Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, text.replaceAll("\n", "\r\n")]),
  );
}

export async function queryProgram(cli: JsonClient) {
  await cli.sendRequest("input", { text: "\n" });
  return (await cli.output.waitForLine(/^= /)).slice(2);
}

/** Expects that the last compile in `log` rebuilt only the changed file. */
export function expectNarrowRebuild(log: string) {
  expect(log.match(/changed \d+, rebuilt \d+/g)?.at(-1)).toBe("changed 1, rebuilt 1");
}
