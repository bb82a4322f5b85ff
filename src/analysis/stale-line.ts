import { getOutline } from "../syntax/outline.ts";
import type { Vm } from "../vm/vm.ts";
import { canSuspend, getCodeSpan, listClosures, listRegions, type CodeRegion } from "./code-region.ts";
import { searchVm } from "./vm-search.ts";

/** Whether a call or closure from before a reload runs an old version of `line` of `text`, edited or not. */
export async function hasStaleCodeAtLine(
  vm: Vm,
  { path, uri, text, line }: { path: string; uri: string; text: string; line: number },
): Promise<boolean> {
  const currentOutline = getOutline(text);
  const hasLine = (region: CodeRegion): boolean => {
    const { from, to } = getCodeSpan(region);
    // A breakpoint on the first line of a closure stops the code that creates the closure.
    return currentOutline.tokens.getLine(from) < line && line <= currentOutline.tokens.getLine(to - 1);
  };
  const region = listRegions(currentOutline).find(hasLine);
  if (!region) return false;
  const closures = listClosures(region).filter(hasLine);
  const candidates = [{ path, uri, region, currentOutline, includeUnedited: true }];
  const { findings } = await searchVm(vm, {
    running: candidates,
    closure: closures.length > 0 ? candidates : [],
    suspended: [region, ...closures].some(canSuspend) ? candidates : [],
    runOnce: [],
  });
  const closureIndexes = [region, ...closures].map(getClosureIndex);
  // The VM treats an old closure as the current one if it starts and ends at the same offsets.
  const innermostRange = closures.map(getOffsetRange).at(-1);
  const isUnmoved = (old: CodeRegion): boolean =>
    listClosures(old).some((closure) => getOffsetRange(closure) === innermostRange);
  return findings.some(({ region: old }) => closureIndexes.includes(getClosureIndex(old)) && !isUnmoved(old));
}

function getOffsetRange(region: CodeRegion): string {
  const { from, to } = getCodeSpan(region);
  return [from, to - 1].map((index) => region.outline.tokens.getOffset(index)).join();
}

/** Closures are anonymous, so they are identified by source order. Returns -1 for the declaration itself. */
function getClosureIndex(region: CodeRegion): number {
  return listClosures(region).findIndex(({ closure }) => closure?.from === region.closure?.from);
}
