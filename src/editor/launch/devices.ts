import * as vscode from "vscode";
import { UserError } from "../../system/errors.ts";
import type { FlutterDevice } from "../../targets/flutter/devices.ts";
import type { FlutterSetup } from "../../targets/flutter/tool.ts";
import { loadCore } from "../load-core.ts";
import { runWithProgress } from "../ui.ts";

/** Selects the Flutter device for launches that specify none. Discovery takes seconds, so the id is cached. */
export class DevicePicker {
  private deviceId: string | undefined;

  /** Resolves with undefined if the user cancels the discovery or the prompt. */
  async resolveDeviceId(setup: FlutterSetup, token: vscode.CancellationToken): Promise<string | undefined> {
    if (this.deviceId !== undefined) return this.deviceId;
    const devices = await discoverDevices(setup, token);
    return devices.length === 1 ? (this.deviceId = devices[0]?.id) : this.showPicker(devices);
  }

  async selectDevice(setup: FlutterSetup): Promise<void> {
    await this.showPicker(await discoverDevices(setup));
  }

  /** Called after a failed launch, because the device `id` may have disconnected. */
  invalidateDevice(id: string | undefined): void {
    if (id === this.deviceId) this.deviceId = undefined;
  }

  private async showPicker(devices: FlutterDevice[]): Promise<string | undefined> {
    if (devices.length === 0) return undefined;
    const items = devices.map(({ id, name, targetPlatform, emulator }) => ({
      id,
      label: name,
      description: emulator ? `${targetPlatform}, emulator` : targetPlatform,
    }));
    // `ignoreFocusOut` is needed because the editor can refocus its Start button while a launch starts.
    const options = { title: "Run on which device?", ignoreFocusOut: true };
    const selection = await vscode.window.showQuickPick(items, options);
    return selection && (this.deviceId = selection.id);
  }
}

/** Resolves with an empty array only if cancelled. */
async function discoverDevices(
  setup: FlutterSetup,
  token?: vscode.CancellationToken,
): Promise<FlutterDevice[]> {
  const { listDevices } = await loadCore();
  const devices = await runWithProgress(
    "Listing Flutter devices",
    (signal) => listDevices(setup, signal),
    token,
  );
  if (devices?.length === 0)
    throw new UserError("Flutter found no device. Connect one or start an emulator.");
  return devices ?? [];
}
