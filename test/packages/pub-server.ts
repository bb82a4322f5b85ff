import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { onTestFinished, vi } from "vitest";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { Project, PUBSPEC } from "../support/project.ts";
import { listenOnLoopback } from "../targets/support.ts";
import { gzipSync } from "node:zlib";

/** Serves version 1.0.0 of the package `hosted` on loopback, and points pub at it and at an empty cache. */
export async function startPubServer() {
  const { root } = new Project(
    {
      "pubspec.yaml": `${PUBSPEC.replace("app", "hosted")}version: 1.0.0\n`,
      "lib/hosted.dart": "String value() => 'hosted';\n",
    },
    { bare: true },
  );
  const archive = gzipSync(execFileSync("tar", ["-cf", "-", "pubspec.yaml", "lib"], { cwd: root }));
  const state = { isDown: false, requestCount: 0, cacheDirectory: createTempDirectory("pub-cache") };
  const server = createServer((request, response) => {
    state.requestCount++;
    const pubspec = { name: "hosted", version: "1.0.0", environment: { sdk: "^3.11.0" } };
    const latest = { version: "1.0.0", pubspec, archive_url: `http://${request.headers.host}/hosted.tar.gz` };
    if (state.isDown) request.socket.destroy();
    else if (request.url === "/hosted.tar.gz") response.end(archive);
    else if (request.url !== "/api/packages/hosted") response.writeHead(404).end();
    else response.end(JSON.stringify({ name: "hosted", latest, versions: [latest] }));
  });
  const { port } = await listenOnLoopback(server);
  vi.stubEnv("PUB_HOSTED_URL", `http://127.0.0.1:${port}`);
  vi.stubEnv("PUB_CACHE", state.cacheDirectory);
  onTestFinished(() => void vi.unstubAllEnvs());
  return state;
}
