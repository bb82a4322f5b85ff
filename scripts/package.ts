import { mkdtempDisposableSync } from "node:fs";
import { readFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { buildBundles } from "./build.ts";
import { writeFileAtomically } from "./support/atomic-write.ts";
import { reportScriptFailure } from "./support/failure.ts";
import { projectRoot, resolveProjectPath } from "./support/project.ts";

const VSIX_SIZE_LIMIT_BYTES = 1_000_000;

/** Builds the extension and packs the files that `.vscodeignore` includes. Returns `vsixPath`. */
export async function packageExtension(vsixPath = resolveProjectPath("hotdart.vsix")): Promise<string> {
  await buildBundles();
  using tempDirectory = mkdtempDisposableSync(path.join(os.tmpdir(), "hotdart-"));
  const packagePath = path.join(tempDirectory.path, "hotdart.vsix");
  await createVSIX({
    cwd: projectRoot,
    packagePath,
    dependencies: false,
    // There is no public repository URL to resolve the README's relative links against.
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
  const archive = await readFile(packagePath);
  if (archive.length >= VSIX_SIZE_LIMIT_BYTES) {
    throw new Error(
      `The .vsix is ${archive.length} bytes, and must be under ${VSIX_SIZE_LIMIT_BYTES}. Exclude files in .vscodeignore.`,
    );
  }
  await writeFileAtomically(vsixPath, archive);
  return vsixPath;
}

if (import.meta.main) {
  packageExtension().then((vsixPath) => console.log(`Wrote ${vsixPath}`), reportScriptFailure);
}
