import { expect, test } from "vitest";
import { sdk } from "../support/program.ts";
import { compareState } from "./compare-state.ts";

const SEED = Number(process.env.HOTDART_PROPERTY_SEED ?? 6);

test("refactorings never break a running program, and each difference from dart run is listed", async () => {
  const steps = await compareState(sdk, SEED, 40);
  expect(steps.flatMap(({ failure }) => failure ?? []).join("\n")).toBe("");
  expect(new Set(steps.map(({ outcome }) => outcome))).toEqual(new Set(["applied", "rejected"]));
});
