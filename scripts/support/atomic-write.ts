import { randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import path from "node:path";

/** Writes a temp file and renames it to `file`, so a reader never sees partial `contents`. */
export async function writeFileAtomically(
  file: string,
  contents: string | Uint8Array,
  mode = 0o644,
): Promise<void> {
  const tempFile = `${file}.${randomUUID()}.tmp`;
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(tempFile, contents, { mode });
  await rename(tempFile, file);
}
