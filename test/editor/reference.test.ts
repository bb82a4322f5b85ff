import { expect, test } from "vitest";
import { readReference, REFERENCE_UPDATERS } from "../../scripts/reference.ts";

test.each(Object.keys(REFERENCE_UPDATERS) as (keyof typeof REFERENCE_UPDATERS)[])(
  "%s matches the code; npm run reference updates it",
  async (file) => {
    const { actual, expected } = await readReference(file);
    expect(actual).toBe(expected);
  },
);
