import { statSync } from "node:fs";
import * as v from "valibot";
import type { SourceFile, Sources } from "../compiler/sources.ts";
import type { Packages } from "../sdk/packages.ts";
import { UserError } from "../system/errors.ts";
import type { FileCache } from "../system/file-cache.ts";
import type { Vm } from "../vm/vm.ts";

const BATCH_SIZE = 50;
/** The VM's time for one script grows with the program, so this limits requests times files. 200 files fit. */
const FETCH_BUDGET = 40_000;

const VmStartTime = v.object({ startTime: v.number() });

/** Reads the text that another compiler gave to an isolate. Files of `known` that match the disk are omitted. */
export async function readVmSources(
  { vm, packages }: { vm: Vm; packages: Packages },
  fileCache: FileCache,
  isolateId: string,
  known: Sources = new Map(),
): Promise<Sources> {
  const scriptList = await vm.service.call("getScripts", { isolateId });
  if (scriptList.type === "Sentinel") throw new UserError("The program has ended.");
  const imported = scriptList.scripts.filter(({ uri }) => uri.startsWith("package:"));
  if (imported[0] && !imported.some(({ uri }) => packages.resolveUri(uri))) {
    throw new UserError(
      `The program imports ${imported[0].uri}, and none of its packages is in ${packages.configPath ?? "a local package config"}. ` +
        'Run "dart pub get" in its project directory, and attach from there.',
    );
  }
  const files = scriptList.scripts
    .flatMap(({ id, uri }) => {
      const path = packages.resolveUri(uri);
      if (path === undefined) return [];
      const diskText = fileCache.readFile(path);
      if (known.has(path) && known.get(path)?.text === diskText) return [];
      const mustFetch = known.has(path) || diskText === undefined;
      return { id, uri, path, diskText, changeTimeMs: mustFetch ? Number.MAX_VALUE : statSync(path).ctimeMs };
    })
    .sort((a, b) => b.changeTimeMs - a.changeTimeMs);
  // Every file written since the VM started is read. An older one can still be newer than the VM's kernel, so
  // those are read, newest first, until `requiredMatchCount` in a row match the disk. The rest are assumed to.
  const { startTime } = v.parse(VmStartTime, await vm.service.callUntyped("getVM", {}));
  const requiredMatchCount = Math.max(BATCH_SIZE, FETCH_BUDGET / files.length);
  const sources = new Map<string, SourceFile>();
  for (let matchCount = 0; files.length > 0;) {
    const isRecent = (files[0]?.changeTimeMs ?? 0) >= startTime;
    const mustFetch = isRecent || matchCount < requiredMatchCount;
    const matches = files.splice(0, BATCH_SIZE).map(async ({ id, uri, path, diskText }): Promise<boolean> => {
      const text = mustFetch ? await fetchScriptText(vm, isolateId, id) : (diskText ?? "");
      // A class that applies a mixin keeps its own script for the mixin's file, which may be an older version.
      if (!sources.has(path) || text === diskText) sources.set(path, { uri, text });
      return text === diskText;
    });
    const hasMatched = (await Promise.all(matches)).every(Boolean);
    matchCount = hasMatched && !isRecent ? matchCount + matches.length : 0;
  }
  return sources;
}

/** Returns "" for a kernel that was built without its sources. */
async function fetchScriptText({ service }: Vm, isolateId: string, objectId: string): Promise<string> {
  const script = await service.call("getObject", { isolateId, objectId });
  return (script.type === "Script" ? script.source : undefined) ?? "";
}
