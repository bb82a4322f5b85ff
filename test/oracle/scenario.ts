import { hash } from "node:crypto";

/** The text of each file of a project, keyed by its path relative to the project's root. */
export type Files = Readonly<Record<string, string>>;

export interface Version {
  files: Files;
  /** What the edit from the previous version changed. */
  label: string;
  /** Set if the generator expects a compile error. Only a compiler can confirm that. */
  isInvalid?: boolean;
  /** The text is compiled speculatively, as if from an editor, before it is saved. */
  isUnsaved?: boolean;
}

/** A program, followed by its text after each edit. A file that a version lacks is deleted. */
export type Scenario = readonly [Version, ...Version[]];

export const ENTRY_FILE = "bin/main.dart";
export const EXPERIMENT_FLAG = "--enable-experiment=primary-constructors";

/** Returns an integer that is at least 0 and less than `limit`. */
export type NextInteger = (limit: number) => number;

export function createRandom(seed: number): NextInteger {
  let count = 0;
  return (limit) => hash("sha1", `${seed} ${count++}`, "buffer").readUInt32BE() % limit;
}

export function selectRandom<T>(nextInteger: NextInteger, items: readonly T[]): T {
  const item = items[nextInteger(items.length)];
  if (item === undefined) throw new Error("items is empty.");
  return item;
}
