import { chromium, type Page } from "playwright-core";
import { serveEditor } from "../../../scripts/support/serve-editor.ts";
import { ensureBrowser } from "../../../scripts/tools/index.ts";
import { ensureCodeServer } from "../../../scripts/tools/code-server.ts";
import type { Sandbox } from "./sandbox.ts";

export interface BrowserEditor {
  /** A blank page, so that the caller can configure it before navigating to `url`. */
  page: Page;
  url: string;
  close(): Promise<void>;
}

const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Starts code-server on the loopback interface, and a headless browser that resolves no other host. */
export async function startBrowserEditor(
  { profileDirectory, env, untrusted }: Sandbox,
  vsix?: string,
): Promise<BrowserEditor> {
  const executablePath = await ensureBrowser();
  const server = await serveEditor(await ensureCodeServer(), {
    profile: profileDirectory,
    env,
    vsix,
    password: null,
    enableWorkspaceTrust: untrusted,
  });
  try {
    const browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
    const page = await browser.newPage({
      viewport: { width: 1280, height: 800 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    return { page, url: server.url, close: () => browser.close().finally(server.stop) };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
