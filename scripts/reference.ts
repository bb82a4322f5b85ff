import { readFile, writeFile } from "node:fs/promises";
import { format, resolveConfig } from "prettier";
import { updateManifest } from "./reference/manifest.ts";
import { updateTables } from "./reference/tables.ts";
import { reportScriptFailure } from "./support/failure.ts";
import { resolveProjectPath } from "./support/project.ts";

/** The files that are partly generated from the declarations of settings, launch arguments and commands. */
export const REFERENCE_UPDATERS = { "package.json": updateManifest, "docs/configuration.md": updateTables };

type ReferenceFile = keyof typeof REFERENCE_UPDATERS;

/** Returns the text of `file` on disk (`actual`) and after regeneration (`expected`). */
export async function readReference(file: ReferenceFile): Promise<{ actual: string; expected: string }> {
  const filepath = resolveProjectPath(file);
  const actual = (await readFile(filepath, "utf8")).replaceAll("\r\n", "\n");
  const formatOptions = { ...(await resolveConfig(filepath)), filepath };
  return { actual, expected: await format(REFERENCE_UPDATERS[file](actual), formatOptions) };
}

async function writeReferences(): Promise<void> {
  for (const file of Object.keys(REFERENCE_UPDATERS) as ReferenceFile[]) {
    await writeFile(resolveProjectPath(file), (await readReference(file)).expected);
  }
}

if (import.meta.main) writeReferences().catch(reportScriptFailure);
