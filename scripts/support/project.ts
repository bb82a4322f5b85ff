import path from "node:path";
import { fileURLToPath } from "node:url";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url));

export function resolveProjectPath(...segments: string[]): string {
  return path.join(projectRoot, ...segments);
}
