import { DebugAdapter } from "./debug-adapter.ts";

/** Serves one session. The end of stdin or a termination signal stops every process that it started. */
export function serveStdio(cliPath: string): void {
  const adapter = new DebugAdapter({ cliPath });
  adapter.once("ended", () => process.stdout.write("", () => process.exit(0)));
  process.stdin.once("end", () => adapter.shutdown());
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => adapter.shutdown());
  adapter.start(process.stdin, process.stdout);
}
