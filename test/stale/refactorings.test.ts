import { expect, test } from "vitest";
import { launchRefactoring } from "./refactoring-fixture.ts";
import { REFACTORINGS } from "./refactorings.ts";

const cases = Object.entries(REFACTORINGS).map(([name, refactoring]) => ({ name, ...refactoring }));

test.each(cases.filter(({ rejection }) => !rejection))(
  "live: $name",
  async ({ code, expected, isUnobserved }) => {
    const { program, sendQuery, writeVersion } = await launchRefactoring(code);
    if (!isUnobserved) await sendQuery();
    writeVersion("after");
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    // The next load of the same files must keep each shim.
    writeVersion("after", "\n// A comment.");
    expect(await program.reload()).toMatchObject({ outcome: "applied", problems: [] });
    expect(await sendQuery()).toBe(expected);
  },
);

test.each(cases.filter(({ rejection }) => rejection))("rejected: $name", async (refactoring) => {
  const { code, expected, rejection = "", forced, isUnobserved } = refactoring;
  const { program, sendQuery, writeVersion } = await launchRefactoring(code);
  if (!isUnobserved) await sendQuery();
  writeVersion("after");
  const { outcome, problems, canForce = false } = await program.reload();
  expect({ outcome, canForce, status: program.status }).toEqual({
    outcome: "rejected",
    canForce: forced !== undefined,
    status: "restartNeeded",
  });
  expect(problems.map(({ message }) => message.slice(0, rejection.length))).toContain(rejection);
  expect(await sendQuery()).toBe(expected);
  expect((await program.reload("request", true)).outcome).toBe(canForce ? "applied" : "rejected");
  if (forced) expect((await sendQuery()).slice(0, forced.length)).toBe(forced);
});
