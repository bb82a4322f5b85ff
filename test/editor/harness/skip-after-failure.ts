import { beforeEach } from "vitest";

/** Skips the remaining tests after a failure, for a group in which each test depends on the previous one. */
export function skipAfterFailure(): void {
  let failedTestName: string | undefined;
  beforeEach(({ task, skip, onTestFailed }) => {
    if (failedTestName) skip(`"${failedTestName}" failed earlier in this group`);
    onTestFailed(() => {
      failedTestName = task.name;
    });
  });
}
