import type { Outline } from "../syntax/declaration.ts";
import { formatHeader, getRegionName, type CodeRegion } from "./code-region.ts";
import type { FileCoverage } from "./coverage-reader.ts";
import type { Candidate, NotExecuted } from "./finding.ts";
import { OutlineDiff } from "./outline-diff.ts";

/** Edited code whose new version has not been seen to execute. `region` is the version that did. */
export interface PendingCode extends Candidate {
  /** For unedited code in which a constant has changed, the hash of the constants that it ran with. */
  constantHash?: number;
  /** It is an override that was added, so `region` is its first version. */
  isNew?: boolean;
}

/** Returns the current version of `code` and its first changed token, or undefined if there is no change. */
export function locateEdit(
  code: PendingCode,
  outline: Outline = code.currentOutline,
): { current: CodeRegion; tokenIndex: number } | undefined {
  const { region, renames, constantHash, isNew } = code;
  const diff = new OutlineDiff(region.outline, outline, renames);
  const current = diff.getCurrentRegion(region);
  if (!current) return undefined;
  const hasOtherChange = constantHash !== undefined || isNew || hasNewArguments(code, current);
  const tokenIndex =
    diff.locateChange(region)?.tokenIndex ?? (hasOtherChange ? current.declaration.nameIndex : undefined);
  return tokenIndex === undefined ? undefined : { current, tokenIndex };
}

export function createEntry(code: PendingCode): NotExecuted | undefined {
  const edit = locateEdit(code);
  return (
    edit && {
      path: code.path,
      line: code.currentOutline.tokens.getLine(edit.tokenIndex),
      name: getRegionName(edit.current),
    }
  );
}

export async function hasExecuted(code: PendingCode, coverages: FileCoverage[]): Promise<boolean> {
  for (const coverage of coverages) {
    const edit = locateEdit(code, coverage.outline);
    if (edit && (await coverage.hasExecuted(edit.current, edit.tokenIndex))) return true;
  }
  return false;
}

/** Whether an unchanged call of `code` can have a different effect in `current`, because of its header. */
export function hasNewArguments({ region, renames }: Candidate, current: CodeRegion): boolean {
  if (region.declaration.kind !== "constructor") return hasNewDefaults(region, current);
  // A parameter of a constructor can initialize a field.
  const [oldTexts, texts] = [region, current].map((item) => formatHeader(item).split(" ")) as [
    string[],
    string[],
  ];
  const isSame = (text: string, index: number): boolean =>
    text === texts[index] || renames?.get(text)?.has(texts[index] ?? "") === true;
  return oldTexts.length !== texts.length || !oldTexts.every(isSame);
}

/** Whether a parameter that both versions have has a different default value. */
export function hasNewDefaults(old: CodeRegion, current: CodeRegion): boolean {
  const oldDefaults = listDefaults(old);
  return listDefaults(current)
    .entries()
    .some(([name, value]) => (oldDefaults.get(name) ?? value) !== value);
}

function listDefaults({ outline: { tokens }, declaration: { header } }: CodeRegion): Map<string, string> {
  const defaults = new Map<string, string>();
  for (let from = header.from + 1; from < header.to; from++)
    if (tokens.getText(from - 1) === "=") {
      const to = tokens.findToken({ from, to: header.to }, ",", "}", "]");
      defaults.set(tokens.getText(from - 2), tokens.normalizeSpan({ from, to }));
    }
  return defaults;
}
