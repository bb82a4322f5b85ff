export { ensureBrowser } from "./browser.ts";
export { ensureDartSdk } from "./dart.ts";
export { ensureEditor } from "./editor.ts";
