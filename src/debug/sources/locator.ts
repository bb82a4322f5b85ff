import { basename } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Program } from "../../reload/program.ts";
import { getAllDeclarations } from "../../syntax/declaration.ts";
import { getOutline } from "../../syntax/outline.ts";
import { UserError } from "../../system/errors.ts";
import { mayBeReplaced, type ScriptRef, type VmSourceLocation } from "../../vm/objects.ts";
import type { Thread } from "../threads/thread.ts";
import type { ClientDocuments } from "./documents.ts";
import { mapPosition, type Position } from "./line-map.ts";
import type { UriResolver } from "./uris.ts";

interface ClientLocation extends Required<Position> {
  source: DebugProtocol.Source;
  /** A reload has changed the enclosing function since this call began. */
  isStale?: boolean;
}

/** Maps VM source locations to client locations, and serves the sources that are not on disk. */
export class SourceLocator {
  private readonly virtualSources: { uri: string; version: string; readText: () => Promise<string> }[] = [];

  constructor(
    private readonly program: Program,
    private readonly uris: UriResolver,
    private readonly documents: ClientDocuments,
  ) {}

  async mapLocation(
    thread: Thread,
    { script, line = 1, column = 1 }: VmSourceLocation,
  ): Promise<ClientLocation> {
    const source = this.getSource(thread, script);
    const loadedText = this.program.sources.get(this.uris.resolvePath(script.uri) ?? "")?.text;
    if (loadedText === undefined) return { source, line, column };
    const runningText = mayBeReplaced(script, thread.inspector.capabilities)
      ? await fetchScriptText(thread, script)
      : loadedText;
    const isStale = runningText !== loadedText && hasDeclarationChanged(runningText, loadedText, line);
    const clientText = source.path && this.documents.getText(source.path);
    const position = clientText ? mapPosition(runningText, clientText, { line, column }) : undefined;
    if (position) return { source, line: position.line, column: position.column ?? 1, isStale };
    const sourceReference = this.registerSource(script.uri, runningText, () => Promise.resolve(runningText));
    const origin = "running version, before the edit";
    return { source: { name: basename(script.uri), sourceReference, origin }, line, column, isStale };
  }

  getSource(thread: Thread, script: ScriptRef): DebugProtocol.Source {
    const path = this.uris.resolveClientPath(script.uri);
    if (path) return { name: script.uri.startsWith("file:") ? basename(path) : script.uri, path };
    const sourceReference = this.registerSource(script.uri, script.id, () => fetchScriptText(thread, script));
    return { name: script.uri, sourceReference, origin: "from the VM" };
  }

  readSource(sourceReference: number): Promise<string> {
    const source = this.virtualSources[sourceReference - 1];
    if (!source) throw new UserError(`sourceReference ${sourceReference} is not a source of this session.`);
    return source.readText();
  }

  getUri(sourceReference: number): string | undefined {
    return this.virtualSources[sourceReference - 1]?.uri;
  }

  private registerSource(uri: string, version: string, readText: () => Promise<string>): number {
    const existingIndex = this.virtualSources.findIndex(
      (other) => other.uri === uri && other.version === version,
    );
    const index = existingIndex < 0 ? this.virtualSources.length : existingIndex;
    this.virtualSources[index] = { uri, version, readText };
    return index + 1;
  }
}

async function fetchScriptText(thread: Thread, { id, uri }: ScriptRef): Promise<string> {
  return (await thread.inspector.getObject(id, "Script")).source ?? `// The VM has no source for ${uri}.\n`;
}

/** Whether the declaration at `line` of `oldText` differs in `newText`, ignoring comments and formatting. */
function hasDeclarationChanged(oldText: string, newText: string, line: number): boolean {
  const [oldOutline, newOutline] = [getOutline(oldText), getOutline(newText)];
  const enclosing = getAllDeclarations(oldOutline).findLast(
    ({ span }) =>
      oldOutline.tokens.getLine(span.from) <= line && line <= oldOutline.tokens.getLine(span.to - 1),
  );
  if (!enclosing) return false;
  const code = oldOutline.tokens.normalizeSpan(enclosing.span);
  return !getAllDeclarations(newOutline).some(
    ({ name, span }) => name === enclosing.name && newOutline.tokens.normalizeSpan(span) === code,
  );
}
