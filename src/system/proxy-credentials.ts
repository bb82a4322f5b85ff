import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

/**
 * Authenticates one Dart process to a loopback server, which is that process's HTTP proxy. Every user can read a
 * process's arguments and connect to a port, but cannot read its environment.
 */
export class ProxyCredentials {
  private readonly userInfo = `hotdart:${randomBytes(16).toString("hex")}`;
  private readonly headerDigest = hash("sha256", `Basic ${btoa(this.userInfo)}`, "buffer");

  /** Returns the variables that Dart's HTTP client reads, in both letter cases, so that they replace the user's. */
  createEnvironment(port: number, noProxy: string): Record<string, string> {
    const proxy = `${this.userInfo}@127.0.0.1:${port}`;
    return { http_proxy: proxy, HTTP_PROXY: proxy, no_proxy: noProxy, NO_PROXY: noProxy };
  }

  isAuthorized(headers: IncomingHttpHeaders): boolean {
    return timingSafeEqual(hash("sha256", headers["proxy-authorization"] ?? "", "buffer"), this.headerDigest);
  }
}
