import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import { runFlutterTool, type FlutterSetup } from "./tool.ts";

const FlutterDevice = v.object({
  id: v.string(),
  name: v.string(),
  /** Such as `android-arm64`. */
  targetPlatform: v.string(),
  emulator: v.boolean(),
  isSupported: v.optional(v.boolean(), true),
});
const DeviceList = v.pipe(v.string(), v.parseJson(), v.array(FlutterDevice));

export type FlutterDevice = v.InferOutput<typeof FlutterDevice>;

/** The devices that the app can run on. The tool needs a few seconds to discover them. */
export async function listDevices(setup: FlutterSetup, signal?: AbortSignal): Promise<FlutterDevice[]> {
  const output = await runFlutterTool(setup, ["devices", "--machine"], signal);
  // Notices, such as one of a new Flutter version, can appear before and after the list.
  const devices = v.safeParse(DeviceList, /^\[(?:\]|\s*$[^]*?^\])/m.exec(output)?.[0]);
  if (!devices.success)
    throw new UserError(`"flutter devices" printed no list of devices:\n${output.trim()}`);
  return devices.output.filter(({ isSupported }) => isSupported);
}
