import { createPatch } from "diff";
import type { Sdk } from "../../src/sdk/sdk.ts";
import { compareKernels, type Mismatch } from "./compare-kernels.ts";
import type { Files, Scenario, Version } from "./scenario.ts";

/** Shrinks `scenario` while it has a mismatch of the same kind, and returns the result as text. */
export async function describeMismatch(
  sdk: Sdk,
  [first, ...edits]: Scenario,
  { kind, index, detail }: Mismatch,
): Promise<string> {
  const isFailing = async (candidate: Scenario): Promise<boolean> => {
    const { steps, mismatch } = await compareKernels(sdk, candidate);
    return mismatch?.kind === kind && !steps[0]?.hasErrors;
  };
  const smallest = await shrinkScenario([first, ...edits.slice(0, index)], isFailing);
  return `${kind} at edit ${index}: ${detail}\n${formatScenario(smallest)}`;
}

/**
 * Removes versions, then lines that every version has, while `isFailing` holds. It works on text, so it applies to
 * mutated packages too. It calls `isFailing` at most `maxAttemptCount` times.
 */
export async function shrinkScenario(
  scenario: Scenario,
  isFailing: (candidate: Scenario) => Promise<boolean>,
  maxAttemptCount = 60,
): Promise<Scenario> {
  let smallest = scenario;
  let attemptCount = 0;
  const tryVersions = async ([first, ...others]: Version[]): Promise<boolean> => {
    if (!first || attemptCount++ >= maxAttemptCount || !(await isFailing([first, ...others]))) return false;
    smallest = [first, ...others];
    return true;
  };
  // Most failures need only the last edits.
  for (let count = 2; count < smallest.length; count *= 2) await tryVersions(smallest.slice(-count));
  for (let index = smallest.length - 2; index >= 0; index--) await tryVersions(smallest.toSpliced(index, 1));

  const removeLines = (file: string, lines: string[]): Version[] =>
    smallest.map((version) => {
      const kept = splitLines(version.files, file).filter((line) => !lines.includes(line));
      return { ...version, files: { ...version.files, [file]: kept.join("\n") } };
    });
  for (const file of Object.keys(smallest[0].files)
    .filter((name) => name.endsWith(".dart"))
    .sort()) {
    const isCommon = (line: string): boolean =>
      line !== "" && smallest.every(({ files }) => splitLines(files, file).includes(line));
    const lines = splitLines(smallest[0].files, file).filter(isCommon);
    if (lines.length === 0 || (await tryVersions(removeLines(file, lines)))) continue;
    for (const line of lines.toReversed()) await tryVersions(removeLines(file, [line]));
  }
  return smallest;
}

/** Returns the files of the first version, and each edit as a patch. */
export function formatScenario([first, ...edits]: Scenario): string {
  const sections = Object.entries(first.files).flatMap(([file, text]) =>
    text.trim() ? `// ${file}\n${text}` : [],
  );
  let before = first.files;
  for (const { files, label } of edits) {
    sections.push(`Edit: ${label}`);
    for (const file of Object.keys({ ...before, ...files }))
      if (before[file] !== files[file])
        sections.push(createPatch(file, before[file] ?? "", files[file] ?? "", "", "", { context: 0 }));
    before = files;
  }
  return sections.join("\n");
}

function splitLines(files: Files, file: string): string[] {
  return files[file]?.split("\n") ?? [];
}
