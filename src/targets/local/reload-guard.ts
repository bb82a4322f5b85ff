import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";

const errorMessage =
  "This program runs under hotdart, which reloads it when a file changes. " +
  "To request a reload, call the reloadSources service that hotdart has registered.";

let serverPort: Promise<number> | undefined;

/**
 * A VM that started from a kernel hangs when another client, such as package:hotreloader, requests a reload
 * from source. With these flags it first sends each reload to a "resident compiler". Ours accepts kernels,
 * and rejects sources.
 */
export async function createReloadGuard(
  tempDirectory: string,
): Promise<{ flags: string[]; writeInfoFile: () => void }> {
  const infoFile = join(tempDirectory, "resident-compiler");
  const address = `address:127.0.0.1 port:${await (serverPort ??= startServer())} `;
  const writeInfoFile = (): void => {
    if (existsSync(infoFile)) return;
    mkdirSync(tempDirectory, { recursive: true, mode: 0o700 });
    writeFileSync(infoFile, address);
  };
  writeInfoFile();
  return { flags: ["--resident", `--resident_compiler_info_file=${infoFile}`], writeInfoFile };
}

async function startServer(): Promise<number> {
  const server = createServer((socket) => {
    socket.unref().on("error", () => undefined);
    socket.once("data", (request) => {
      const isSource = /"executable":"(?:[^"\\]|\\.)*\.dart"/.test(request.toString());
      socket.end(JSON.stringify(isSource ? { success: false, errorMessage } : { success: true }));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}
