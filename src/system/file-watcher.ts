import { lstatSync, statSync, watch, type FSWatcher } from "node:fs";
import { basename, dirname } from "node:path";
import { getErrorCode, getErrorMessage, UserError } from "./errors.ts";
import { foldFileName, getCanonicalPath } from "./paths.ts";

const IGNORED_ERROR_CODES = new Set(["ENOENT", "ENOTDIR", "EACCES", "EPERM"]);
const LIMIT_MESSAGES = new Map([
  ["ENOSPC", "the limit on file watches has been reached. Raise fs.inotify.max_user_watches"],
  [
    "EMFILE",
    "the limit on file watchers or open files has been reached. Raise fs.inotify.max_user_instances or `ulimit -n`",
  ],
]);

interface WatchedDirectory {
  /** The watched files that each entry affects, by its `foldFileName`. An entry may be the target of a symlink. */
  filesByName: Map<string, Set<string>>;
  watcher?: FSWatcher;
  /** Identifies the directory that was at this path when `watcher` started. */
  identity?: string;
}

/**
 * Reports possible changes to a set of files, as soon as `fs.watch` does. Events can be late or lost, so the owner
 * must also poll the files, and call `refreshWatchers` when it does.
 *
 * Only the directories of the files are watched. On macOS, a watch receives the events of its whole subtree.
 */
export class FileWatcher {
  private readonly directories = new Map<string, WatchedDirectory>();
  private readonly files = new Set<string>();
  private hasReportedError = false;
  /** `file` is undefined when the event may affect any file. */
  private readonly onChange: (file?: string) => void;
  /** Called once, for the first directory that cannot be watched. */
  private readonly onError: (error: UserError) => void;

  constructor(onChange: (file?: string) => void, onError: (error: UserError) => void) {
    this.onChange = onChange;
    this.onError = onError;
  }

  /** Returns whether `paths` contained a file that was not yet watched. */
  add(paths: Iterable<string>): boolean {
    const previousCount = this.files.size;
    for (const path of paths) {
      if (this.files.has(path)) continue;
      this.files.add(path);
      this.watchEntry(path, path);
      this.watchLinkTarget(path);
    }
    return this.files.size > previousCount;
  }

  /** Watches each directory that has been created or replaced. */
  refreshWatchers(): void {
    for (const [path, directory] of this.directories)
      if (getDirectoryIdentity(path) !== directory.identity) this.startWatcher(path, directory);
  }

  close(): void {
    for (const { watcher } of this.directories.values()) watcher?.close();
    this.directories.clear();
    this.files.clear();
  }

  private watchLinkTarget(file: string): void {
    try {
      if (lstatSync(file).isSymbolicLink()) this.watchEntry(getCanonicalPath(file), file);
    } catch {
      // `file` does not exist yet. Its creation emits a rename event, which calls this method again.
    }
  }

  private watchEntry(entryPath: string, file: string): void {
    const [path, name] = [dirname(entryPath), foldFileName(basename(entryPath))];
    let directory = this.directories.get(path);
    if (!directory) {
      this.directories.set(path, (directory = { filesByName: new Map() }));
      this.startWatcher(path, directory);
    }
    directory.filesByName.set(name, (directory.filesByName.get(name) ?? new Set<string>()).add(file));
  }

  private startWatcher(path: string, directory: WatchedDirectory): void {
    directory.watcher?.close();
    directory.identity = getDirectoryIdentity(path);
    try {
      // libuv aborts the process at an event in a directory whose path has a short name, such as `RUNNER~1`.
      const canonicalPath = getCanonicalPath(path);
      directory.watcher = watch(canonicalPath, (eventType, name) => {
        const files = directory.filesByName.get(foldFileName(name ?? ""));
        for (const file of files ?? []) {
          if (eventType === "rename") this.watchLinkTarget(file);
          this.onChange(file);
        }
        if (files) return;
        // The event may be of the directory itself. On Windows, deleting it emits events until the watcher closes.
        const isReplaced = eventType === "rename" && getDirectoryIdentity(path) !== directory.identity;
        if (isReplaced) this.refreshWatchers();
        if (isReplaced || name === null) this.onChange();
      }).on("error", () => (directory.identity = undefined));
    } catch (error) {
      const code = getErrorCode(error) ?? "";
      if (IGNORED_ERROR_CODES.has(code) || this.hasReportedError) return;
      this.hasReportedError = true;
      const cause = LIMIT_MESSAGES.get(code) ?? getErrorMessage(error);
      this.onError(new UserError(`Cannot watch ${path}: ${cause}. Changes are found by polling instead.`));
    }
  }
}

/** Returns undefined if `path` is missing or inaccessible. A new directory can reuse the inode of a deleted one. */
function getDirectoryIdentity(path: string): string | undefined {
  try {
    const { ino, birthtimeNs } = statSync(path, { bigint: true });
    return `${ino} ${birthtimeNs}`;
  } catch {
    return undefined;
  }
}
