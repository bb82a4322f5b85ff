import type { SourceFile } from "../compiler/sources.ts";
import { hasModifier, type Declaration, type Outline } from "../syntax/declaration.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import { getOutline } from "../syntax/outline.ts";
import type { ScriptRef, SourceRange } from "../vm/objects.ts";
import { RpcError } from "../vm/protocol.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";
import { getRegionKey, isStaticVariable, listRegions, type CodeRegion } from "./code-region.ts";
import { convertOffset } from "./compatibility/program-model.ts";
import { IsolateReader } from "./isolate-reader.ts";

/** The VM lists about this many scripts in the time that it takes to look one up. */
const FILES_PER_LOOKUP = 100;
const SDK_FILE_COUNT = 300;

/** Which functions of one file an isolate group has executed since a reload last replaced it or one of its imports. */
export class FileCoverage {
  readonly outline: Outline;
  private readonly ranges: SourceRange[];
  private readonly source: { vm: Vm; isolateId: string; script: ScriptRef };

  constructor(text: string, ranges: SourceRange[], source: FileCoverage["source"]) {
    this.outline = getOutline(text);
    this.ranges = ranges.map((range) => ({
      ...range,
      startPos: convertOffset(text, range.startPos),
      endPos: convertOffset(text, range.endPos),
    }));
    this.source = source;
  }

  /** Returns the keys of the declarations that have executed. For a class without constructors, any use counts. */
  listExecutedKeys(): string[] {
    const { tokens } = this.outline;
    const compiled = this.ranges.filter((range) => range.compiled).sort((a, b) => a.endPos - b.endPos);
    const regions = listRegions(this.outline);
    const executed = new Set<Declaration>();
    let index = 0;
    for (const { declaration } of regions)
      for (
        ;
        (compiled[index]?.endPos ?? Infinity) <
        tokens.getOffset(declaration.span.to) + Number(declaration.kind === "variable");
        index++
      )
        executed.add(declaration);
    const unusedClasses = this.listUnusedClasses();
    const isConstructed = ({ owner }: CodeRegion): boolean => {
      const constructors = owner?.members.filter(({ kind }) => kind === "constructor") ?? [];
      if (constructors.length === 0) return !unusedClasses.has(owner?.name ?? "");
      return constructors.some((constructor) => executed.has(constructor));
    };
    return regions
      .filter(
        (region) => executed.has(region.declaration) || (isConstructorField(region) && isConstructed(region)),
      )
      .map(getRegionKey);
  }

  /** The VM reports a class that no version has used as one range, whatever has been reloaded. A mixin runs as a copy. */
  listUnusedClasses(): Set<string> {
    const { declarations, tokens } = this.outline;
    const isUnused = (type: Declaration): boolean =>
      type.kind === "class" &&
      !hasModifier(type, "mixin") &&
      this.findRange(tokens.getOffset(type.nameIndex)) !== undefined;
    return new Set(declarations.filter(isUnused).map(({ name }) => name));
  }

  /** Whether the statement of `region` with the token at `tokenIndex` has executed, as far as call counts show. */
  async hasExecuted(region: CodeRegion, tokenIndex: number): Promise<boolean> {
    const { tokens } = this.outline;
    if (isConstructorField(region)) return this.hasRunConstructor(region);
    const range = this.findRange(tokens.getOffset(tokenIndex));
    const { vm, isolateId, script } = this.source;
    if (!range?.compiled) return false;
    if (!vm.service.capabilities.heapSearch) return true;
    const shift = convertOffset(tokens.source, 0);
    const position = { tokenPos: range.startPos - shift, endTokenPos: range.startPos - shift };
    const { ranges = [] } = await vm.service.call("getSourceReport", {
      isolateId,
      scriptId: script.id,
      reports: ["_CallSites"],
      ...position,
    });
    const sites = ranges.find(({ endPos }) => endPos + shift === range.endPos)?.callSites ?? [];
    const isBoundary = (index: number): boolean => /^([;{}]|\?\?=|)$/.test(tokens.getText(index));
    let [from, to] = [tokenIndex, tokenIndex];
    while (!isBoundary(from - 1)) from--;
    while (!isBoundary(to + 1)) to++;
    const hasRun = ({ cacheEntries }: (typeof sites)[number]): boolean =>
      cacheEntries.some(({ count }) => count > 0);
    const edited = sites.filter(
      ({ tokenPos }) =>
        tokenPos + shift >= tokens.getOffset(from) && tokenPos + shift <= tokens.getOffset(to),
    );
    // A debugger can make the VM compile a function that has not been called.
    return edited.length > 0 ? edited.some(hasRun) : sites.length === 0 || sites.some(hasRun);
  }

