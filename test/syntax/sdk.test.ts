import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findSdk } from "../../src/sdk/find-sdk.ts";
import { isWellFormed } from "../../src/syntax/well-formed.ts";

const libDirectory = join((await findSdk()).root, "lib");

test("every source file of the SDK parses completely", () => {
  const files = readdirSync(libDirectory, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".dart"),
  );
  const malformedFiles = files.filter((file) => {
    const text = readFileSync(join(libDirectory, file), "utf8");
    // The web compilers' `native` bodies are not part of the language.
    return !isWellFormed(text.replace(/\snative;/g, ";"));
  });
  expect(files.length).toBeGreaterThan(300);
  expect(malformedFiles).toEqual([]);
});
