import { posix, win32 } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createHostCommand } from "../../src/debug/terminal/terminal.ts";
import * as uris from "../../src/system/file-uris.ts";
import { containsPath, foldFileName, normalizePath } from "../../src/system/paths.ts";

const PROPERTY_OPTIONS = { seed: 15, numRuns: 300 };
const segments = fc.array(
  fc
    .string({ unit: fc.constantFrom(..."aB3 %#&+~$[]@';=é日😀"), minLength: 1, maxLength: 5 })
    .map((name) => `${name}x`),
  { minLength: 1, maxLength: 4 },
);
const createPaths = (...roots: string[]) =>
  fc.tuple(fc.constantFrom(...roots), segments).map(([root, names]) => root + names.join("\\"));
const drivePaths = createPaths("C:\\", "d:\\", "Z:\\RUNNER~1\\");
const windowsPaths = fc.oneof(drivePaths, createPaths("\\\\server\\share\\", "\\\\wsl.localhost\\Debian\\"));

test("a Windows path survives its URI, with or without an escaped drive letter", async () => {
  await fc.assert(
    fc.property(windowsPaths, (path) => {
      const uri = uris.convertPathToUri(path, win32);
      const expected = normalizePath(path, win32);
      expect(uri).toMatch(/^file:\/\/[\x21-\x7e]+$/);
      for (const form of [uri, uris.escapeDriveLetter(uri)])
        expect(uris.resolveFileUri(form, undefined, win32)).toBe(expected);
      const name = encodeURIComponent(win32.basename(path));
      expect(uris.resolveFileUri(name, win32.join(path, "..", "other.dart"), win32)).toBe(expected);
      expect(containsPath(win32.dirname(path).toUpperCase(), path, win32)).toBe(true);
    }),
    PROPERTY_OPTIONS,
  );
});

test("the compiler never takes the start of a URI's path for a scheme, and never loses a server", async () => {
  await fc.assert(
    fc.property(windowsPaths, (path) => {
      const uri = uris.escapeDriveLetter(uris.convertPathToUri(path, win32));
      const requestUrl = new URL(new URL(uri).pathname.slice(1), "http://127.0.0.1/");
      const { server, uriPath } = uris.splitFileUri(path, win32);
      expect([requestUrl.origin, decodeURIComponent(requestUrl.pathname)]).toEqual([
        "http://127.0.0.1",
        uriPath,
      ]);
      expect(uris.formatCompilerInput(uri, win32)).toBe(server ? path : uri);
    }),
    PROPERTY_OPTIONS,
  );
});

test("a path in a diagnostic resolves, whether it is absolute or relative", async () => {
  await fc.assert(
    fc.property(drivePaths, (path) => {
      const uri = uris.convertPathToUri(path, win32);
      const expected = normalizePath(path, win32);
      for (const form of [uri, uris.escapeDriveLetter(uri)])
        expect(uris.resolveUriPath(new URL(form).pathname, "E:\\project", win32)).toBe(expected);
      expect(uris.resolveUriPath(posix.basename(uri), win32.dirname(path), win32)).toBe(expected);
    }),
    PROPERTY_OPTIONS,
  );
});

test("a path of the other kind of system keeps its URI", async () => {
  await fc.assert(
    fc.property(segments, (names) => {
      for (const [path, remote, local] of [
        [`/${names.join("/")}`, posix, win32],
        [`C:\\${names.join("\\")}`, win32, posix],
      ] as const) {
        const uri = uris.convertPathToUri(path, remote);
        const localForm = uris.parseForeignPath(path, local);
        expect(uris.resolveFileUri(uri, undefined, local)).toBe(localForm);
        expect(uris.convertPathToUri(localForm, local)).toBe(uri);
      }
    }),
    PROPERTY_OPTIONS,
  );
});

test("the URIs of editors and of Dart resolve, and other schemes do not", () => {
  const inputs = [
    "file:///c%3A/my%20app/a.dart",
    "file:///C:/my app/lib/../a.dart",
    "dart:io",
    "package:a/a.dart",
  ];
  expect(inputs.map((uri) => uris.resolveFileUri(uri, undefined, win32))).toEqual([
    "C:\\my app\\a.dart",
    "C:\\my app\\a.dart",
    undefined,
    undefined,
  ]);
  expect(uris.escapeDriveLetter("file:///home/a:b/c.dart")).toBe("file:///home/a:b/c.dart");
  expect(foldFileName("Caf\u00e9.dart")).toBe(foldFileName("cafe\u0301.DART"));
});

test("on Windows, the terminal host starts through a console program", () => {
  const hostCommand = [process.execPath, "cli.js", "terminal-host", "address"];
  expect(createHostCommand("cli.js", "address", "win32")).toEqual([
    "cmd.exe",
    "/d",
    "/c",
    "call",
    ...hostCommand,
  ]);
  expect(createHostCommand("cli.js", "address", "darwin")).toEqual(hostCommand);
});
