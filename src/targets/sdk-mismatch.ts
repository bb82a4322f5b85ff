import type { Sdk } from "../sdk/sdk.ts";

/** Returns undefined when the VM can load our kernels. `vmVersion` is the output of `getVM` or `--version`. */
export function describeSdkMismatch(sdk: Sdk, vmVersion: string, subject: string): string | undefined {
  const version = /\d+\.\d+\.\d+\S*/.exec(vmVersion)?.[0];
  if (version === undefined || version === sdk.version) return undefined;
  return (
    `${subject} runs Dart ${version}, and the SDK in ${sdk.root} is ${sdk.version} (revision ${sdk.revision}). ` +
    `A VM loads only code from its own SDK revision, so set hotdart.sdkPath or DART_SDK to a ${version} SDK.`
  );
}
