import type { Sources } from "../compiler/sources.ts";
import type { ProgramVersion } from "../compiler/versions.ts";

/** The one record of the code that a VM runs for an entry point. */
export type VmState =
  /** The VM runs a version of our compiler. While that is the accepted version, a delta is enough. */
  | { kind: "synced"; version: ProgramVersion }
  /** The VM runs `sources` as another compiler built them. An edit needs a full kernel. */
  | { kind: "externallyCompiled"; sources: Sources }
  /** The VM may run any code, so even a reload without edits needs a full kernel. `sources` were last known. */
  | { kind: "unknown"; sources: Sources };

export function getSources(state: VmState): Sources {
  return state.kind === "synced" ? state.version.sources : state.sources;
}

/** The code of all programs in one VM. Where they differ in a file, the first program's text is used. */
export function mergeSources(programs: { state: VmState }[]): Sources {
  const [main = new Map() as Sources, ...workers] = programs.map(({ state }) => getSources(state));
  return workers.length === 0 ? main : new Map([...workers, main].flatMap((sources) => [...sources]));
}

export function hasLoadedVersion(state: VmState, { id }: ProgramVersion): boolean {
  return state.kind === "synced" && state.version.id === id;
}

export function invalidateState(state: VmState): VmState {
  return { kind: "unknown", sources: getSources(state) };
}
