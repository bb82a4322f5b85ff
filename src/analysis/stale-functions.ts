import type { Declaration, Outline } from "../syntax/declaration.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { getOutline } from "../syntax/outline.ts";
import { mayBeReplaced, type FunctionRef, type ScriptRef } from "../vm/objects.ts";
import { canSuspend, findRegion, getRegionKey } from "./code-region.ts";
import type { Candidate, Finding, StaleCause } from "./finding.ts";
import type { IsolateReader } from "./isolate-reader.ts";
import { OutlineDiff } from "./outline-diff.ts";

/** Functions at one source position are nearly always the same version of one function. */
const MAX_SAMPLES_PER_POSITION = 4;
const MAX_SAMPLES_PER_OWNER = 8;

export async function findRunningCalls(reader: IsolateReader, candidates: Candidate[]): Promise<Finding[]> {
  const matchFunction = createMatcher(reader, candidates, "running");
  return (await Promise.all((await reader.getStackFunctions()).map(matchFunction))).flat();
}

export async function findLiveClosures(reader: IsolateReader, candidates: Candidate[]): Promise<Finding[]> {
  if (candidates.length === 0) return [];
  const refs = (await reader.getVmObjects("_Closure")).flatMap((closure) => closure.closureFunction ?? []);
  return (await Promise.all(refs.filter(isClosure).map(createMatcher(reader, candidates, "closure")))).flat();
}

export async function findSuspendedCalls(reader: IsolateReader, candidates: Candidate[]): Promise<Finding[]> {
  if (candidates.length === 0 || (await reader.getVmObjects("_SuspendState", 1)).length === 0) return [];
  const matchFunction = createMatcher(reader, candidates, "suspended", Infinity);
  const codeObjects = await reader.getVmObjects("Code");
  const matches = await Promise.all(codeObjects.map((code) => matchFunction(code.function)));
  const findings: Finding[] = [];
  for (const [index, code] of codeObjects.entries())
    for (const finding of matches[index] ?? [])
      if (canSuspend(finding.region) && (await reader.hasSuspendedCall(code))) findings.push(finding);
  return findings;
}

/** Creates a function that returns one finding if `ref` is an old version of a candidate, and otherwise none. */
function createMatcher(
  reader: IsolateReader,
  candidates: Candidate[],
  cause: StaleCause,
  maxSampleCount = MAX_SAMPLES_PER_POSITION,
): (ref: FunctionRef | undefined) => Promise<Finding[]> {
  const sampleCounts = new Map<string, number>();
  const ownerSources = new Map<string, Promise<string | undefined>>();
  const diffs = new Map<Outline, OutlineDiff>();
  // `script` has the source that a function was compiled from. `tokenPos` does not count a byte order mark.
  const readSource = async (script: ScriptRef): Promise<string | undefined> =>
    (await reader.getObject("Script", script))?.source?.replace(/^\uFEFF/, "");
  return async (ref) => {
    if (!ref?.location || !mayBeReplaced(ref.location.script, reader.capabilities)) return [];
    const { script, tokenPos } = ref.location;
    const matches = candidates.filter(
      ({ uri, region }) => uri === script.uri && canContain(region.declaration, ref),
    );
    const sampleCount = (sampleCounts.get(formatPosition(ref)) ?? 0) + 1;
    sampleCounts.set(formatPosition(ref), sampleCount);
    if (matches.length === 0 || sampleCount > maxSampleCount) return [];

    const matchSource = (source: string | undefined): Finding[] => {
      const region = source && findRegion(getOutline(source), tokenPos, isClosure(ref));
      const candidate =
        region && matches.find((match) => getRegionKey(match.region) === getRegionKey(region));
      if (!candidate) return [];
      const { includeUnedited, currentOutline, renames } = candidate;
      // Without `objectIds`, an unedited old version cannot be distinguished from the current one.
      const isStale =
        (includeUnedited && reader.capabilities.objectIds) ||
        getOrCompute(
          diffs,
          region.outline,
          (outline) => new OutlineDiff(outline, currentOutline, renames),
        ).hasChanged(region);
      return isStale ? [{ ...candidate, region, cause }] : [];
    };
    // A function can have thousands of closures. Beyond the first few, one source tells which of them are edited.
    const ownerPosition = ref.owner.type === "@Function" ? formatPosition(ref.owner) : undefined;
    const siblingCount = (sampleCounts.get(`in ${ownerPosition ?? ""}`) ?? 0) + 1;
    sampleCounts.set(`in ${ownerPosition ?? ""}`, siblingCount);
    if (ownerPosition !== undefined && siblingCount > MAX_SAMPLES_PER_OWNER)
      if (matchSource(await getOrCompute(ownerSources, ownerPosition, () => readSource(script))).length === 0)
        return [];
    return matchSource(await readSource(script));
  };
}

function formatPosition({ location }: FunctionRef): string {
  return [location?.script.uri, location?.tokenPos, location?.endTokenPos].join();
}

/** Excludes a tear-off, which is owned by the function that it calls and has that function's position. */
export function isClosure({ owner, location }: FunctionRef): boolean {
  return owner.type === "@Function" && owner.location?.tokenPos !== location?.tokenPos;
}

/** A filter by name that avoids fetching sources. The VM assigns a field's closures to a constructor. */
function canContain(declaration: Declaration, ref: FunctionRef): boolean {
  if (ref.owner.type === "@Function") return canContain(declaration, ref.owner);
  return ref.name.includes(declaration.name) || /^(operator|variable)$/.test(declaration.kind);
}
