import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join, win32 } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { parseDiagnostics } from "../../src/compiler/diagnostics.ts";
import { getCacheDirectory, KernelCache } from "../../src/compiler/kernel-cache.ts";
import { parseKernel } from "../../src/compiler/kernel-file.ts";
import { ResponseParser } from "../../src/compiler/response-parser.ts";
import type { VerifiedKernel } from "../../src/compiler/versions.ts";
import { splitDartFlags } from "../../src/targets/dart-flags.ts";
import { parseOptions } from "../../src/targets/options.ts";
import { Packages } from "../../src/sdk/packages.ts";
import { redactAuthCodes } from "../../src/system/log.ts";
import { containsPath, normalizePath } from "../../src/system/paths.ts";
import { createTempDirectory } from "../../src/system/temp-directory.ts";
import { VmService } from "../../src/vm/service.ts";
import { sdk } from "../support/program.ts";
import { createQueryProject, Project } from "../support/project.ts";

const PROPERTY_OPTIONS = { seed: 7, numRuns: 500 };
const lineArbitrary = fc.oneof(
  fc.string(),
  fc.constantFrom("", "result x", "K2", "+file:///a", "a.dart:1:2: Error: e"),
);

test("parseKernel returns the sources of a kernel, and throws a descriptive error for a corrupt one", async () => {
  const text = "\ufeffvoid main() { print('é😀'); }\r\n";
  const project = new Project({ "main.dart": text }, { bare: true });
  execFileSync(sdk.dart, ["compile", "kernel", "--no-link-platform", project.getPath("main.dart")]);
  const kernel = readFileSync(project.getPath("main.dill"));
  expect(parseKernel(kernel).sources.get(project.getPath("main.dart"))?.text).toBe(text);

  const offsetArbitrary = fc.nat(kernel.length - 1);
  await fc.assert(
    fc.property(offsetArbitrary, (length) => {
      expect(() => parseKernel(kernel.subarray(0, length))).toThrow(/kernel file is malformed/);
    }),
    PROPERTY_OPTIONS,
  );
  await fc.assert(
    fc.property(fc.array(fc.tuple(offsetArbitrary, fc.nat(255))), (corruptions) => {
      const corrupted = Buffer.from(kernel);
      for (const [index, byte] of corruptions) corrupted[index] = byte;
      try {
        parseKernel(corrupted);
      } catch (error) {
        expect(String(error)).toMatch(/kernel file is malformed/);
      }
    }),
    PROPERTY_OPTIONS,
  );
});

test("a compiler response is parsed completely, regardless of the text of its diagnostics", async () => {
  const lines = fc.array(lineArbitrary.filter((text) => !/^K( |$)/.test(text)));
  await fc.assert(
    fc.property(lines, lines, fc.nat(), (diagnostics, sourceChanges, errorCount) => {
      const parser = new ResponseParser(true);
      const responses = [
        "result K",
        ...diagnostics,
        "K",
        ...sourceChanges,
        `K /a b/1 2.dill ${errorCount}`,
      ].map((text) => parser.parseLine(text));
      expect(responses.pop()).toEqual({
        diagnostics,
        sourceChanges,
        output: { path: "/a b/1 2.dill", errorCount },
      });
      expect(responses.filter(Boolean)).toEqual([]);
    }),
    PROPERTY_OPTIONS,
  );
  const parser = new ResponseParser(true);
  parser.parseLine("result K");
  expect(() => parser.parseLine("K nonsense")).toThrow(/malformed: K nonsense/);
});

test("quoted source is never parsed as a diagnostic", async () => {
  await fc.assert(
    fc.property(lineArbitrary, (quoted) => {
      const lines = [
        "C:\\my app\\a.dart:3:7: Error: Wrong.",
        "Try this.",
        quoted,
        "   ^^",
        "b.dart:1:1: Context: Here.",
      ];
      expect(parseDiagnostics(lines, (name) => name)).toEqual({
        errors: [
          {
            path: "C:\\my app\\a.dart",
            line: 3,
            column: 7,
            message: "Wrong.\nTry this.\nb.dart:1:1: Context: Here.",
          },
        ],
        warnings: [],
      });
    }),
    PROPERTY_OPTIONS,
  );
});

