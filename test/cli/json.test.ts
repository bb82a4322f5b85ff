import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseRequest } from "../../src/cli/json/requests.ts";
import { createQueryProject, PUBSPEC } from "../support/project.ts";
import { waitForExit, spawnHotdart, createJsonClient } from "./support/command.ts";

test("a JSON client receives a report for each edit and a response to each request", async () => {
  const project = createQueryProject();
  const cli = createJsonClient(spawnHotdart(["run", "--json", "bin/main.dart"], { cwd: project.root }));
  const { sendRequest, waitForEvent } = cli;
  async function queryProgram() {
    expect(await sendRequest("input", { text: "\n" })).toMatchObject({ event: "response", request: "input" });
    return cli.output.waitForNext();
  }
  // A request is valid before the launch completes.
  expect(await queryProgram()).toBe("= 1 one");

  project.editFile("lib/value.dart", "one", "two");
  expect(await waitForEvent("report")).toMatchObject({
    outcome: "applied",
    files: [project.getPath("lib/value.dart")],
    problems: [],
    needsRestart: [],
    timings: { total: expect.any(Number) },
  });
  expect(await queryProgram()).toBe("= 2 two");

  project.editFile("lib/value.dart", "'two'", "2");
  expect((await sendRequest("reload")).report).toMatchObject({
    outcome: "compileError",
    problems: [{ line: 2 }],
  });
  project.editFile("lib/value.dart", "2", "'three'");
  expect((await sendRequest("restart")).report).toMatchObject({ outcome: "restarted" });
  expect(await queryProgram()).toBe("= 1 three");

  cli.child.stdin.write("reload\r\n\n");
  expect((await waitForEvent("error")).message).toMatch(/^The line is not JSON/);
  expect(await sendRequest("relod")).toMatchObject({
    event: "error",
    message: expect.stringMatching(/"restart".*not "relod"/),
  });
  expect(await sendRequest("input")).toMatchObject({
    event: "error",
    message: expect.stringContaining('"text"'),
  });

  await sendRequest("input", { end: true });
  expect(await waitForEvent("exit")).toEqual({ event: "exit", code: 0 });
  expect((await sendRequest("input", { text: "late" })).message).toMatch(/not running/);
  expect(await sendRequest("quit")).toMatchObject({ event: "response" });
  expect(await cli.code).toBe(0);
  expect(cli.stderr.items).toEqual([]);
  const statuses = cli.events.items.filter(({ event }) => event === "status").map(({ status }) => status);
  expect(statuses).toEqual(expect.arrayContaining(["live", "compiling", "error", "ended"]));
});

test("a pause at debugger() emits an output event", async () => {
  const project = createQueryProject({ "bin/main.dart": "import 'dart:developer';\nmain() => debugger();" });
  const { waitForEvent } = createJsonClient(
    spawnHotdart(["run", "--json", "bin/main.dart"], { cwd: project.root }),
  );
  expect((await waitForEvent("output")).text).toMatch(/has paused at debugger/);
});

test("pipelined requests each receive a response before quit", async () => {
  const cli = createJsonClient(
    spawnHotdart(["run", "--json", "bin/main.dart"], { cwd: createQueryProject().root }),
  );
  await waitForExit(cli, '{"request":"reload"}\n{"request":"restart"}\n{"request":"quit"}');
  const responses = cli.events.items.filter(({ event }) => event === "response");
  expect(responses.map(({ report }) => report?.outcome)).toEqual(["unchanged", "restarted", undefined]);
});

test("packages are resolved at the launch, and not after an edit to the pubspec", async () => {
  const project = createQueryProject({ "pubspec.yaml": PUBSPEC }, { bare: true });
  const { sendRequest, waitForEvent, events } = createJsonClient(
    spawnHotdart(["run", "--json", "bin/main.dart"], { cwd: project.root }),
  );
  await waitForEvent("started");
  project.writeFile("pubspec.yaml", `# edited\n${PUBSPEC}`);
  await sendRequest("restart");
  await sendRequest("restart");
  expect(events.items.filter(({ message }) => message === "Resolving packages")).toHaveLength(1);
});

test("a launch failure emits an error event", async () => {
  const { code, stdout } = await waitForExit(spawnHotdart(["run", "--json", "missing.dart"]));
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toEqual({
    event: "error",
    message: expect.stringMatching(/not an existing file/),
  });
});

test("every line parses to a request or an error message, and preserves a valid id", async () => {
  const field = fc.oneof(
    fc.constantFrom("reload", "restart", "input", "quit", true),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const object = fc.record({ request: field, text: field, end: field }, { requiredKeys: [] });
  await fc.assert(
    fc.property(object, fc.integer(), fc.oneof(fc.string(), fc.json()), (fields, id, arbitraryLine) => {
      expect(parseRequest(JSON.stringify({ ...fields, id })).id).toBe(id);
      for (const parsed of [JSON.stringify(fields), arbitraryLine].map(parseRequest)) {
        if (parsed.request === undefined) expect(parsed.message).toContain("Send one object per line");
        else expect(parsed.request).toBe(fields.request);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
