import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { getOutline } from "../../src/syntax/outline.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;

async function evictRecentTexts() {
  for (let index = 0; index < 100; index++) getOutline(`var unsaved${index} = 0;`);
  // The target of a WeakRef stays reachable until the current task ends.
  await setImmediate();
  collectGarbage();
}

test("an outline is cached while a file has its text, and released afterwards", async () => {
  const files = [{ text: "var saved = 0;" }];
  const savedOutline = new WeakRef(getOutline(files[0]!));
  const unsavedOutline = new WeakRef(getOutline("var unsaved = 0;"));
  await evictRecentTexts();
  expect(unsavedOutline.deref()).toBeUndefined();
  expect(getOutline("var saved = 0;") === savedOutline.deref()).toBe(true);

  files.pop();
  await evictRecentTexts();
  expect(savedOutline.deref()).toBeUndefined();
});

test("a scan of a large program retains only its first and last outlines", () => {
  const files = Array.from({ length: 200 }, (_, index) => ({ text: `var a${index};`.padEnd(10_000) }));
  const outlines = files.map((file) => getOutline(file));
  expect(getOutline(files[199]!)).toBe(outlines[199]);
  expect(getOutline(files[0]!)).toBe(outlines[0]);
  expect(getOutline(files[100]!)).not.toBe(outlines[100]);
});