test("a malformed message from the VM rejects the pending call, and names its method", async () => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  await once(server, "listening");
  for (const response of [
    "{",
    "null",
    '{"id":{}}',
    '{"id":"1","error":3}',
    '{"method":"streamNotify","params":{}}',
  ]) {
    server.once("connection", (socket) => socket.on("message", () => socket.send(response)));
    const service = await VmService.connect(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    await expect(service.call("getVM", {})).rejects.toThrow(/malformed message.*\(getVM\)/s);
  }
});

test("paths and URIs map to each other", async () => {
  const project = createQueryProject({}, { name: "a b é #1" });
  const packages = Packages.loadNearest(project.getPath("bin/main.dart"));
  const name = fc.string({ unit: fc.constantFrom(..."ab %#?é😀:+"), minLength: 1 });
  await fc.assert(
    fc.property(fc.constantFrom("lib", "bin", "lib2"), name, (directory, file) => {
      const path = project.getPath(`${directory}/${file}.dart`);
      expect(packages.getUri(path).startsWith("package:app/")).toBe(directory === "lib");
      expect(packages.resolveUri(packages.getUri(path))).toBe(path);
    }),
    PROPERTY_OPTIONS,
  );
  expect(packages.resolveUri("dart:io")).toBeUndefined();
});

test("Windows and macOS paths", () => {
  expect(normalizePath("c:/app/./lib\\a.dart", win32)).toBe("C:\\app\\lib\\a.dart");
  const results = ["c:\\App\\lib", "C:\\app2", "D:\\app\\lib"].map((path) =>
    containsPath("C:\\app", path, win32),
  );
  expect(results).toEqual([true, false, false]);
  expect(getCacheDirectory({}, "darwin", "/Users/a")).toBe("/Users/a/Library/Caches/hotdart");
  expect(getCacheDirectory({ LOCALAPPDATA: "/local" }, "win32", "/a")).toBe("/local/hotdart");
});

test("each flag of dart run reaches the compiler, the VM or both", () => {
  const program = createQueryProject().getPath("bin/main.dart");
  const toolArgs = [
    "--define",
    "a=1",
    "-Db=2 3",
    "--enable-experiment=x",
    "--no-enable-asserts",
    "--profiler",
  ];
  expect(splitDartFlags(parseOptions({ program, toolArgs }))).toEqual({
    compiler: ["-Da=1", "-Db=2 3", "--enable-experiment=x"],
    vm: ["-Da=1", "-Db=2 3", "--enable-experiment=x", "--profiler"],
  });
  expect(() => parseOptions({ program, args: "a b" })).toThrow(/"args" must be/);
});

test("logs redact the auth code", () => {
  const text = "ws://127.0.0.1:1/aB-_3456789=/ws and ?uri=ws%3A%2F%2F127.0.0.1%3A1%2FaB-_3456789%3D%2Fws";
  expect(redactAuthCodes(text).match(/<auth code>|3456789/g)).toEqual(["<auth code>", "<auth code>"]);
});

test("the kernel cache evicts the least recently used entries at its size limit", async () => {
  const directory = createTempDirectory("cache");
  const kernel = new Project({ kernel: "x".repeat(100) }, { bare: true }).getPath("kernel");
  const openCache = (name: string) => new KernelCache(name, directory, 250);
  await openCache("old").storeKernel({ path: kernel } as VerifiedKernel);
  for (const name of readdirSync(directory)) utimesSync(join(directory, name), 1, 1);
  await openCache("newer").storeKernel({ path: kernel } as VerifiedKernel);
  await openCache("newest").storeKernel({ path: kernel } as VerifiedKernel);
  expect(["old", "newer", "newest"].map((name) => openCache(name).loadKernel()?.length)).toEqual([
    undefined,
    100,
    100,
  ]);
});
