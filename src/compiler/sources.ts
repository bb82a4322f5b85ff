export interface SourceFile {
  /** The `package:` or `file:` URI by which the VM identifies the file. */
  uri: string;
  text: string;
  /** Set for a part without declarations, which no kernel contains. */
  libraryPath?: string;
}

/** The files of one version of a program, keyed by path. */
export type Sources = ReadonlyMap<string, SourceFile>;

/** Returns the text of the file at `path`, or undefined if it does not exist. */
export type ReadText = (path: string) => string | undefined;

/** Texts that replace the contents of files on disk, keyed by path. */
export type TextOverrides = ReadonlyMap<string, string>;

export const NO_OVERRIDES: TextOverrides = new Map();

/** The new text of each changed file, or undefined for a deleted one. */
export type SourceChanges = ReadonlyMap<string, string | undefined>;

export interface Edit {
  path: string;
  uri: string;
  /** Empty for a file that is new to the program. */
  before: string;
  after: string;
}

export function findChanges(sources: Sources, readText: ReadText): SourceChanges {
  const changes = new Map<string, string | undefined>();
  for (const [path, source] of sources) {
    const text = readText(path);
    if (text !== source.text) changes.set(path, text);
  }
  return changes;
}

export function findChangedPaths(sources: Sources, readText: ReadText): string[] {
  return [...findChanges(sources, readText).keys()];
}

export function applyChanges(sources: Sources, changes: SourceChanges): Sources {
  const result = new Map(sources);
  for (const [path, source] of sources) {
    if (!changes.has(path)) continue;
    const text = changes.get(path);
    if (text === undefined) result.delete(path);
    else result.set(path, { ...source, text });
  }
  return result;
}

export function computeEdits(oldSources: Sources, newSources: Sources): Edit[] {
  const edits: Edit[] = [];
  for (const [path, { uri, text }] of newSources) {
    const before = oldSources.get(path)?.text;
    if (before !== text) edits.push({ path, uri, before: before ?? "", after: text });
  }
  return edits;
}
