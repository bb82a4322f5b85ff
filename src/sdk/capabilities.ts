import { appendLogOnce } from "../system/log.ts";
import { detectPosixSymlinks } from "../system/symlinks.ts";

/** The flags that also depend on the connected VM, which may be of another SDK. */
export interface VmCapabilities {
  /** Create id zones that the service does not track. Otherwise ids are in the default zone, and expire sooner. */
  idZones: boolean;
  /** Send kernels through the private DevFS RPCs, if the VM has them. Otherwise the VM must share our disk. */
  devFs: boolean;
  /** Find old code through the VM's internal classes and call counts. Otherwise edited closures and loops are listed as possibly old. */
  heapSearch: boolean;
  /** Parse and construct object ids. Otherwise a script's text is fetched, and typed data views are plain objects. */
  objectIds: boolean;
  /** Read private fields of SDK objects. Otherwise an enum value shows its fields, and microtasks need `traceMicrotasks`. */
  privateFields: boolean;
}

/** Each flag permits one reliance on SDK internals. Its comment ends with the fallback, which needs none. */
export interface SdkCapabilities extends VmCapabilities {
  /** Parse a kernel's sources and declarations. Otherwise the disk is read around each compile, and edits are checked as text. */
  kernelSources: boolean;
  /** Patch function offsets in a kernel. Otherwise an edit that needs the patch is rejected. */
  kernelPatch: boolean;
  /** Give the compiler unsaved text through its multi-root file system. Otherwise only the disk is compiled. */
  overlay: boolean;
  /** Let a compile without overrides find files through a symlink. Otherwise it queries the overlay for each file. */
  overlayBypass: boolean;
  /** Give the compiler old text for its first read of a file. Otherwise it rebuilds importers by its own rules. */
  firstReadOverrides: boolean;
  /** Start the compiler from a cached kernel, unchecked. Otherwise it compiles from source, and nothing is cached. */
  kernelCache: boolean;
  /** Enlarge the compiler's new space. Otherwise it has the VM's default. */
  compilerHeapFlags: boolean;
  /** Boot a VM ahead of time, and load deltas before `main`. Otherwise each start boots a VM from source. */
  standbyVm: boolean;
  /** Boot from a path that normalizes to the entry point. Otherwise see `scriptPathOverride`. */
  kernelAlias: boolean;
  /** Assign `Platform.script` through a private field. Otherwise it names the file that the VM booted from. */
  scriptPathOverride: boolean;
  /** Intercept reloads from source as a resident compiler. Otherwise they reach the VM. */
  reloadGuard: boolean;
}

/** The versions that the test suite runs on: those of Dart 3.11.1 and 3.12.1. */
const KNOWN_KERNEL_FORMATS = [127, 130];
const KNOWN_SERVICE_VERSIONS = ["4.20", "4.21"];
/** From this SDK version, the VM service loads the kernel of a resident compiler, which the reload guard lacks. */
const RUNTIME_SERVICE_SDK_VERSION = "3.14";

export function createVmCapabilities(isEnabled: boolean): VmCapabilities {
  return {
    idZones: isEnabled,
    devFs: isEnabled,
    heapSearch: isEnabled,
    objectIds: isEnabled,
    privateFields: isEnabled,
  };
}

/** Restricts the flags of `sdk` to those that a VM service of `protocolVersion` is known to support. */
export function detectVmCapabilities(sdk: VmCapabilities, protocolVersion: string): VmCapabilities {
  if (KNOWN_SERVICE_VERSIONS.includes(protocolVersion)) return sdk;
  // With safe mode or an unknown SDK, the fallbacks are already in use.
  if (sdk.heapSearch)
    appendLogOnce("sdk", `The VM service has the unknown version ${protocolVersion}. Using fallbacks.`);
  return { ...createVmCapabilities(false), devFs: sdk.devFs };
}

export function isKnownKernelFormat(formatVersion: number): boolean {
  return KNOWN_KERNEL_FORMATS.includes(formatVersion);
}

export function detectCapabilities(
  version: string,
  kernelFormat: number,
  hasPosixSymlinks = detectPosixSymlinks(),
): SdkCapabilities {
  const isKnown = isKnownKernelFormat(kernelFormat);
  if (!isKnown)
    appendLogOnce("sdk", `Dart ${version} has the unknown kernel format ${kernelFormat}. Using fallbacks.`);
  return {
    ...createVmCapabilities(isKnown),
    // The first DevFS call is its probe.
    devFs: true,
    kernelSources: isKnown,
    kernelPatch: isKnown,
    overlay: isKnown,
    overlayBypass: isKnown && hasPosixSymlinks,
    firstReadOverrides: isKnown,
    kernelCache: isKnown,
    compilerHeapFlags: isKnown,
    standbyVm: isKnown,
    kernelAlias: hasPosixSymlinks,
    scriptPathOverride: isKnown,
    reloadGuard: isKnown && version.localeCompare(RUNTIME_SERVICE_SDK_VERSION, "en", { numeric: true }) < 0,
  };
}

/** The capabilities of `safeMode`. */
export function disableCapabilities(capabilities: SdkCapabilities): SdkCapabilities {
  return { ...capabilities, ...Object.fromEntries(Object.keys(capabilities).map((name) => [name, false])) };
}
