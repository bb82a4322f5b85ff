import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mapPosition } from "../../src/debug/sources/line-map.ts";

test("a line is mapped through insertions, deletions, indentation and line endings", async () => {
  const lineEdit = fc.record({ isKept: fc.boolean(), insertedCount: fc.nat(3), indent: fc.nat(4) });
  const property = fc.property(fc.array(lineEdit), fc.constantFrom("\n", "\r\n"), (lineEdits, lineEnding) => {
    const createStatement = (index: number) => `call${index}();`;
    const newLines = lineEdits.flatMap(({ isKept, insertedCount, indent }, index) => [
      ...Array<string>(insertedCount).fill("// new"),
      ...(isKept ? [" ".repeat(indent) + createStatement(index)] : []),
    ]);
    const oldText = lineEdits.map((_, index) => createStatement(index)).join("\n");
    lineEdits.forEach(({ isKept, indent }, index) => {
      if (!isKept) return;
      expect(mapPosition(oldText, newLines.join(lineEnding), { line: index + 1, column: 2 })).toEqual({
        line: newLines.findIndex((line) => line.trim() === createStatement(index)) + 1,
        column: 2 + indent,
      });
    });
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ["edited below a new line", "a();\nreturn x + 1;\n}", "a();\nlog();\nreturn x + 2;\n}", 3],
  ["moved", "a();\nmoved();\nb();\nc();\nd();", "a();\nb();\nc();\nd();\nmoved();", 5],
  ["rewritten", "a();\none();\nb();", "a();\nvar x = 2\nb();", 2],
  ["deleted", "a();\nremoved();\nb();", "a();\nb();", undefined],
])("mapPosition handles a line that is %s", (_, oldText, newText, line) => {
  expect(mapPosition(oldText, newText, { line: 2 })?.line).toBe(line);
});
