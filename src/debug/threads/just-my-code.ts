import { dirname } from "node:path";
import { containsPath } from "../../system/paths.ts";
import type { Frame } from "../../vm/objects.ts";
import type { DebugOptions } from "../arguments.ts";
import type { BreakpointList } from "../breakpoints/breakpoint-list.ts";
import type { UriResolver } from "../sources/uris.ts";
import { getOwnerLibrary, type Thread } from "./thread.ts";

/** `disabledIds` has the libraries of an isolate group made non-debuggable since `enableLibraries`. */
type GroupState = { disabledIds: Set<string>; enablePromise?: Promise<unknown> };

/**
 * Restricts stepping to user code without slowing a start or a reload. The VM steps over the SDK by
 * default, and a package's library is made non-debuggable only when a step first enters it.
 */
export class JustMyCode {
  private readonly groups = new Map<string, GroupState>();

  constructor(
    private readonly uris: UriResolver,
    private readonly options: DebugOptions,
    private readonly breakpoints: BreakpointList,
  ) {}

  /** SDK and package frames count as user frames if `options` enables debugging them. */
  isUserFrame({ location }: Frame): boolean {
    if (!location || location.script.uri.startsWith("evaluate:")) return false;
    const origin = this.uris.getOrigin(location.script.uri);
    if (origin === "sdk") return this.options.debugSdkLibraries;
    return origin === "user" || this.options.debugExternalPackageLibraries;
  }

  async disableLibrary(thread: Thread, frame: Frame): Promise<void> {
    const library = frame.function && getOwnerLibrary(frame.function);
    // A package's mixin runs as part of the user library that applies it.
    if (!library || this.uris.getOrigin(library.uri) === "user" || this.canHaveBreakpoints(library.uri))
      return;
    const group = this.getGroupState(thread);
    group.disabledIds.add(library.id);
    group.enablePromise = undefined;
    await thread.call("setLibraryDebuggable", { libraryId: library.id, isDebuggable: false });
  }

  /** The VM neither steps nor accepts breakpoints in a non-debuggable library. */
  enableLibraries(thread: Thread): Promise<unknown> {
    const group = this.getGroupState(thread);
    return (group.enablePromise ??= thread.getIsolate().then(({ libraries }) => {
      const disabled = libraries.filter(
        ({ id, uri }) => group.disabledIds.delete(id) || /^dart:[^_]/.test(uri),
      );
      return Promise.allSettled(
        disabled.map(({ id }) => thread.call("setLibraryDebuggable", { libraryId: id, isDebuggable: true })),
      );
    }));
  }

  /** A step whose `startFrame` is in external code can stop in that code. */
  async prepareStep(thread: Thread, startFrame: Frame | undefined): Promise<void> {
    const { debugSdkLibraries, debugExternalPackageLibraries } = this.options;
    const isExternal = startFrame && !this.isUserFrame(startFrame);
    const needsPackages = debugExternalPackageLibraries && this.getGroupState(thread).disabledIds.size > 0;
    if (isExternal || debugSdkLibraries || needsPackages) await this.enableLibraries(thread);
  }

  clear(): void {
    this.groups.clear();
  }

  /** A non-debuggable library ignores its breakpoints. Its parts are in its directory or a subdirectory. */
  private canHaveBreakpoints(libraryUri: string): boolean {
    const directory = dirname(this.uris.resolvePath(libraryUri) ?? libraryUri);
    const sites = this.breakpoints.all.flatMap((breakpoint) => breakpoint.sites);
    return sites.some(({ uri }) => containsPath(directory, this.uris.resolvePath(uri) ?? uri));
  }

  private getGroupState({ isolate }: Thread): GroupState {
    const group = this.groups.get(isolate.isolateGroupId) ?? { disabledIds: new Set<string>() };
    this.groups.set(isolate.isolateGroupId, group);
    return group;
  }
}
