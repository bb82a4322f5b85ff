import type { DebugContext } from "../context.ts";
import { mapPosition, type Position } from "../sources/line-map.ts";

/** Returns every position in `path` at which the VM can stop, mapped to the client's text. */
export async function findBreakpointLocations(context: DebugContext, path: string): Promise<Position[]> {
  const { threads, uris, documents, justMyCode } = context;
  const thread = threads.main;
  const file = uris.resolveScript(path);
  const script = (await thread.listScripts()).find(
    ({ uri }) => uri === file.uri || (uri.startsWith("dart:") && uris.resolvePath(uri) === file.path),
  );
  if (!script) return [];
  if (uris.getOrigin(script.uri) !== "user") await justMyCode.enableLibraries(thread);
  const reportParams = { scriptId: script.id, forceCompile: true };
  const [{ tokenPosTable = [] }, { ranges = [] }] = await Promise.all([
    thread.inspector.getObject(script.id, "Script"),
    thread.call("getSourceReport", { ...reportParams, reports: ["PossibleBreakpoints"] }),
  ]);
  const possibleTokens = new Set(ranges.flatMap(({ possibleBreakpoints = [] }) => possibleBreakpoints));
  const clientText = documents.getText(path) ?? "";
  return tokenPosTable.flatMap(([line = 0, ...pairs]) =>
    pairs.flatMap((tokenPos, index) => {
      if (index % 2 === 1 || !possibleTokens.delete(tokenPos)) return [];
      return mapPosition(file.text ?? clientText, clientText, { line, column: pairs[index + 1] }) ?? [];
    }),
  );
}
