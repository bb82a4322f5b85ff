import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";

const EXPIRY_MS = 120_000;

/**
 * Returns a loopback URL that redirects to `secretUrl` once. A browser's launcher gets its URL as an argument,
 * which every user can read, so with `requireSameUser` it responds only to a process of the current user.
 */
export async function createPrivateRedirect(secretUrl: string, requireSameUser: boolean): Promise<string> {
  const path = `/${randomBytes(16).toString("hex")}`;
  const server = createServer(({ url, socket }, response) => {
    response.setHeader("connection", "close");
    if (!server.listening || url !== path || (requireSameUser && !isPeerCurrentUser(socket))) {
      response
        .writeHead(403)
        .end("This link opens once, for the user who requested it. Use the address that hotdart printed.");
      return;
    }
    response.writeHead(302, { location: secretUrl, "cache-control": "no-store" }).end();
    server.close();
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  setTimeout(() => server.close(), EXPIRY_MS).unref();
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
}

/** Returns whether the current user owns the other end of the loopback connection `socket`. */
function isPeerCurrentUser({ remotePort = 0, localPort = 0 }: Socket): boolean {
  const uid = process.getuid?.();
  // Windows does not show a process's arguments to other users.
  if (uid === undefined) return true;
  try {
    if (process.platform !== "linux") {
      const sockets = execFileSync("lsof", ["-nP", "-a", `-u${uid}`, `-iTCP:${remotePort}`, "-Fn"], {
        encoding: "utf8",
      });
      return sockets.split("\n").includes(`n127.0.0.1:${remotePort}->127.0.0.1:${localPort}`);
    }
    const formatAddress = (port: number): string =>
      `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
    const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync);
    const rows = tables.flatMap((table) => readFileSync(table, "utf8").split("\n"));
    return rows.some((row) => {
      const [, local = "", remote = "", state, , , , owner] = row.trim().split(/\s+/);
      // State 01 is "established". A closing socket is listed with uid 0.
      const isPeer = local.endsWith(formatAddress(remotePort)) && remote.endsWith(formatAddress(localPort));
      return isPeer && state === "01" && owner === String(uid);
    });
  } catch {
    return false;
  }
}
