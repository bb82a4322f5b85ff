import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { ExitStatus, ProcessCommand } from "../../system/processes.ts";

export type HostRequest =
  | { id: number; spawn: ProcessCommand }
  | { id: number; kill: NodeJS.Signals }
  | { id: number; stopTimeoutMs: number };
type HostResponse = { id: number; exit: ExitStatus } | { id: number; error: string };

/** Exchanges newline-delimited JSON between the adapter and its terminal host. Returns the send function. */
export function openHostChannel<Side extends "adapter" | "host">(
  socket: Socket,
  _side: Side,
  onMessage: (message: Side extends "host" ? HostRequest : HostResponse) => void,
): (message: Side extends "host" ? HostResponse : HostRequest) => void {
  createInterface({ input: socket })
    .on("line", (line) => onMessage(JSON.parse(line) as Parameters<typeof onMessage>[0]))
    // The socket closes after an error, and both sides handle its close event.
    .on("error", () => undefined);
  return (message) => void socket.write(`${JSON.stringify(message)}\n`);
}
