import { mkdirSync, renameSync, symlinkSync, watch, type WatchListener } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { ChangeTracker } from "../../src/reload/change-tracker.ts";
import { FileCache } from "../../src/system/file-cache.ts";
import { FileWatcher } from "../../src/system/file-watcher.ts";
import { EventQueue } from "../support/event-queue.ts";
import { Project } from "../support/project.ts";

vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal<typeof import("node:fs")>();
  return { ...fs, watch: vi.fn(fs.watch) };
});

function watchFiles(...paths: string[]) {
  vi.mocked(watch).mockClear();
  const changes = new EventQueue<string | undefined>();
  const watcher = new FileWatcher(
    (path) => changes.add(path),
    (error) => expect.unreachable(error.message),
  );
  onTestFinished(() => watcher.close());
  watcher.add(paths);
  return { watcher, changes };
}

/** Replaces the next watcher with one that emits only what the returned function is given. */
function interceptNextWatcher() {
  let listener: WatchListener<string>;
  vi.mocked(watch).mockImplementationOnce(((_: string, newListener: WatchListener<string>) => {
    listener = newListener;
    return { on: () => undefined };
  }) as never);
  return (name: string) => listener("change", name);
}

test("only the directories of the files are watched, by their canonical paths", () => {
  const project = new Project({ "lib/src/a.dart": "", "bin/main.dart": "" });
  symlinkSync(project.root, project.getPath("../link"), "junction");
  watchFiles(project.getPath("../link/lib/src/a.dart"), project.getPath("bin/main.dart"));
  expect(vi.mocked(watch).mock.calls.map(([path]) => path)).toEqual(
    ["lib/src", "bin"].map((path) => project.getPath(path)),
  );
});

test("an event matches a file whose name differs in case or Unicode normalization", () => {
  const project = new Project({ "lib/caf\u00e9.dart": "" });
  const emitEvent = interceptNextWatcher();
  const { changes } = watchFiles(project.getPath("lib/caf\u00e9.dart"));
  for (const name of ["other.dart", "Cafe\u0301.DART"]) emitEvent(name);
  expect(changes.items).toEqual([project.getPath("lib/caf\u00e9.dart")]);
});

test("a directory that is created or replaced is watched after a refresh", async () => {
  const project = new Project({});
  const path = project.getPath("lib/gen/a.dart");
  const { watcher, changes } = watchFiles(path);
  for (const expectedCount of [2, 3]) {
    mkdirSync(project.getPath("lib/gen"), { recursive: true });
    watcher.refreshWatchers();
    expect(watch).toHaveBeenCalledTimes(expectedCount);
    await vi.waitUntil(() => {
      project.writeFile("lib/gen/a.dart", "text");
      return changes.items.splice(0).includes(path);
    }, 60_000);
    renameSync(project.getPath("lib/gen"), project.getPath(`lib/old${expectedCount}`));
  }
});

test("the first event of a burst yields all of its changes, although the other events are late", async () => {
  const project = new Project({ "lib/a.dart": "old", "lib/b.dart": "old" });
  const paths = ["lib/a.dart", "lib/b.dart"].map((path) => project.getPath(path));
  const emitEvent = interceptNextWatcher();
  const tracker = new ChangeTracker({
    fileCache: new FileCache(),
    listInputs: () => paths.map((path) => [path, "old"]),
    onFileEvent: () => {},
    onError: (error) => expect.unreachable(error.message),
  });
  onTestFinished(() => tracker.close());
  tracker.watchInputs();
  expect(await tracker.waitForChanges()).toEqual([]);
  for (const name of ["a", "b"]) project.writeFile(`lib/${name}.dart`, "new");
  emitEvent("a.dart");
  expect(await tracker.waitForChanges()).toEqual(paths.map((path) => ({ path, text: "new" })));
});
