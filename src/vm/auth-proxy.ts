import { once } from "node:events";
import { createServer, request as httpRequest, type ClientRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { ProxyCredentials } from "../system/proxy-credentials.ts";

export interface AuthProxy {
  /** Has no secret, so it can be a process argument. */
  uri: string;
  /** Has the proxy's password, in the variables that Dart's HTTP client reads. */
  env: Record<string, string>;
  close(): void;
}

/**
 * Starts a loopback proxy that adds the auth code of `serviceUri` to each authorized request, for a Dart tool
 * that takes a VM's URI only as an argument.
 */
export async function startAuthProxy(serviceUri: string): Promise<AuthProxy> {
  const credentials = new ProxyCredentials();
  const server = createServer().unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  // The tool's other connections name 127.0.0.1, and `no_proxy` exempts them.
  const uri = `http://localhost:${port}/`;

  /** Returns undefined unless `request` has the password and is for `uri`. */
  const forwardRequest = ({ url = "", method, headers }: IncomingMessage): ClientRequest | undefined => {
    if (!credentials.isAuthorized(headers) || !url.startsWith(uri)) return undefined;
    const { "proxy-authorization": _authorization, host: _host, ...forwardedHeaders } = headers;
    const createRequest = serviceUri.startsWith("https") ? httpsRequest : httpRequest;
    return createRequest(serviceUri + url.slice(uri.length), {
      method,
      headers: forwardedHeaders,
      agent: false,
    });
  };
  const ignoreError = (): void => undefined;

  server.on("request", (request, response) => {
    const upstream = forwardRequest(request);
    if (!upstream) return void response.writeHead(403).end();
    upstream.on("error", () => response.destroy());
    upstream.on("response", (result) => {
      pipeline(result, response.writeHead(result.statusCode ?? 502, result.headers), ignoreError);
    });
    request.pipe(upstream);
  });
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", ignoreError);
    const upstream = forwardRequest(request);
    if (!upstream) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    upstream.on("error", () => socket.destroy()).on("response", () => socket.destroy());
    upstream.on("upgrade", ({ headers }, vmSocket, vmHead) => {
      const headerLines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headerLines.join("")}\r\n`);
      socket.write(vmHead);
      vmSocket.setNoDelay().write(head);
      pipeline(socket, vmSocket, socket, ignoreError);
    });
    upstream.end();
  });
  const env = credentials.createEnvironment(port, "127.0.0.1");
  return { uri, env, close: () => server.close().closeAllConnections() };
}
