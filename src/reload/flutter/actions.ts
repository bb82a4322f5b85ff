import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import { logRejection } from "../../system/log.ts";
import { isFlutterProject } from "../../targets/flutter/project.ts";
import type { VmEvent } from "../../vm/objects.ts";
import type { LiveIsolate, Vm } from "../../vm/vm.ts";
import type { Program } from "../program.ts";
import { isFailure } from "../report.ts";
import {
  FLUTTER_ACTIONS,
  type ActionDefinition,
  type FlutterAction,
  type SettingAction,
} from "./action-table.ts";

export type FlutterActionResult = { message: string } | { document: string; title: string };

const ExtensionResponse = v.record(v.string(), v.unknown());

/** The actions of the keys of `flutter run`, for any program that has the framework's service extensions. */
export class FlutterActions extends EventEmitter<{ changed: [] }> {
  /** The values that the user has set, here or in DevTools. They are applied to each new isolate. */
  private readonly settingValues = new Map<SettingAction, string>();
  private emittedKeys = "";
  private readonly program: Program;

  constructor(program: Program) {
    super();
    this.program = program;
    program.on("vm", (vm) => this.observeVm(vm)).on("status", () => this.emitIfChanged());
    if (program.vm) this.observeVm(program.vm);
  }

  /** The actions that the app supports now. `changed` is emitted when they differ. */
  listActions(): FlutterAction[] {
    return FLUTTER_ACTIONS.filter((action) => this.findIsolate(action));
  }

  async runAction(id: string): Promise<FlutterActionResult> {
    const action = FLUTTER_ACTIONS.find((candidate) => candidate.id === id);
    if (!action) throw new UserError(`id "${id}" is not a Flutter action.`);
    const isolate = this.findIsolate(action);
    if (!isolate) throw new UserError(`"${action.title}" needs a running Flutter app that supports it.`);
    if (isolate.pause)
      throw new UserError(`"${action.title}" cannot run while the app is paused. Resume it.`);
    const sendRequest = (params: object = {}): Promise<Record<string, unknown>> =>
      this.callExtension(isolate.id, action, params);
    switch (action.kind) {
      case "setting": {
        const { parameter, values, subject } = action;
        const value =
          values[(values.indexOf(String((await sendRequest())[parameter])) + 1) % values.length] ?? "";
        await sendRequest({ [parameter]: value });
        this.settingValues.set(action, value);
        return {
          message: `${subject}: ${{ true: "on", false: "off" }[value] ?? value.replace(/^.*\./, "")}`,
        };
      }
      case "dump":
        return { document: String((await sendRequest()).data), title: action.title.replace(/^Dump /, "") };
      case "screenshot": {
        const { enabled } = await sendRequest();
        await sendRequest({ enabled: "false" });
        return this.saveScreenshot().finally(() => sendRequest({ enabled }));
      }
      case "generate": {
        // The tool has no separate request for this, but runs the generators before every reload.
        const { outcome } = await this.program.reload("generate");
        return {
          message: isFailure(outcome)
            ? "The reload that runs the generators failed."
            : "Ran the source generators.",
        };
      }
    }
  }

  private findIsolate({ kind, extension }: ActionDefinition): LiveIsolate | undefined {
    const { vm, options } = this.program;
    const isolate = [...(vm?.isolates.values() ?? [])].find(({ extensions }) => extensions.has(extension));
    const needsTool = kind === "screenshot" || kind === "generate";
    return isolate && needsTool && !isFlutterProject(options.program || options.cwd) ? undefined : isolate;
  }

  private async callExtension(
    isolateId: string,
    { extension }: ActionDefinition,
    params: object,
  ): Promise<Record<string, unknown>> {
    return v.parse(
      ExtensionResponse,
      await this.program.vm?.service.callUntyped(extension, { isolateId, ...params }),
    );
  }

  private async saveScreenshot(): Promise<FlutterActionResult> {
    const { sdk, options } = this.program;
    const getPath = (count: number): string =>
      join(options.cwd, `flutter_${String(count).padStart(2, "0")}.png`);
    let count = 1;
    while (existsSync(getPath(count))) count++;
    const device = options.deviceId ? ["--device-id", options.deviceId] : [];
    const { runFlutterTool } = await import("../../targets/flutter/tool.ts");
    await runFlutterTool({ ...options, sdk }, ["screenshot", "--out", getPath(count), ...device]);
    return { message: `Saved the screenshot as ${getPath(count)}` };
  }

  private observeVm(vm: Vm): void {
    vm.service.on("event", (event) => this.handleEvent(event));
    this.emitIfChanged();
  }

  private handleEvent({ kind, isolate, extensionRPC, extensionKind, extensionData }: VmEvent): void {
    const name =
      extensionKind === "Flutter.ServiceExtensionStateChanged" ? extensionData?.extension : extensionRPC;
    const action = FLUTTER_ACTIONS.find(({ extension }) => extension === name);
    if (action?.kind === "setting" && isolate) {
      const value = this.settingValues.get(action);
      if (extensionData) this.settingValues.set(action, String(extensionData.value));
      else if (value)
        logRejection("flutter", this.callExtension(isolate.id, action, { [action.parameter]: value }));
    }
    if (kind === "ServiceExtensionAdded" || kind === "IsolateExit") this.emitIfChanged();
  }

  private emitIfChanged(): void {
    const keys = this.listActions()
      .map(({ key }) => key)
      .join("");
    if (keys === this.emittedKeys) return;
    this.emittedKeys = keys;
    this.emit("changed");
  }
}
