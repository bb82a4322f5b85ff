import { expect, onTestFinished, test, vi } from "vitest";
import { IncrementalCompiler } from "../../src/compiler/incremental-compiler.ts";
import { Verification } from "../../src/compiler/verification.ts";
import { generateScenario } from "../oracle/generator.ts";
import { ScenarioProject } from "../oracle/scenario-project.ts";
import { EXPERIMENT_FLAG } from "../oracle/scenario.ts";
import { EventQueue } from "../support/event-queue.ts";
import { launchProgram } from "../support/program.ts";

/** The edits of this seed make the two compilers order generated members differently. */
const REORDERING_SEED = 58;

test("correct reloads of a generated program get no correction, even if its members are reordered", async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const replay = vi.spyOn(IncrementalCompiler.prototype, "replayRebuilds");
  const { verifyVersion } = Verification.prototype;
  const verifiedEdits = new EventQueue<number>();
  let editCount = 0;
  vi.spyOn(Verification.prototype, "verifyVersion").mockImplementation(async function (
    this: Verification,
    lock,
  ) {
    const startCount = editCount;
    await verifyVersion.call(this, lock);
    verifiedEdits.add(startCount);
  });
  const [first, ...edits] = generateScenario(REORDERING_SEED, 20);
  const project = new ScenarioProject(first.files);
  const args = { toolArgs: [EXPERIMENT_FLAG], vmAdditionalArgs: ["--pause-isolates-on-exit"] };
  const { program, reports } = await launchProgram(project, args);
  for (const { files } of edits) {
    project.writeVersion(files);
    if ((await program.reload()).outcome === "rejected") await program.restart();
    editCount++;
    await verifiedEdits.waitForNext((count) => count === editCount);
  }
  await program.reload();
  expect(reports.items.filter(({ supersedes }) => supersedes)).toEqual([]);
  expect(reports.items.filter(({ outcome }) => outcome === "applied").length).toBeGreaterThan(5);
  expect(replay).toHaveBeenCalled();
});
