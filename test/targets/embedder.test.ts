import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { createProgram, launchProgram, sdk } from "../support/program.ts";
import { createQueryProject, createValueSource } from "../support/project.ts";
import { evaluateInRootLibrary, copyStandaloneVm, writeToolScript, createMismatchedVm } from "./support.ts";

test("an embedder with no compiler supports launch, reload, evaluation and restart", async () => {
  const project = createQueryProject();
  const callLogPath = project.getPath("calls.txt");
  const customTool = writeToolScript(`require("node:fs").appendFileSync(args[0], args.join(" ") + "\\n");
runProcess(${JSON.stringify(copyStandaloneVm())}, args.slice(1));`);
  const { program, sendQuery } = await launchProgram(project, {
    customTool,
    toolArgs: [callLogPath],
    args: ["--level", "2"],
  });
  expect(await sendQuery()).toBe("1 one");
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("2 two");
  expect(await evaluateInRootLibrary(program.vm!, "count")).toBe("2");
  expect(await program.restart()).toMatchObject({ outcome: "restarted" });
  expect(await sendQuery()).toBe("1 two");

  const argumentsPattern =
    /calls\.txt --enable-vm-service=0\/127\.0\.0\.1 --no-dds --write-service-info=\S+ --pause-isolates-on-start --packages=\S+ --enable-asserts \S+\.dill --level 2$/;
  const expectedCall = expect.stringMatching(argumentsPattern);
  expect(readFileSync(callLogPath, "utf8").trim().split("\n")).toEqual([expectedCall, expectedCall]);
});

test("the launch error states why an embedder cannot run the kernel", async () => {
  const project = createQueryProject();
  const getLaunchError = async (customTool: string) =>
    (await createProgram(project, { customTool }).program.launch()).problems[0]?.message;
  const mismatchedVm = createMismatchedVm();
  expect(await getLaunchError(mismatchedVm.path)).toMatch(
    `${basename(mismatchedVm.path)} runs Dart ${mismatchedVm.version}, and the SDK in ${sdk.root} is ${sdk.version}`,
  );
  const toolWithoutVersion = writeToolScript(
    `if (args[0] !== "--version") runProcess(${JSON.stringify(mismatchedVm.path)}, args);`,
  );
  expect(await getLaunchError(toolWithoutVersion)).toMatch(
    new RegExp(`another revision of Dart .* ${sdk.version} .*Invalid SDK hash`, "s"),
  );
  expect(await getLaunchError(writeToolScript('console.error("no display"); process.exitCode = 3;'))).toMatch(
    /exit code 3.*no display/,
  );
  expect(await getLaunchError("./missing")).toMatch(/Could not start .*missing/);
});
