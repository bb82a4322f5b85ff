import { ensureDartSdk } from "../../scripts/tools/index.ts";

/** Test workers inherit this process's environment. */
export async function setup() {
  process.env.DART_SDK = await ensureDartSdk();
  process.env.DASH__SUPPRESS_ANALYTICS = "true";
}
