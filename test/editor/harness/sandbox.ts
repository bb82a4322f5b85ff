import { cp, mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { existsSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { BASE_EDITOR_SETTINGS, writeSettings } from "../../../scripts/support/editor-profile.ts";
import { resolveFixturePackages } from "../../../scripts/support/pub.ts";
import { ensureDartSdk } from "../../../scripts/tools/index.ts";

export interface SandboxOptions {
  /** The directory to copy into the sandbox and open. */
  workspace: string;
  settings?: Record<string, unknown>;
  /** Environment variables for the extension host and its child processes. */
  env?: NodeJS.ProcessEnv;
  /** `false` skips `pub get`, as in a fresh clone. */
  resolvePackages?: boolean;
  /** A `.code-workspace` file in `workspace`, to open instead of the directory. */
  workspaceFile?: string;
  /** Opens the workspace in Restricted Mode. Only `Workbench` supports this. */
  untrusted?: boolean;
}

export interface Sandbox {
  profileDirectory: string;
  workspaceDirectory: string;
  /** The path that the editor opens: `workspaceDirectory` or its workspace file. */
  workspacePath: string;
  untrusted?: boolean;
  env: NodeJS.ProcessEnv;
  remove(): Promise<void>;
}

/** Renders the UI as DOM text that tests can read, and disables animations. */
const TEST_SETTINGS = {
  ...BASE_EDITOR_SETTINGS,
  "terminal.integrated.gpuAcceleration": "off",
  "debug.console.wordWrap": false,
  "debug.console.collapseIdenticalLines": false,
  "workbench.reduceMotion": "on",
  "window.dialogStyle": "custom",
  "editor.cursorBlinking": "solid",
};

/** Creates a temp directory with a copy of the workspace, a new editor profile and an empty home directory. */
export async function createSandbox(options: SandboxOptions): Promise<Sandbox> {
  const sdk = await ensureDartSdk();
  const profileDirectory = await realpath(await mkdtemp(path.join(os.tmpdir(), "hotdart-")));
  const remove = () => rm(profileDirectory, { recursive: true, force: true, maxRetries: 5 });
  const workspaceDirectory = path.join(profileDirectory, "workspace", path.basename(options.workspace));
  const homeDirectory = path.join(profileDirectory, "home");
  try {
    await mkdir(homeDirectory);
    await cp(options.workspace, workspaceDirectory, {
      recursive: true,
      filter: (file) => path.basename(file) !== ".dart_tool",
    });
    if (options.resolvePackages !== false && existsSync(path.join(workspaceDirectory, "pubspec.yaml"))) {
      await resolveFixturePackages(sdk, workspaceDirectory);
    }
    await writeSettings(profileDirectory, { ...TEST_SETTINGS, ...options.settings }, "User");
    await writeSettings(profileDirectory, options.settings ?? {}, "Machine");
  } catch (error) {
    await remove();
    throw error;
  }
  const env = {
    // A desktop editor on macOS needs the real HOME for its keychain.
    ...(process.platform === "linux" && { HOME: homeDirectory, XAUTHORITY: getXAuthorityPath() }),
    DART_SDK: sdk,
    DASH__SUPPRESS_ANALYTICS: "true",
    PORT: "0",
    ...options.env,
  };
  const workspacePath = path.join(workspaceDirectory, options.workspaceFile ?? "");
  return { profileDirectory, workspaceDirectory, workspacePath, untrusted: options.untrusted, env, remove };
}

function getXAuthorityPath() {
  return process.env.XAUTHORITY ?? path.join(os.homedir(), ".Xauthority");
}
