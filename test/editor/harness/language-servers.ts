import { getProcessTree } from "../../support/processes.ts";

/** Returns the pids of the Dart language servers that are children of this process. */
export function getLanguageServerPids() {
  return getProcessTree(process.pid)
    .filter(({ parentPid, command }) => parentPid === process.pid && command.includes("--client-id=hotdart"))
    .map(({ pid }) => pid);
}
