import { expect, test } from "vitest";
import type { Program } from "../../src/reload/program.ts";
import { generateScenario } from "../oracle/generator.ts";
import { ScenarioProject } from "../oracle/scenario-project.ts";
import { EXPERIMENT_FLAG } from "../oracle/scenario.ts";
import { createProgram } from "../support/program.ts";

const FIRST_SEED = Number(process.env.HOTDART_PROPERTY_SEED ?? 1);
const SEEDS = Array.from(
  { length: Number(process.env.HOTDART_PROPERTY_RUNS ?? 2) },
  (_, index) => FIRST_SEED + index,
);

/** Starts the program, and returns its outcome, the classes in its VM before `main`, and its output. */
async function observeStart(program: Program, classLists: string[][]) {
  let output = "";
  const appendOutput = (text: string, category: string) => (output += category === "stdout" ? text : "");
  program.on("output", appendOutput);
  const exited = Promise.withResolvers<unknown>();
  program.once("exit", exited.resolve);
  const { outcome } = await program.restart();
  if (outcome === "restarted") await exited.promise;
  program.off("output", appendOutput).off("exit", exited.resolve);
  return { outcome, output, classes: classLists.pop() };
}

function createObservedProgram(project: ScenarioProject, safeMode: boolean) {
  const classLists: string[][] = [];
  const { program } = createProgram(
    project,
    { safeMode, toolArgs: [EXPERIMENT_FLAG] },
    {
      debugger: {
        async attachVm({ service, mainIsolate }) {
          const { classes = [] } = await service.call("getClassList", { isolateId: mainIsolate!.id });
          const own = classes.filter(({ library }) => /^(package|file):/.test(library?.uri));
          classLists.push(own.map(({ library, name }) => `${library.uri} ${name}`).sort());
        },
        prepareIsolate: () => Promise.resolve(),
        hasBreakpoints: () => false,
        restoreBreakpoints: () => Promise.resolve(),
      },
    },
  );
  return () => observeStart(program, classLists);
}

// In safe mode the VM compiles the program from source, as it does for `dart run`.
test.each(SEEDS)("each restart of generated program %i equals a VM that boots from source", async (seed) => {
  const scenario = generateScenario(seed, 10);
  const project = new ScenarioProject(scenario[0].files);
  const [restart, startFromSource] = [false, true].map((safeMode) =>
    createObservedProgram(project, safeMode),
  );
  let comparedCount = 0;
  for (const { files, label } of scenario) {
    project.writeVersion(files);
    const expected = await startFromSource();
    expect(await restart(), label).toEqual(expected);
    if (expected.outcome === "restarted") comparedCount++;
  }
  expect(comparedCount).toBeGreaterThan(1);
});
