import { type CodeServer, ensureCodeServer, findInstalledCodeServer } from "./code-server.ts";
import { findConda } from "./conda.ts";
import {
  type DesktopEditor,
  downloadDesktopEditor,
  hasDisplay,
  findInstalledDesktopEditor,
} from "./desktop.ts";

export type EditorInstallation = DesktopEditor | CodeServer;

/**
 * Prefers an installed desktop VS Code with a display, then an installed code-server, then the fastest
 * install. `HOTDART_TEST_EDITOR=desktop` excludes code-server.
 */
export async function ensureEditor(): Promise<EditorInstallation> {
  const { HOTDART_TEST_EDITOR: requestedKind } = process.env;
  if (requestedKind === "desktop") return findInstalledDesktopEditor() ?? downloadDesktopEditor();
  if (requestedKind)
    throw new Error(`HOTDART_TEST_EDITOR is "${requestedKind}". Set it to "desktop", or unset it.`);
  const installed =
    (hasDisplay() ? findInstalledDesktopEditor() : undefined) ?? (await findInstalledCodeServer());
  if (installed) return installed;
  // code-server has no build for Windows.
  const shouldDownloadDesktop = process.platform === "win32" || (hasDisplay() && findConda() === undefined);
  return shouldDownloadDesktop ? downloadDesktopEditor() : ensureCodeServer();
}
