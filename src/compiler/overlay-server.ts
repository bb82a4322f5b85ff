import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { unescape } from "node:querystring";
import { getErrorMessage } from "../system/errors.ts";
import { appendLog } from "../system/log.ts";
import { ProxyCredentials } from "../system/proxy-credentials.ts";

/** Returns the content for the unescaped `uriPath`, or undefined. `isRead` is false for a test of existence. */
export type ContentProvider = (uriPath: string, isRead: boolean) => string | Buffer | undefined;

/** Serves files on loopback to one compiler process, whose HTTP proxy it is. */
export class OverlayServer {
  /** Resolves with the origin of the server, and the compiler's environment variables. */
  readonly listening: Promise<{ origin: string; env: Record<string, string> }>;
  private readonly credentials = new ProxyCredentials();
  // A suspended compiler can hold a connection for any time.
  private readonly server = createServer({ requestTimeout: 0, headersTimeout: 0 }, (request, response) =>
    this.handleRequest(request, response),
  );
  private readonly getContent: ContentProvider;

  constructor(getContent: ContentProvider) {
    this.getContent = getContent;
    this.listening = this.startListening();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.listening]);
    this.server.close().closeAllConnections();
  }

  private async startListening(): OverlayServer["listening"] {
    await once(this.server.listen(0, "127.0.0.1").unref(), "listening");
    this.server.on("error", (error) => appendLog("overlay", getErrorMessage(error)));
    const { port } = this.server.address() as AddressInfo;
    const env = this.credentials.createEnvironment(port, "");
    // With these, an import of an `https:` URI fails, as it does under `dart run`.
    const httpsEnv = { https_proxy: `127.0.0.1:${port}`, HTTPS_PROXY: `127.0.0.1:${port}` };
    return { origin: `http://127.0.0.1:${port}`, env: { ...env, ...httpsEnv } };
  }

  private handleRequest(
    { method, url = "", headers, socket }: IncomingMessage,
    response: ServerResponse,
  ): void {
    // The compiler connects for each request. The side that closes first keeps the port in TIME_WAIT.
    response.shouldKeepAlive = false;
    response.sendDate = false;
    if (!this.credentials.isAuthorized(headers)) return void response.writeHead(403).end();
    const origin = `http://127.0.0.1:${String(socket.localPort)}`;
    const content = url.startsWith(`${origin}/`)
      ? this.getContent(unescape(url.slice(origin.length)), method === "GET")
      : undefined;
    response.statusCode = content === undefined ? 404 : 200;
    response.end(content);
  }
}
