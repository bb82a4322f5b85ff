import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { resolveProjectPath, projectRoot } from "../support/project.ts";
import { runSubprocess } from "../support/subprocess.ts";
import { provisionTool } from "./cache.ts";
import { findExecutables } from "./installed.ts";

const DEFAULT_BROWSER_PATHS = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
];

/** Returns the executable of a Chromium-based browser. */
export async function ensureBrowser(): Promise<string> {
  return findInstalledBrowser() ?? (await installDebianChromium()) ?? (await ensurePlaywrightChromium());
}

function findInstalledBrowser(): string | undefined {
  const commands = findExecutables("chromium", "chromium-browser", "google-chrome", "microsoft-edge");
  // A snap's command is a symlink to the `snap` executable, which is not a browser.
  return [...commands, ...DEFAULT_BROWSER_PATHS].find(
    (file) => existsSync(file) && path.basename(file) !== "snap",
  );
}

/** Requires root, so that an unattended run never blocks on a password prompt. */
async function installDebianChromium(): Promise<string | undefined> {
  const [aptGet] = findExecutables("apt-get");
  if (aptGet === undefined || process.getuid?.() !== 0) return undefined;
  // Ubuntu has apt-get too, but its chromium package only installs a snap.
  if (!/^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"))) return undefined;

  console.error("Installing Debian's chromium");
  const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  // The update fails while another process locks the package lists. If they are missing, the install reports
  // it.
  await runSubprocess(aptGet, ["update"], options).catch(() => undefined);
  const lockTimeoutArgs = ["-o", "DPkg::Lock::Timeout=600"];
  await runSubprocess(
    aptGet,
    [...lockTimeoutArgs, "install", "--yes", "--no-install-recommends", "chromium"],
    options,
  );
  return findInstalledBrowser();
}

export async function ensurePlaywrightChromium(): Promise<string> {
  // Playwright reads `PLAYWRIGHT_BROWSERS_PATH` once, on import, so each call runs in a child process.
  const runNode = (browsersDirectory: string, ...args: string[]): Promise<string> =>
    runSubprocess(process.execPath, args, {
      cwd: projectRoot,
      env: { ...process.env, PLAYWRIGHT_BROWSERS_PATH: browsersDirectory },
    });
  const { version } = (await import("playwright-core/package.json", { with: { type: "json" } })).default;
  const browsersDirectory = await provisionTool(
    `playwright-chromium-${version}`,
    async (installDirectory) => {
      await runNode(
        installDirectory,
        resolveProjectPath("node_modules/playwright-core/cli.js"),
        "install",
        "--no-shell",
        "chromium",
      );
    },
  );
  return (
    await runNode(browsersDirectory, "--print", "require('playwright-core').chromium.executablePath()")
  ).trim();
}