  /** A source report omits implicit constructors. */
  private async hasRunConstructor({ owner }: CodeRegion): Promise<boolean> {
    const { vm, isolateId, script } = this.source;
    const reader = new IsolateReader(vm, isolateId);
    using _ids = { [Symbol.dispose]: () => reader.releaseIds() };
    const type = await reader.getObject("Class", await reader.findClass(script.uri, owner?.name ?? ""));
    const refs = type?.functions.filter(({ name }) => name.split(".")[0] === owner?.name) ?? [];
    const constructors = await Promise.all(refs.map((ref) => reader.getObject("Function", ref)));
    return constructors.some((constructor) => constructor?.code?.kind === "Dart");
  }

  /** Returns the innermost function that contains the character at `offset`. */
  private findRange(offset: number): SourceRange | undefined {
    const matches = this.ranges.filter(({ startPos, endPos }) => startPos <= offset && offset <= endPos);
    // A tear-off has the range of its function.
    return matches.sort((a, b) => b.startPos - a.startPos || Number(b.compiled) - Number(a.compiled))[0];
  }
}

/** Reads the coverage of files, with one request for each file whose script it has looked up before. */
export class CoverageReader {
  /** By isolate group. The id of a library does not change in a reload. */
  private readonly readers = new Map<string, IsolateReader>();
  private readonly partUris = new Set<string>();
  private readonly scripts = new Map<string, ScriptRef>();

  /** Returns undefined if the group of `isolate` does not have `file`. */
  async readCoverage(vm: Vm, isolate: LiveIsolate, file: SourceFile): Promise<FileCoverage | undefined> {
    const key = `${isolate.isolateGroupId} ${file.uri}`;
    const cached = this.scripts.get(key);
    const script = cached ?? (await this.findScript(vm, isolate, file.uri));
    if (!script) return undefined;
    this.scripts.set(key, script);
    try {
      const { ranges = [] } = await vm.service.call("getSourceReport", {
        isolateId: isolate.id,
        scriptId: script.id,
        reports: [],
      });
      return new FileCoverage(file.text, ranges, { vm, isolateId: isolate.id, script });
    } catch (error) {
      // A reload has replaced the script.
      if (!cached || !(error instanceof RpcError)) throw error;
      this.scripts.delete(key);
      return this.readCoverage(vm, isolate, file);
    }
  }

  /** Lists all scripts, if that is faster than looking up each of `uris`. */
  async preloadScripts(
    vm: Vm,
    { id: isolateId, isolateGroupId }: LiveIsolate,
    uris: string[],
    fileCount: number,
  ): Promise<void> {
    const missingUris = new Set(uris.filter((uri) => !this.scripts.has(`${isolateGroupId} ${uri}`)));
    if (missingUris.size * FILES_PER_LOOKUP < fileCount + SDK_FILE_COUNT) return;
    const list = await vm.service.call("getScripts", { isolateId });
    for (const script of list.type === "ScriptList" ? list.scripts : [])
      this.scripts.set(`${isolateGroupId} ${script.uri}`, script);
  }

  forgetScripts(uris: string[]): void {
    for (const [key, script] of this.scripts) if (uris.includes(script.uri)) this.scripts.delete(key);
  }

  /** The time that the VM takes to list all scripts is quadratic, so that is done only for a part. */
  private async findScript(
    vm: Vm,
    { id: isolateId, isolateGroupId }: LiveIsolate,
    uri: string,
  ): Promise<ScriptRef | undefined> {
    const createReader = (): IsolateReader => new IsolateReader(vm, isolateId);
    let ref = await getOrCompute(this.readers, isolateGroupId, createReader).findLibraryRef(uri);
    if (!ref && !this.partUris.has(uri)) {
      this.readers.set(isolateGroupId, createReader());
      ref = await this.readers.get(isolateGroupId)?.findLibraryRef(uri);
    }
    if (!ref) {
      this.partUris.add(uri);
      return createReader().findScript(uri);
    }
    const library = await vm.service.call("getObject", { isolateId, objectId: ref.id });
    return library.type === "Library" ? library.scripts.find((script) => script.uri === uri) : undefined;
  }
}

/** Whether `region` is a field whose initializer the constructors contain. */
function isConstructorField(region: CodeRegion): boolean {
  return (
    region.declaration.kind === "variable" &&
    !isStaticVariable(region) &&
    !hasModifier(region.declaration, "late")
  );
}
