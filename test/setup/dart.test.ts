import path from "node:path";
import { expect, test } from "vitest";
import { runSubprocess } from "../../scripts/support/subprocess.ts";

test("the global setup provides a working Dart SDK and disables analytics", async () => {
  const version = await runSubprocess(path.join(process.env.DART_SDK!, "bin", "dart"), ["--version"]);
  expect(version).toContain(`Dart SDK version: ${process.env.HOTDART_TEST_DART ?? "3."}`);
  expect(process.env.DASH__SUPPRESS_ANALYTICS).toBe("true");
});
