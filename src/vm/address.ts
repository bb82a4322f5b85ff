import { stripVTControlCharacters } from "node:util";
import { UserError } from "../system/errors.ts";

const URL_IN_TEXT = /\b(?:http|ws)s?:\/\/[!#-&(-;=?-[\]-~]+/i;
const WITHOUT_SCHEME = /^(?:([\w.-]+|\[[\d:a-f]+\]):)?(\d+(?:\/\S*)?)$/i;
const WILDCARD_TO_LOOPBACK: Record<string, string> = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

/**
 * Returns the HTTP root URI of a VM service. `input` is an http or ws URI, a DevTools link,
 * an output line that contains one of those, or a port followed by an optional path.
 */
export function parseServiceUri(input: string): string {
  const text = stripVTControlCharacters(input);
  const [, host = "127.0.0.1", portAndPath] = WITHOUT_SCHEME.exec(text.trim()) ?? [];
  const embeddedUrl = URL_IN_TEXT.exec(text)?.[0].replace(/[.,;)]+$/, "") ?? "";
  const url = URL.parse(portAndPath ? `http://${host}:${portAndPath}` : embeddedUrl);
  if (!url) {
    throw new UserError(
      `"${text.trim()}" is not the address of a Dart VM service. Use the URI that the program printed, ` +
        "such as http://127.0.0.1:8181/AbCdEfGh123=/.",
    );
  }
  const devToolsTarget = new URLSearchParams(url.search || url.hash.replace(/^[^?]*/, "")).get("uri");
  if (devToolsTarget) return parseServiceUri(devToolsTarget);
  url.hostname = WILDCARD_TO_LOOPBACK[url.hostname] ?? url.hostname;
  const path = url.pathname.replace(/%3D/gi, "=").replace(/(\/ws|\/devtools(\/.*)?)?\/*$/, "");
  return `${url.protocol.replace(/^ws/, "http")}//${url.host}${path}/`;
}
