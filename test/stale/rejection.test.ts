import { expect, test } from "vitest";
import { explainRejection } from "../../src/analysis/rejection.ts";
import { launchProgram } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";

const TYPES = `part of 'value.dart';
class Box {}
class Base<T> {}
class Sub extends Base<int> {}
class Pair { final int a, b; const Pair(this.a, this.b); }
class _Unit { const _Unit(); }
class Kind {}
enum Mode { on }
base class Handle {}
final kept = [Box(), Sub(), const Pair(1, 2), const _Unit(), Kind(), Mode.on, Handle()];
`;
const LIBRARY = "import 'dart:nativewrappers';\npart 'types.dart';\nvalue() => kept.length;\n";

const REJECTED_EDITS: [expectedText: string, line: number, column: number, ...edits: [string, string][]][] = [
  ["Box changed its number of type parameters from 0 to 2", 2, 7, ["Box {", "Box<K, V extends Map<K, K>> {"]],
  ["Sub has a new superclass or mixin", 4, 7, ["extends Base<int>", "implements Base<int>"]],
  ["Pair is a const class, and a field of it was removed", 5, 7, ["a, b;", "a;"], ["this.b", "b"]],
  [
    "Pair.b was renamed to Pair.c, but the program has 1 live object",
    5,
    27,
    ["a, b;", "a, c;"],
    ["this.b", "this.c"],
  ],
  ["Pair is a const class, and a field of it was removed, renamed or moved", 5, 7, ["a, b;", "b, a;"]],
  ["_Unit no longer has a const constructor", 6, 7, ["const _Unit();", ""], ["const _Unit()", "_Unit()"]],
  ["Kind was a class and is now an enum", 7, 6, ["class Kind {}", "enum Kind { a }"], ["Kind()", "Kind.a"]],
  ["Mode was an enum and is now a class", 8, 7, ["enum Mode { on }", "class Mode {}"], ["Mode.on", "Mode()"]],
  [
    "Handle has a different number of native fields",
    9,
    12,
    ["Handle {", "Handle extends NativeFieldWrapperClass1 {"],
  ],
];

test("each rejection names the class, its location and the cause", async () => {
  const project = createQueryProject({ "lib/value.dart": LIBRARY, "lib/types.dart": TYPES });
  const { program, sendQuery } = await launchProgram(project);
  expect(await sendQuery()).toBe("1 7");
  const path = project.getPath("lib/types.dart");
  for (const [expectedText, line, column, ...edits] of REJECTED_EDITS) {
    project.writeFile("lib/types.dart", TYPES);
    for (const [from, to] of edits) project.editFile("lib/types.dart", from, to);
    expect(await program.reload()).toMatchObject({
      outcome: "rejected",
      problems: [{ path, line, column, message: expect.stringContaining(expectedText) }],
    });
  }
  expect(await sendQuery()).toBe("2 7");
});

test("an unknown notice is returned unchanged", () => {
  expect(explainRejection(["Something new"], [])).toEqual([{ message: "Something new" }]);
});
