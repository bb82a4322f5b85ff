import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { tokenizeWithGrammar } from "./tokenize.ts";

const libDirectory = path.join(process.env.DART_SDK!, "lib");
const allFiles = readdirSync(libDirectory, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".dart"))
  .sort();

/** A seeded sample keeps the test fast. `HOTDART_TEST_ALL_SDK_FILES=1` selects every file. */
const [files] = process.env.HOTDART_TEST_ALL_SDK_FILES
  ? [allFiles]
  : await fc.sample<string[]>(fc.shuffledSubarray(allFiles, { minLength: 80, maxLength: 80 }), {
      seed: 1,
      numRuns: 1,
      plugins: [fc.unbiased()],
    });

// Braces are scopes too, so this detects a string or comment scope that consumes a brace, even if it closes
// later.
test(`${files.length} files of the SDK end at the root scope`, () => {
  expect(files.length).toBeGreaterThanOrEqual(80);
  const unbalancedFiles = files.filter(
    (file) => !tokenizeWithGrammar(readFileSync(path.join(libDirectory, file), "utf8")).endsAtRoot,
  );
  expect(unbalancedFiles).toEqual([]);
});
