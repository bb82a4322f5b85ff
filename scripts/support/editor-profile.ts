import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";

/** Disables the welcome pages and prompts of a new editor profile. */
export const BASE_EDITOR_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "git.openRepositoryInParentFolders": "never",
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  // The default on the desktop. In a browser the default is `afterDelay`.
  "files.autoSave": "off",
};

/** Returns the flags that isolate an editor's settings, state and extensions in `profileDirectory`. */
export function getProfileArgs(profileDirectory: string): string[] {
  return [
    `--user-data-dir=${path.join(profileDirectory, "data")}`,
    `--extensions-dir=${path.join(profileDirectory, "extensions")}`,
  ];
}

/** code-server reads the "Machine" `scope` from a separate file, which overrides the "User" scope. */
export async function writeSettings(
  profileDirectory: string,
  settings: object,
  scope: "User" | "Machine",
): Promise<void> {
  const settingsDirectory = path.join(profileDirectory, "data", scope);
  await mkdir(settingsDirectory, { recursive: true });
  await writeFile(path.join(settingsDirectory, "settings.json"), JSON.stringify(settings, null, 2));
}
