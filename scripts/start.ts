import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { buildBundles } from "./build.ts";
import { packageExtension } from "./package.ts";
import { getProfileArgs, BASE_EDITOR_SETTINGS, writeSettings } from "./support/editor-profile.ts";
import { reportScriptFailure } from "./support/failure.ts";
import { resolveProjectPath, projectRoot } from "./support/project.ts";
import { resolveFixturePackages } from "./support/pub.ts";
import { runSubprocess } from "./support/subprocess.ts";
import { serveEditor, getWorkbenchUrl } from "./support/serve-editor.ts";
import { ensureDartSdk, ensureEditor } from "./tools/index.ts";
import type { CodeServer } from "./tools/code-server.ts";
import type { DesktopEditor } from "./tools/desktop.ts";

const examplesDirectory = resolveProjectPath("examples");
const INSTRUCTIONS =
  "Open lib/greeting.dart and press F5. Then edit the text, save, and refresh the server's page.";

async function startExample(): Promise<void> {
  const [sdkRoot, editor] = await Promise.all([ensureDartSdk(), ensureEditor()]);
  process.env.DART_SDK = sdkRoot;
  await resolveFixturePackages(sdkRoot, examplesDirectory);
  const profile = await mkdtemp(path.join(os.tmpdir(), "hotdart-"));
  try {
    await writeSettings(profile, BASE_EDITOR_SETTINGS, "User");
    await (editor.kind === "desktop" ? runDesktopEditor(editor, profile) : runCodeServer(editor, profile));
  } finally {
    // The editor's subprocesses may still be writing to the profile, and `mkdtempDisposable` does not retry.
    await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function runDesktopEditor(editor: DesktopEditor, profile: string): Promise<void> {
  await buildBundles();
  console.log(INSTRUCTIONS);
  const args = [
    ...getProfileArgs(profile),
    `--extensionDevelopmentPath=${projectRoot}`,
    "--disable-workspace-trust",
  ];
  await runSubprocess(editor.executable, [...args, examplesDirectory], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
  });
}

async function runCodeServer(editor: CodeServer, profile: string): Promise<void> {
  const vsix = await packageExtension(path.join(profile, "hotdart.vsix"));
  const password = randomBytes(12).toString("hex");
  const server = await serveEditor(editor, { profile, password, vsix });
  console.log(`\nEditor:   ${getWorkbenchUrl(server.url, examplesDirectory)}\nPassword: ${password}\n`);
  console.log(`${INSTRUCTIONS}\nCtrl+C stops the editor.`);
  const interrupted = Promise.withResolvers();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, interrupted.resolve);
  await Promise.race([interrupted.promise, server.exited]);
  await server.stop();
}

if (import.meta.main) startExample().catch(reportScriptFailure);
