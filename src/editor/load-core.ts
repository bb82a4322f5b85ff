import { writeLog } from "./log.ts";

/** Imports the core bundle, which has its own copy of the log module and so needs its own sink. */
export async function loadCore(): Promise<typeof import("./core.ts")> {
  const core = await import("./core.ts");
  core.setLogSink(writeLog);
  return core;
}
