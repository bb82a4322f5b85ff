import { join } from "node:path";
import { packageExtension } from "../../../scripts/package.ts";
import { createTempDirectory } from "../../../src/system/temp-directory.ts";

export function buildVsix() {
  return packageExtension(join(createTempDirectory("vsix"), "hotdart.vsix"));
}
