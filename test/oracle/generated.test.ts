import { expect, test } from "vitest";
import { sdk } from "../support/program.ts";
import { compareKernels } from "./compare-kernels.ts";
import { compareOutput } from "./compare-output.ts";
import { generateScenario, RULES } from "./generator.ts";
import { mutatePackage } from "./package-mutator.ts";
import type { Scenario } from "./scenario.ts";
import { describeMismatch, shrinkScenario } from "./shrink.ts";

const SEED = Number(process.env.HOTDART_PROPERTY_SEED ?? 1);
const RULES_PER_PROGRAM = 2;
const EDIT_COUNT = 40;

const ruleGroups = Object.values(
  Object.groupBy(Object.keys(RULES), (_, index) => Math.floor(index / RULES_PER_PROGRAM)),
);

async function expectEqualKernels(scenario: Scenario) {
  const { steps, mismatch } = await compareKernels(sdk, scenario);
  if (mismatch) expect.fail(await describeMismatch(sdk, scenario, mismatch));
  expect(steps[0]?.hasErrors).toBe(false);
  expect(steps.some(({ hasOverrides }) => hasOverrides)).toBe(true);
}

test.each(ruleGroups.map((names) => ({ names })))(
  "edits of $names compile as a cold compile does",
  ({ names }) => expectEqualKernels(generateScenario(SEED, EDIT_COUNT, names)),
);

// Edit 17 imports a file that was malformed when it last left the program.
test("a file that returns to the program is read again", () => expectEqualKernels(generateScenario(68, 17)));

test("mutations of a package compile as a cold compile does", () =>
  expectEqualKernels(mutatePackage(generateScenario(SEED, 0)[0].files, SEED, EDIT_COUNT)));

test("a restarted program prints what dart run prints", async () => {
  const results = await compareOutput(sdk, generateScenario(SEED, 5));
  expect(results[0]?.expected).toMatch(/\ndone\n$/);
  for (const { label, actual, expected } of results) expect(actual, label).toBe(expected);
});

test("shrinking keeps only the edit and the lines that a failure needs", async () => {
  const createVersion = (line: string) => ({ label: line, files: { "a.dart": `unused\nneeded\n${line}` } });
  const scenario: Scenario = [createVersion("0"), ...["1", "2", "3", "4"].map(createVersion)];
  const isFailing = (candidate: Scenario) =>
    Promise.resolve(/needed\n1,.*needed\n4/s.test(candidate.map(({ files }) => files["a.dart"]).join()));
  const smallest = await shrinkScenario(scenario, isFailing);
  expect(smallest.map(({ files }) => files["a.dart"])).toEqual(["needed\n1", "needed\n4"]);
});

test.each([13, 54])("the libraries of a rejected compile can be written again, for seed %i", (seed) =>
  expectEqualKernels(generateScenario(seed, 20)),
);
