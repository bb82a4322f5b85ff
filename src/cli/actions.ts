// A separate bundle, so that --help, --version and dap do not load it.
export { launchCliProgram } from "./launch.ts";
export { runBuild } from "./build.ts";
