import { once } from "node:events";
import { expect, test } from "vitest";
import { openDevTools } from "../../src/reload/devtools.ts";
import { parseServiceUri } from "../../src/vm/address.ts";
import { getProcessTree, findLeakedProcesses } from "../support/processes.ts";
import { launchProgram } from "../support/program.ts";
import { createQueryProject, createValueSource } from "../support/project.ts";
import {
  attachProgram,
  connectClient,
  evaluateInRootLibrary,
  noopDebugger,
  createTestIdZone,
} from "./support.ts";

test("an attached hotdart reloads and restarts through the one that launched the program", async () => {
  const project = createQueryProject({
    "lib/value.dart": `enum Kind { a }\nfinal kind = Kind.a;\n${createValueSource("one ${kind.index}")}`,
  });
  const launched = await launchProgram(project);
  expect(await launched.sendQuery()).toBe("1 one 0");
  const editedTexts: string[] = [];
  const attached = await attachProgram(
    project,
    { vmServiceUri: launched.program.vm!.service.uri },
    {
      debugger: {
        ...noopDebugger,
        restoreBreakpoints: async (_, edits) => void editedTexts.push(...edits.map(({ after }) => after)),
      },
    },
  );
  const files = [project.getPath("lib/value.dart")];
  expect(await attached.program.reload()).toMatchObject({ outcome: "unchanged" });

  project.editFile("lib/value.dart", "'one", "nope + 'two");
  expect(await attached.program.reload()).toMatchObject({
    outcome: "compileError",
    problems: [{ path: files[0], line: 4, message: "Undefined name 'nope'." }],
  });
  project.editFile("lib/value.dart", "nope + ", "");
  expect(await attached.program.reload()).toMatchObject({ outcome: "applied", files, problems: [] });
  expect(launched.reports.items.at(-1)).toMatchObject({ outcome: "applied", reason: "service" });
  expect(editedTexts).toEqual([project.readFile("lib/value.dart")]);
  expect(await launched.sendQuery()).toBe("2 two 0");

  project.editFile(
    "lib/value.dart",
    "enum Kind { a }",
    "class Kind { static final a = Kind(); final index = 7; }",
  );
  expect(await attached.program.reload()).toMatchObject({ outcome: "rejected", files });
  expect(await attached.program.restart()).toMatchObject({ outcome: "restarted", problems: [] });
  expect(attached.program.vm!.service.uri).toBe(launched.program.vm!.service.uri);
  expect(await launched.sendQuery()).toBe("1 two 7");

  project.editFile("lib/value.dart", "return", "retur");
  expect(await attached.program.restart()).toMatchObject({ outcome: "compileError" });
  await attached.program.stop();
  expect(await launched.sendQuery()).toBe("2 two 7");
});

test("the session continues after DevTools starts DDS as a proxy for the VM", async () => {
  const project = createQueryProject({
    "lib/value.dart": `import 'dart:isolate';\n${createValueSource("one")}void spawn() => Isolate.run(value).then((text) => print('isolate $text'));\n`,
  });
  project.editFile("bin/main.dart", "  print(", "  if (line == 'spawn') spawn();\n  print(");
  let preparedIsolateCount = 0;
  const { program, sendQuery, output, reports } = await launchProgram(
    project,
    {},
    { debugger: { ...noopDebugger, prepareIsolate: async () => void preparedIsolateCount++ } },
  );
  await createTestIdZone(program.vm!);
  const directUri = program.vm!.service.uri;
  const [url, concurrentUrl] = await Promise.all([openDevTools(program), openDevTools(program)]);
  expect(concurrentUrl).toBe(url);
  expect(await (await fetch(url)).text()).toContain("DevTools");
  expect(parseServiceUri(url)).toBe(program.vm!.service.uri);
  expect(parseServiceUri(url)).not.toBe(directUri);

  await createTestIdZone(program.vm!);
  project.editFile("lib/value.dart", "one", "two");
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await evaluateInRootLibrary(program.vm!, "value()")).toBe("two");
  expect(await sendQuery("spawn")).toBe("1 two");
  await output.waitForLine(/^isolate two/);
  expect(preparedIsolateCount).toBe(2);

  // Call the registered services as DevTools and the Dart MCP server do.
  const client = await connectClient(parseServiceUri(url));
  const callService = (name: string) =>
    client.service.callUntyped(client.serviceMethods.get(name)!, { isolateId: client.mainIsolate!.id });
  project.editFile("lib/value.dart", "two", "three");
  expect(await callService("reloadSources")).toMatchObject({
    type: "Success",
    report: { outcome: "applied" },
  });
  expect(await evaluateInRootLibrary(client, "value()")).toBe("three");

  // A second hotdart connects to the existing DDS, and starts its own DevTools server.
  const attached = await attachProgram(project, { vmServiceUri: directUri });
  const attachedUrl = await openDevTools(attached.program);
  expect(await (await fetch(attachedUrl)).text()).toContain("DevTools");
  expect(parseServiceUri(attachedUrl)).toBe(parseServiceUri(url));

  const servers = getProcessTree(process.pid)
    .filter(({ command }) => /devtools/.test(command))
    .flatMap(({ pid }) => getProcessTree(pid));
  expect(servers).not.toEqual([]);
  const closed = once(client.service, "close");
  expect(await callService("hotRestart")).toMatchObject({ type: "Success" });
  await Promise.all([closed, reports.waitForNext(({ outcome }) => outcome === "restarted")]);
  expect(await sendQuery()).toBe("1 three");
  expect(await findLeakedProcesses(servers)).toEqual([]);

  expect(await openDevTools(program)).not.toBe(url);
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 three");
  expect(output.items.join("\n")).not.toMatch(/cannot be reloaded/);
});
