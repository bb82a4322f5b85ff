import { linkSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Sdk } from "../../sdk/sdk.ts";
import { convertPathToUri } from "../../system/file-uris.ts";
import type { Vm } from "../../vm/vm.ts";

export function needsScriptPathOverride({ capabilities }: Sdk): boolean {
  return !capabilities.kernelAlias && capabilities.scriptPathOverride;
}

/**
 * Returns a URI that opens `kernelPath` but normalizes to `entry`, so that `Platform.script` is correct in every
 * isolate. Dart removes `link/..` from the text of a path. The operating system follows the link first, and so
 * ascends only to a copy of the directories of `entry`, which contains the kernel.
 */
export function createKernelAlias(kernelPath: string, entry: string, tempDirectory: string): string {
  const link = join(tempDirectory, "link");
  const depth = link.split("/").length - 1;
  const aliasRoot = join(tempDirectory, "mirror");
  const linkTarget = join(aliasRoot, "_/".repeat(depth));
  mkdirSync(linkTarget, { recursive: true });
  symlinkSync(linkTarget, link);
  mkdirSync(dirname(join(aliasRoot, entry)), { recursive: true });
  linkSync(kernelPath, join(aliasRoot, entry));
  // The VM parses its argument as a URI, in which "#", "?" and "%" are reserved.
  return `${convertPathToUri(link)}${"/..".repeat(depth)}${convertPathToUri(entry).slice("file://".length)}`;
}

/** Where the kernel cannot be aliased, this sets `Platform.script` in each isolate before it starts. */
export async function setScriptPath(vm: Vm, isolateId: string, entry: string): Promise<void> {
  const targetId = await findIoLibraryId(vm, isolateId);
  const expression = `_Platform._nativeScript = r"${convertPathToUri(entry)}"`;
  if (targetId) await vm.service.call("evaluate", { isolateId, targetId, expression });
}

export async function findIoLibraryId({ service }: Vm, isolateId: string): Promise<string | undefined> {
  const isolate = await service.call("getIsolate", { isolateId });
  return isolate.type === "Isolate" ? isolate.libraries.find(({ uri }) => uri === "dart:io")?.id : undefined;
}
