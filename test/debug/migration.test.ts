import { expect, test } from "vitest";
import { createDebugFixture, createWorkProject, WORK_PATH } from "./debug-fixture.ts";

const SOURCE = `class Unused {}
class Counter {
  int count = 0;
  int add() {
    return ++count;
  }
}
final held = Counter().add;
int work() {
  return held();
}
`;

test("a migration causes no stop, and breakpoints and frames keep their lines", async () => {
  const project = createWorkProject(SOURCE);
  const { dap, launch, setBreakpoints, triggerWork, waitForStop, resume, reload, readResult, evaluate } =
    createDebugFixture(project);
  await launch(() => setBreakpoints(WORK_PATH, "return ++"));
  await triggerWork();
  await waitForStop();
  await resume();
  expect(await readResult()).toBe("1");
  // A breakpoint in a file that has lost a class can abort the VM.
  project.writeFile(
    WORK_PATH,
    SOURCE.replace("class Unused {}", "").replaceAll("count", "total").replaceAll("add", "increment"),
  );
  expect(await reload()).toBe("applied");
  await triggerWork();
  const { text, frames } = await waitForStop();
  expect(text).toBe("return ++total;");
  expect(frames.find(({ name }) => name === "work")?.line).toBe(10);
  expect(await evaluate("total", frames[0]?.id)).toBe("1");
  expect(dap.getEventQueue("stopped").items).toHaveLength(2);
});

test("hotReload takes force, and a shorter list arrives as a superseding event", async () => {
  const project = createWorkProject(SOURCE);
  const { dap, launch, triggerWork, readResult } = createDebugFixture(project);
  await launch();
  await triggerWork();
  await readResult();
  project.editFile(WORK_PATH, "int count = 0;", "int count = 0;\n  late String label;");
  project.editFile(WORK_PATH, "held();", "held() * 10;");
  expect(await dap.sendRequest("hotReload")).toMatchObject({ outcome: "rejected", canForce: true });
  const report = await dap.sendRequest("hotReload", { force: true });
  expect(report).toMatchObject({ outcome: "applied", notExecutedSinceReload: [{ name: "work" }] });
  await dap.output.waitForLine(/^Not run since the reload: work\.$/);
  await triggerWork();
  expect(await readResult()).toBe("20");
  const revised = await dap.waitForEvent("hotdart.reload", ({ supersedes }) => supersedes);
  expect(revised).toMatchObject({ supersedes: report.id, notExecutedSinceReload: [] });
});
