import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../system/errors.ts";
import { runTool } from "../system/processes.ts";
import { detectCapabilities, type SdkCapabilities } from "./capabilities.ts";

/** The oldest SDK that the test suite runs on. */
const MINIMUM_VERSION = "3.11.0";

export interface Sdk {
  root: string;
  version: string;
  /** Ten hex digits. A kernel loads only in a VM of the same revision. */
  revision: string;
  dart: string;
  vm: string;
  aotRuntime: string;
  frontendServer: string;
  platformKernel: string;
  capabilities: SdkCapabilities;
}

export function getSdkExecutable(root: string, name: string, platform = process.platform): string {
  return join(root, "bin", platform === "win32" ? `${name}.exe` : name);
}

export async function loadSdk(root: string): Promise<Sdk> {
  const dart = getSdkExecutable(root, "dart");
  // Some distributions omit the SDK's `version` file.
  const { output } = await runTool({ executable: dart, args: ["--version"] });
  const version = /version: (\S+)/.exec(output)?.[1];
  if (!version) throw new UserError(`"${dart} --version" printed no version. Output: ${output.trim()}`);
  if (version.localeCompare(MINIMUM_VERSION, "en", { numeric: true }) < 0) {
    throw new UserError(
      `The Dart SDK in ${root} is version ${version}, and hotdart needs ${MINIMUM_VERSION} or later. ` +
        "Upgrade it (https://dart.dev/get-dart), or choose another with hotdart.sdkPath or DART_SDK.",
    );
  }
  const platformKernel = join(root, "lib", "_internal", "vm_platform.dill");
  const header = readKernelHeader(platformKernel);
  return {
    root,
    version,
    revision: header.toString("ascii", 8),
    capabilities: detectCapabilities(version, header.readUInt32BE(4)),
    dart,
    vm: getSdkExecutable(root, "dartvm"),
    aotRuntime: getSdkExecutable(root, "dartaotruntime"),
    frontendServer: join(root, "bin", "snapshots", "frontend_server_aot.dart.snapshot"),
    platformKernel,
  };
}

/** Reads the magic number and format version, of four bytes each, and the SDK revision that follows them. */
function readKernelHeader(path: string): Buffer {
  const header = Buffer.alloc(18);
  const descriptor = openSync(path, "r");
  readSync(descriptor, header);
  closeSync(descriptor);
  return header;
}
