import { hasConstConstructor } from "../syntax/declaration.ts";
import { findMain } from "../syntax/lookup.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { getOutline } from "../syntax/outline.ts";
import type { ClassRef, FunctionRef } from "../vm/objects.ts";
import { canSuspend, getCodeSpan, isMain, isStaticVariable, type CodeRegion } from "./code-region.ts";
import type { Finding, StaleCause } from "./finding.ts";
import { MAX_OBJECT_COUNT, type IsolateReader } from "./isolate-reader.ts";
import type { Usage } from "./usage-finder.ts";

const SAMPLED_INSTANCE_COUNT = 20;

/** Returns the kind of run-once code that `region` is, if any. */
export function getRunOnceCause(region: CodeRegion): StaleCause | undefined {
  const { owner, declaration, outline } = region;
  if (isMain(region)) return "main";
  if (isStaticVariable(region)) return "static";
  if (!owner) return undefined;
  const isState = outline.tokens.slice(owner.header).some((token) => token.endsWith("State"));
  if (declaration.name === "initState" && isState) return "initState";
  // A reload recreates the constants of a const class, but the old instances may remain in the heap.
  if (hasConstConstructor(owner)) return undefined;
  return declaration.kind === "variable" && getLiteral(region) !== undefined ? "field" : undefined;
}

/** Returns the run-once `candidates` that have executed in the isolate of `reader`. */
export async function findExecutedCode(reader: IsolateReader, candidates: Finding[]): Promise<Finding[]> {
  const libraryUris = new Map<string, Promise<string>>();
  const checks = candidates.map(async (candidate) => {
    const { cause, calls } = candidate;
    const { uri, region } = candidate.dependent ?? candidate;
    if (cause === "native") return true;
    if (cause === "main") return isEntryPoint(reader, uri);
    if (calls) return hasCompletedCalls(reader, calls);
    const libraryUri = await getOrCompute(libraryUris, uri, () => getLibraryUri(reader, uri));
    if (cause !== "field" && cause !== "initState")
      return reader.readStaticValue(libraryUri, region.owner?.name, region.declaration.name);
    const type = await reader.findClass(libraryUri, region.owner?.name ?? "");
    if (!type) return false;
    // Without a search, the evidence that the code has executed stands for its objects.
    if (!(await reader.canSearchHeap())) return true;
    return cause === "field"
      ? hasInstanceWithLiteral(reader, region, type)
      : (await reader.getInstances(type, 1)).length > 0;
  });
  const results = await Promise.all(checks);
  return candidates.filter((_, index) => results[index]);
}

async function getLibraryUri(reader: IsolateReader, uri: string): Promise<string> {
  if (await reader.findLibraryRef(uri)) return uri;
  return (await reader.getObject("Script", await reader.findScript(uri)))?.library.uri ?? uri;
}

/** Whether the `main` of `uri` is the root library's, or one that the root library exports or calls. */
async function isEntryPoint(reader: IsolateReader, uri: string): Promise<boolean> {
  const rootUri = await reader.getRootUri();
  if (rootUri === undefined || rootUri === uri) return true;
  const rootSource = (await reader.getObject("Script", await reader.findScript(rootUri)))?.source ?? "";
  const isDelegating = getOutline(rootSource).tokens.texts.join(" ").includes(" . main ");
  return (isDelegating || !findMain(rootSource)) && (await reader.findScript(uri)) !== undefined;
}

/** Whether `main` has started, and each of `calls` has executed or never will. */
async function hasCompletedCalls(reader: IsolateReader, calls: Usage[]): Promise<boolean> {
  if (!reader.isMainIsolate) return false;
  const mainCalls = calls.filter(({ region }) => isMain(region));
  if ((await Promise.all(mainCalls.map(({ uri }) => isEntryPoint(reader, uri)))).includes(false))
    return false;
  if ((await reader.getStackFunctions()).some((ref) => isCaller(ref, calls))) return false;
  const deferredCalls = calls.filter(canFollowAwait);
  if (deferredCalls.length === 0 || !reader.capabilities.heapSearch) return true;
  if (!(await reader.canSearchHeap())) return false;
  const codeObjects = await reader.getVmObjects("Code");
  if (codeObjects.length >= MAX_OBJECT_COUNT) return false;
  for (const code of codeObjects.filter(
    (object) => object.function && isCaller(object.function, deferredCalls),
  ))
    if (await reader.hasSuspendedCall(code)) return false;
  return true;
}

function isCaller({ name, location }: FunctionRef, calls: Usage[]): boolean {
  // The VM prefixes the members of an extension with the extension's name.
  const names = [name, name.split(/[.|]/).at(-1)];
  return calls.some(
    ({ uri, region }) => uri === location?.script.uri && names.includes(region.declaration.name),
  );
}

/** Returns false if the call at `tokenIndex` executes before its function first suspends. */
function canFollowAwait({ region, tokenIndex }: Usage): boolean {
  if (!canSuspend(region)) return false;
  const preceding = region.outline.tokens.slice({ from: getCodeSpan(region).from, to: tokenIndex });
  if (preceding.some((token) => /^(for|while|do)$/.test(token))) return true;
  // In `await serve(routes())`, the call executes before the await.
  const awaitIndex = preceding.indexOf("await");
  return awaitIndex >= 0 && preceding.slice(awaitIndex).some((token) => /^[;){}]$/.test(token));
}

/** The VM records no allocation time, so only the old value shows that an instance predates the edit. */
async function hasInstanceWithLiteral(
  reader: IsolateReader,
  field: CodeRegion,
  type: ClassRef,
): Promise<boolean> {
  const refs = await reader.getInstances(type, SAMPLED_INSTANCE_COUNT);
  const instances = await Promise.all(refs.map((ref) => reader.getObject("Instance", ref)));
  const hasLiteral = instances
    .flatMap((instance) => instance?.fields ?? [])
    .some(({ name, value }) => name === field.declaration.name && value.valueAsString === getLiteral(field));
  if (!hasLiteral && refs.length === SAMPLED_INSTANCE_COUNT)
    reader.limits.add(`only ${SAMPLED_INSTANCE_COUNT} objects of ${type.name} were read`);
  return hasLiteral;
}

/** Returns the `valueAsString` of the initializer of `field`, if the initializer is a single literal. */
function getLiteral(field: CodeRegion): string | undefined {
  const [token = "", ...rest] = field.outline.tokens.slice(getCodeSpan(field));
  const match = rest.length === 0 ? /^(?:['"](.*)['"]|(true|false|[\d.]+))$/.exec(token) : null;
  return match?.[1] ?? match?.[2];
}
