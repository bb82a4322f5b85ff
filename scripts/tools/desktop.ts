import { existsSync, readFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { provisionTool } from "./cache.ts";
import { meetsMinimumVersion, findExecutables } from "./installed.ts";

const PINNED_VERSION = "1.114.0";
const MINIMUM_VERSION = "1.101";

export interface DesktopEditor {
  kind: "desktop";
  executable: string;
}

export function hasDisplay(): boolean {
  return process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

export function findInstalledDesktopEditor(): DesktopEditor | undefined {
  const executable = listCandidatePaths().find(
    (file) => existsSync(file) && meetsMinimumVersion(readEditorVersion(file), MINIMUM_VERSION),
  );
  return executable === undefined ? undefined : { kind: "desktop", executable };
}

export async function downloadDesktopEditor(): Promise<DesktopEditor> {
  const { downloadAndUnzipVSCode } = await import("@vscode/test-electron");
  const downloadEditor = (cachePath: string): Promise<string> =>
    downloadAndUnzipVSCode({ version: PINNED_VERSION, cachePath });
  const directory = await provisionTool(`vscode-${PINNED_VERSION}`, downloadEditor);
  // The download is cached by now, so this call only resolves the executable's path.
  return { kind: "desktop", executable: await downloadEditor(directory) };
}

/**
 * The `code` on `PATH` is a launcher script that exits immediately. Tests need the executable that it starts.
 */
function listCandidatePaths(): string[] {
  const resolveLauncherPaths = (relativePath: string): string[] =>
    findExecutables("code").map((launcher) => path.resolve(launcher, relativePath));
  switch (process.platform) {
    case "darwin":
      return [
        ...resolveLauncherPaths("../../../.."),
        ...["/", os.homedir()].map((root) => path.join(root, "Applications/Visual Studio Code.app/Contents")),
      ].flatMap((contents) => ["Code", "Electron"].map((name) => path.join(contents, "MacOS", name)));
    case "win32":
      return [
        ...resolveLauncherPaths("../../Code.exe"),
        path.join(os.homedir(), "AppData/Local/Programs/Microsoft VS Code/Code.exe"),
      ];
    default:
      return [
        ...resolveLauncherPaths("../../code"),
        "/usr/share/code/code",
        "/snap/code/current/usr/share/code/code",
      ];
  }
}

function readEditorVersion(executable: string): string {
  const resources = process.platform === "darwin" ? "../../Resources" : "../resources";
  const manifestPath = path.resolve(executable, resources, "app/package.json");
  return existsSync(manifestPath)
    ? (JSON.parse(readFileSync(manifestPath, "utf8")) as { version: string }).version
    : "";
}
