import path from "node:path";
import { runSubprocess } from "./subprocess.ts";

/** Runs `dart pub get --offline` in `packageDirectory`, whose dependencies must all be local. */
export async function resolveFixturePackages(sdkRoot: string, packageDirectory: string): Promise<void> {
  await runSubprocess(path.join(sdkRoot, "bin", "dart"), ["pub", "get", "--offline"], {
    cwd: packageDirectory,
  });
}
