import { spawnSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { launchProgram, sdk } from "../support/program.ts";
import { createQueryProject } from "../support/project.ts";
import {
  changeArbitrary,
  LIBRARY_NAMES,
  INITIAL_VERSION,
  FIXED_FILES,
  generateLibrary,
  type LibraryName,
  type LibraryVersion,
} from "./model-program.ts";

const RUN_COUNT = Number(process.env.HOTDART_PROPERTY_RUNS ?? 4);
const SEED = Number(process.env.HOTDART_PROPERTY_SEED ?? 20270102);

const fileArbitrary = fc.constantFrom(...LIBRARY_NAMES);
const stepArbitrary = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constant("type"), file: fileArbitrary, change: changeArbitrary }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("save"), file: fileArbitrary }) },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant("externalEdit"),
      file: fileArbitrary,
      change: changeArbitrary,
      reload: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("fixErrors") }) },
  fc.record({ kind: fc.constantFrom("reload", "restart", "evaluate", "discard") }),
);

test(
  "after any sequence of edits, the program behaves like a fresh dart run of the files on disk",
  async () => {
    const property = fc.property(fc.array(stepArbitrary, { minLength: 16, maxLength: 20 }), async (steps) => {
      const project = createQueryProject({
        ...FIXED_FILES,
        "lib/a.dart": generateLibrary("a", INITIAL_VERSION),
        "lib/b.dart": generateLibrary("b", INITIAL_VERSION),
      });
      const { program, sendQuery } = await launchProgram(project);
      const disk = { a: INITIAL_VERSION, b: INITIAL_VERSION };
      let buffers = { ...disk };
      const queryValue = async () => (await sendQuery()).replace(/^\d+ /, "");
      let expectedValue = await queryValue();

      const writeLibrary = (name: LibraryName, version: LibraryVersion) => {
        disk[name] = version;
        project.writeFile(`lib/${name}.dart`, generateLibrary(name, version));
      };
      const runAndCompare = async (action: "reload" | "restart") => {
        const { outcome, problems } = await program[action]();
        const freshOutput = spawnSync(sdk.dart, ["run", project.getPath("bin/main.dart")], {
          input: "\n",
          encoding: "utf8",
        });
        expect(outcome === "compileError", JSON.stringify([outcome, problems, freshOutput.stderr])).toBe(
          freshOutput.status !== 0,
        );
        expect(outcome, JSON.stringify(problems)).not.toBe("failed");
        if (outcome !== "compileError" && outcome !== "rejected")
          expectedValue = freshOutput.stdout.trim().replace("= 1 ", "");
      };

      try {
        for (const step of steps) {
          if (step.kind === "type") {
            buffers[step.file] = { ...buffers[step.file], ...Object.fromEntries(step.change) };
            await program.compileUnsavedText(
              project.getPath(`lib/${step.file}.dart`),
              generateLibrary(step.file, buffers[step.file]),
            );
          } else if (step.kind === "save") {
            writeLibrary(step.file, buffers[step.file]);
            await runAndCompare("reload");
          } else if (step.kind === "externalEdit") {
            writeLibrary(step.file, { ...disk[step.file], ...Object.fromEntries(step.change) });
            if (step.reload) await runAndCompare("reload");
          } else if (step.kind === "fixErrors") {
            for (const name of LIBRARY_NAMES) writeLibrary(name, { ...disk[name], broken: 0, generic: 0 });
            buffers = { ...disk };
            await runAndCompare("reload");
          } else if (step.kind === "discard") buffers = { ...disk };
          else if (step.kind === "evaluate") {
            const { service, mainIsolate } = program.vm ?? expect.unreachable();
            const isolateId = mainIsolate?.id ?? "";
            const isolate = await service.call("getIsolate", { isolateId });
            const libraries = isolate.type === "Isolate" ? isolate.libraries : [];
            const targetId = libraries.find(({ uri }) => uri === "package:app/value.dart")?.id ?? "";
            const result = await service.call("evaluate", { isolateId, targetId, expression: "aConstant" });
            expect(result).toMatchObject({ valueAsString: expectedValue.split("|")[4] });
          } else await runAndCompare(step.kind);
          expect(await queryValue(), JSON.stringify(step)).toBe(expectedValue);
        }
      } finally {
        await program.stop();
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUN_COUNT, endOnFailure: true });
  },
  RUN_COUNT * 60_000,
);
