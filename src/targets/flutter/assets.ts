import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { parseDocument } from "yaml";
import type { Edit } from "../../compiler/sources.ts";
import type { FileCache, FileSnapshot } from "../../system/file-cache.ts";
import { convertPathToUri } from "../../system/file-uris.ts";

/** A watched file is read. Larger assets are still sent with the next reload. */
const MAX_WATCHED_BYTES = 2 * 1024 * 1024;
const VARIANT_DIRECTORY = /^\d+(\.\d+)?x$/;

const AssetEntries = v.fallback(v.array(v.union([v.string(), v.object({ path: v.string() })])), []);
const Pubspec = v.object({ flutter: v.object({ assets: AssetEntries, shaders: AssetEntries }) });

/** The text of an app's pubspec and assets at the last attempt, and at the last successful one. */
export class AssetTracker {
  inputs = new Map<string, string | undefined>();
  private loadedInputs: typeof this.inputs;
  private readonly pubspecPath: string;

  constructor(pubspecPath: string, fileCache: FileCache) {
    this.pubspecPath = pubspecPath;
    this.readInputs(fileCache.captureSnapshot());
    this.loadedInputs = this.inputs;
  }

  readInputs({ readFile }: FileSnapshot): void {
    const paths = [this.pubspecPath, ...listAssets(this.pubspecPath, readFile(this.pubspecPath) ?? "")];
    this.inputs = new Map(paths.map((path) => [path, readFile(path)]));
  }

  /** Returns an edit without text for each file that has changed since the last call. */
  drainEdits(): Edit[] {
    const changed = [...this.inputs].filter(([path, text]) => this.loadedInputs.get(path) !== text);
    this.loadedInputs = this.inputs;
    return changed.map(([path]) => ({ path, uri: convertPathToUri(path), before: "", after: "" }));
  }
}

/** The files of the pubspec's `assets` and `shaders`, with their variants for other pixel ratios. */
function listAssets(pubspecPath: string, pubspecText: string): string[] {
  // A pubspec that is being edited may not parse. The flutter tool reports that error.
  const pubspec = v.safeParse(Pubspec, parseDocument(pubspecText).toJS());
  const { assets = [], shaders = [] } = pubspec.success ? pubspec.output.flutter : {};
  return [...assets, ...shaders]
    .map((entry) => (typeof entry === "string" ? entry : entry.path))
    .flatMap((entry) => {
      const path = join(dirname(pubspecPath), entry);
      const isDirectory = entry.endsWith("/");
      const base = isDirectory ? path : dirname(path);
      const variants = listDirectory(base).filter((name) => VARIANT_DIRECTORY.test(name));
      return [base, ...variants.map((name) => join(base, name))].flatMap((directory) =>
        (isDirectory ? listDirectory(directory) : [basename(path)]).map((name) => join(directory, name)),
      );
    })
    .filter((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() && stats.size <= MAX_WATCHED_BYTES;
    });
}

function listDirectory(path: string): string[] {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
}
