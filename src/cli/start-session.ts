import { Program } from "../reload/program.ts";
import type { Sdk } from "../sdk/sdk.ts";
import { serveJson } from "./json/serve.ts";
import { CliSession } from "./session.ts";
import { createProgramOptions, type SessionFlags } from "./session-flags.ts";
import { TerminalUi } from "./terminal/terminal-ui.ts";

export function startSession(sdk: Sdk, flags: SessionFlags): Promise<void> {
  const options = createProgramOptions(flags);
  const terminal = flags.json ? undefined : new TerminalUi(flags.keys);
  const program = new Program({ sdk, options, spawn: terminal?.spawn });
  const session = new CliSession(program, flags.exit === true || options.request === "attach");
  if (terminal) terminal.bindSession(session);
  else serveJson(session);
  return session.start();
}
