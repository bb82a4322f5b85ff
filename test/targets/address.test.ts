import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseServiceUri } from "../../src/vm/address.ts";

test("every format that tools print parses to the same URI", async () => {
  const hosts = fc.constantFrom("127.0.0.1", "localhost", "[::1]", "dev-box.test");
  const authCodes = fc.oneof(fc.constant(""), fc.stringMatching(/^[\w-]{11}=\/$/));
  await fc.assert(
    fc.property(hosts, fc.integer({ min: 1024, max: 65535 }), authCodes, (host, port, authCode) => {
      const httpUri = `http://${host}:${port}/${authCode}`;
      const wsUri = `ws://${host}:${port}/${authCode}ws`;
      const inputs = [
        httpUri,
        httpUri.slice(0, -1),
        ` "${httpUri}"\r\n`,
        `${httpUri}#/vm`,
        httpUri.replace("=", "%3D"),
        wsUri,
        `${host}:${port}/${authCode}`,
        `The Dart VM service is listening on ${httpUri}`,
        `A Dart VM Service on Pixel 9 is available at: \u001b[1m${httpUri}\u001b[0m`,
        `Connecting to VM Service at ${wsUri}.`,
        `The Dart DevTools debugger and profiler is available at: ${httpUri}devtools/?uri=${wsUri}`,
        `http://127.0.0.1:9100?uri=${httpUri}`,
        `http://127.0.0.1:9100/inspector?theme=dark&uri=${encodeURIComponent(wsUri)}&ide=VSCode`,
        `http://127.0.0.1:9100/#/memory?uri=${encodeURIComponent(httpUri)}`,
        JSON.stringify({ uri: httpUri }),
      ];
      for (const input of inputs) expect(parseServiceUri(input), input).toBe(httpUri);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test.each([
  ["8181", "http://127.0.0.1:8181/"],
  ["http://0.0.0.0:8181/abc=/", "http://127.0.0.1:8181/abc=/"],
  ["wss://tunnel.test/vm/abc=/ws", "https://tunnel.test/vm/abc=/"],
])("%s parses to %s", (text, uri) => {
  expect(parseServiceUri(text)).toBe(uri);
});

test.each(["", "bin/main.dart", "http://", "99999999"])("%j is rejected with an example", (text) => {
  expect(() => parseServiceUri(text)).toThrow(/is not the address of a Dart VM service.*such as http/);
});
