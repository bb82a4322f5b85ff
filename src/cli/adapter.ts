// A separate bundle, so that the other commands do not load the debugger.
export { serveStdio } from "../debug/stdio.ts";
export { runTerminalHost } from "../debug/terminal-host.ts";
export { openLog } from "./log-file.ts";
