// A separate bundle, to keep activation fast. Import it only through `loadCore`.
export { DebugAdapter } from "../debug/debug-adapter.ts";
export { openDevTools } from "../reload/devtools.ts";
export { FlutterActions } from "../reload/flutter/actions.ts";
export { WarmPool } from "../targets/local/warm-pool.ts";
export { findSdk } from "../sdk/find-sdk.ts";
export { runPubGet } from "../sdk/pub.ts";
export { setLogSink } from "../system/log.ts";
export { createPrivateRedirect } from "../system/private-redirect.ts";
export { listDevices } from "../targets/flutter/devices.ts";
export { findImportingEntryPoints } from "./launch/entry-candidates.ts";
