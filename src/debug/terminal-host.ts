import { once } from "node:events";
import { connect } from "node:net";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { killProcess, spawnProcess, type OwnedProcess } from "../system/processes.ts";
import { saveTerminalModes } from "../system/terminal-modes.ts";
import { openHostChannel } from "./terminal/messages.ts";

/** Runs in the client's terminal for the duration of a session, and spawns each of its VMs on that TTY. */
export async function runTerminalHost([address]: string[]): Promise<void> {
  if (!address) throw new UserError("terminal-host requires an address. Only the debug adapter starts it.");
  delete process.env.ELECTRON_RUN_AS_NODE;
  // Ignore Ctrl+C: the program receives the same SIGINT and handles it.
  process.on("SIGINT", () => undefined);
  const restoreModes = saveTerminalModes();
  const children = new Map<number, OwnedProcess>();
  const pendingStops = new Map<number, Promise<void>>();
  const socket = connect(address);
  await once(socket, "connect");

  const sendMessage = openHostChannel(socket, "host", ({ id, ...request }) => {
    if ("kill" in request) return children.get(id)?.kill(request.kill);
    if ("stopTimeoutMs" in request) {
      const stopped = children.get(id)?.stopTree(request.stopTimeoutMs);
      if (stopped) pendingStops.set(id, stopped);
      return;
    }
    const child = spawnProcess(request.spawn, { stdio: "inherit" });
    children.set(id, child);
    child.exited.then(
      async (exit) => {
        // The adapter starts the next run after this message, so the descendants must have ended too.
        await pendingStops.get(id);
        pendingStops.delete(id);
        // The oldest child runs the program. Later ones are standby VMs, which do not change TTY modes.
        if (children.keys().next().value === id) restoreModes();
        children.delete(id);
        sendMessage({ id, exit });
      },
      (error: unknown) => {
        children.delete(id);
        sendMessage({ id, error: getErrorMessage(error) });
      },
    );
  });
  await new Promise((resolve) => socket.once("close", resolve));
  await Promise.all(children.values().map(killProcess));
}
