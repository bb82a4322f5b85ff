import { basename, dirname, resolve } from "node:path";
import * as vscode from "vscode";
import { findSdkRoot } from "../../sdk/find-sdk.ts";
import { isFlutterProject } from "../../targets/flutter/project.ts";
import { getActiveFileUri, getWorkspaceFolder } from "../documents.ts";
import { loadCore } from "../load-core.ts";
import { getSdkSearch, SDK_ERROR_ACTIONS } from "../sdk/workspace-sdk.ts";
import { runWithErrorNotification } from "../ui.ts";
import type { DevicePicker } from "./devices.ts";
import { getActiveEntryPoint, type EntryPointPicker } from "./entry-point.ts";

export const DEFAULT_LAUNCH = { type: "hotdart", request: "launch", name: "Run with hotdart" };
/** F5 without launch.json. Resolved from the active file, in any workspace folder, and renamed to its program. */
export const IMPLICIT_LAUNCH = { ...DEFAULT_LAUNCH, name: "The open file's program" };
const DEVICE_FLAG = /^(-d|--device-id)/;

type Configuration = vscode.DebugConfiguration;

/**
 * Supplies the omitted fields of a debug configuration. The adapter validates the result, as for any DAP client.
 * Resolving with undefined aborts the launch, after an error notification or a cancelled prompt.
 */
export class ConfigurationResolver implements vscode.DebugConfigurationProvider {
  constructor(
    private readonly entryPoints: EntryPointPicker,
    private readonly devices: DevicePicker,
  ) {}

  provideDebugConfigurations(): Configuration[] {
    return [DEFAULT_LAUNCH];
  }

  resolveDebugConfiguration(_: unknown, input: Partial<Configuration>): Configuration {
    return { ...IMPLICIT_LAUNCH, ...input };
  }

  async resolveDebugConfigurationWithSubstitutedVariables(
    inputScope: vscode.WorkspaceFolder | undefined,
    input: Configuration,
    token: vscode.CancellationToken,
  ): Promise<Configuration | undefined> {
    const file = input.name === IMPLICIT_LAUNCH.name ? getActiveFileUri() : undefined;
    const scope = (file && vscode.workspace.getWorkspaceFolder(file)) ?? inputScope ?? getWorkspaceFolder();
    const cwd = isNonEmptyString(input.cwd) ? resolve(scope?.uri.fsPath ?? ".", input.cwd) : undefined;
    const basePath = cwd ?? scope?.uri.fsPath;
    // The adapter would resolve a relative `program` or `customTool` against the editor's working directory.
    const program = isNonEmptyString(input.program) ? resolve(basePath ?? ".", input.program) : undefined;
    const configuration: Configuration = { ...input, ...(cwd && { cwd }), ...(program && { program }) };
    if (isNonEmptyString(input.customTool) && basename(input.customTool) !== input.customTool) {
      configuration.customTool = resolve(basePath ?? ".", input.customTool);
    }

    const sdkSearch = isNonEmptyString(input.sdkPath)
      ? { override: { path: input.sdkPath, optionName: '"sdkPath"' }, projectDirectory: basePath }
      : getSdkSearch(scope, program ?? cwd ?? file?.fsPath);
    configuration.sdkPath = await runWithErrorNotification(() => findSdkRoot(sdkSearch), SDK_ERROR_ACTIONS);
    if (!configuration.sdkPath) return undefined;

    const resolved = await runWithErrorNotification(() =>
      input.request === "attach"
        ? resolveAttach({ ...configuration, cwd: basePath }, program ?? basePath)
        : this.resolveLaunch(configuration, basePath, token),
    );
    // The editor starts any returned configuration, even after Stop has cancelled `token`.
    return token.isCancellationRequested ? undefined : resolved;
  }

  private async resolveLaunch(
    input: Configuration,
    basePath: string | undefined,
    token: vscode.CancellationToken,
  ): Promise<Configuration | undefined> {
    const isImplicit = input.name === IMPLICIT_LAUNCH.name;
    let program: unknown = input.program ?? getActiveEntryPoint(isImplicit ? undefined : basePath);
    program ??= await this.entryPoints.resolveEntryPoint(basePath);
    if (!isNonEmptyString(program)) return program === undefined ? undefined : input;
    const name = isImplicit ? vscode.workspace.asRelativePath(program) : input.name;
    if (hasDeviceArgument(input) || !isFlutterProject(program)) return { ...input, program, name };

    const { findSdk } = await loadCore();
    const sdk = await findSdk({ override: { path: String(input.sdkPath), optionName: '"sdkPath"' } });
    const customTool = isNonEmptyString(input.customTool) ? input.customTool : undefined;
    const deviceId = await this.devices.resolveDeviceId({ sdk, cwd: dirname(program), customTool }, token);
    return deviceId ? { ...input, program, name, deviceId } : undefined;
  }
}

async function resolveAttach(input: Configuration, path?: string): Promise<Configuration | undefined> {
  // If `path` is in a Flutter project, `flutter attach` discovers the VM service URI.
  if (input.vmServiceUri || input.vmServiceInfoFile || (path && isFlutterProject(path))) return input;
  const text = await vscode.window.showInputBox({
    title: "Attach to a Dart VM",
    prompt: "Paste the VM service address, a DevTools link, or the whole line that the program printed.",
    placeHolder: "http://127.0.0.1:8181/abcdefghijk=/",
    ignoreFocusOut: true,
    validateInput: (value) =>
      value.trim()
        ? undefined
        : "The address is empty. Run the program with --enable-vm-service to print it.",
  });
  return text?.trim() ? { ...input, vmServiceUri: text.trim() } : undefined;
}

/** Both `toolArgs` and `args` are passed to `flutter run`. */
function hasDeviceArgument({ deviceId, toolArgs, args }: Configuration): boolean {
  return isNonEmptyString(deviceId) || [toolArgs, args].flat().some((arg) => DEVICE_FLAG.test(String(arg)));
}

function isNonEmptyString(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
