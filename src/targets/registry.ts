import { isFlutterProject } from "./flutter/project.ts";
import type { ProgramOptions } from "./options.ts";
import type { TargetFactory } from "./target.ts";

/** Imports the kind of target that `options` select. A new kind is one line here. */
export function importTarget(options: ProgramOptions): Promise<{ createTarget: TargetFactory }> {
  if (options.request === "attach") return import("./attached/create-target.ts");
  if (isFlutterProject(options.program)) return import("./flutter/flutter-target.ts");
  if (options.customTool) return import("./custom-host/custom-host-target.ts");
  if (options.mode !== "jit") return import("./snapshot/snapshot-target.ts");
  return import("./local/local-target.ts");
}
