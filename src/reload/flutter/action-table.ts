export interface FlutterAction {
  id: string;
  /** Its key in `flutter run`. */
  key: string;
  title: string;
}

/** A setting of the framework that cycles through `values`, read and written as `parameter`. */
export interface SettingAction extends FlutterAction {
  kind: "setting";
  extension: string;
  parameter: "enabled" | "value";
  values: string[];
  subject: string;
}

export type ActionDefinition =
  SettingAction | (FlutterAction & { kind: "dump" | "screenshot" | "generate"; extension: string });

function defineToggle(key: string, id: string, subject: string, name: string): SettingAction {
  const action = { id, key, title: `Toggle ${subject}`, extension: `ext.flutter.${name}` };
  return { ...action, kind: "setting", subject, parameter: "enabled", values: ["false", "true"] };
}

function defineSwitch(
  key: string,
  id: string,
  subject: string,
  name: string,
  values: string[],
): SettingAction {
  return { ...defineToggle(key, id, subject, name), title: `Switch ${subject}`, parameter: "value", values };
}

function defineAction(
  kind: Exclude<ActionDefinition["kind"], "setting">,
  key: string,
  id: string,
  title: string,
  name: string,
): ActionDefinition {
  return { kind, id, key, title, extension: `ext.flutter.${name}` };
}

// prettier-ignore
export const FLUTTER_ACTIONS: ActionDefinition[] = [
  defineToggle("p", "toggleDebugPaint", "Debug Paint", "debugPaint"),
  defineToggle("P", "togglePerformanceOverlay", "Performance Overlay", "showPerformanceOverlay"),
  defineToggle("i", "toggleInspector", "Widget Inspector", "inspector.show"),
  defineToggle("I", "toggleOversizedImages", "Oversized Image Inversion", "invertOversizedImages"),
  defineToggle("a", "toggleWidgetBuildProfiling", "Widget Build Profiling", "profileWidgetBuilds"),
  defineSwitch("b", "switchBrightness", "Brightness", "brightnessOverride", ["Brightness.light", "Brightness.dark"]),
  defineSwitch("o", "switchPlatform", "Platform", "platformOverride", ["android", "iOS", "windows", "macOS", "linux", "fuchsia"]),
  defineAction("dump", "w", "dumpWidgetTree", "Dump Widget Tree", "debugDumpApp"),
  defineAction("dump", "t", "dumpRenderTree", "Dump Render Tree", "debugDumpRenderTree"),
  defineAction("dump", "L", "dumpLayerTree", "Dump Layer Tree", "debugDumpLayerTree"),
  defineAction("dump", "f", "dumpFocusTree", "Dump Focus Tree", "debugDumpFocusTree"),
  defineAction("dump", "S", "dumpSemantics", "Dump Semantics in Traversal Order", "debugDumpSemanticsTreeInTraversalOrder"),
  defineAction("dump", "U", "dumpSemanticsByHitTest", "Dump Semantics in Inverse Hit Test Order", "debugDumpSemanticsTreeInInverseHitTestOrder"),
  defineAction("screenshot", "s", "screenshot", "Take Screenshot", "debugAllowBanner"),
  defineAction("generate", "g", "generateSources", "Run Source Generators", "reassemble"),
];
