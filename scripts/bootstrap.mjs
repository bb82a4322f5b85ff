// Runs a TypeScript script, after checking the Node version and installing missing or outdated dependencies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

// Older Node versions must reach the version check, and they have no `import.meta.dirname`.
const projectRoot = fileURLToPath(new URL("..", import.meta.url));

/** Compares `package-lock.json` with npm's hidden lockfile, which is written last in an install. */
function hasCurrentDependencies() {
  const hiddenLockfile = "node_modules/.package-lock.json";
  if (!existsSync(path.join(projectRoot, hiddenLockfile))) return false;
  const readLockedPackages = (file) =>
    JSON.parse(readFileSync(path.join(projectRoot, file), "utf8")).packages;
  const installed = readLockedPackages(hiddenLockfile);
  return Object.entries(readLockedPackages("package-lock.json")).every(
    ([directory, { version, optional }]) =>
      directory in installed ? installed[directory].version === version : directory === "" || optional,
  );
}

/** Returns the exit code of `command`, or 128 plus the number of the signal that terminated it. */
async function runProcess(command, args, options) {
  const child = spawn(command, args, { cwd: projectRoot, stdio: "inherit", ...options });
  // The terminal sends SIGINT to the child too, so ignore it here and wait for the child's cleanup.
  process.on("SIGINT", () => {}).on("SIGTERM", () => child.kill());
  const [exitCode, signal] = await once(child, "exit");
  return exitCode ?? 128 + constants.signals[signal];
}

const { engines } = JSON.parse(readFileSync(path.join(projectRoot, "package.json"), "utf8"));
const minimumMajorVersion = Number(/\d+/.exec(engines.node)[0]);
if (Number.parseInt(process.versions.node) < minimumMajorVersion) {
  console.error(
    `Node.js is ${process.version}, but hotdart requires ${minimumMajorVersion} or later. Upgrade it: https://nodejs.org`,
  );
  process.exit(1);
}
const [script, ...args] = process.argv.slice(2);
if (script === undefined) {
  console.error("Usage: node scripts/bootstrap.mjs <script.ts> [arguments]");
  process.exit(2);
}
if (!hasCurrentDependencies()) {
  // Under `npm install --global`, the nested npm would inherit that flag.
  const installArgs = [
    "ci",
    "--global=false",
    "--include=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
  ];
  // On Windows, npm is a batch file.
  const exitCode = await runProcess("npm", installArgs, { shell: process.platform === "win32" });
  if (exitCode !== 0) process.exit(exitCode);
}
process.exit(await runProcess(process.execPath, [script, ...args]));
