import { fileURLToPath } from "node:url";
import { sdk } from "../support/program.ts";
import { Project, PUBSPEC, createValueSource } from "../support/project.ts";
import { writeToolScript } from "./support.ts";

/**
 * A fake of the Flutter framework. It registers service extensions, prints `built <count> <value()>` on each
 * build, and reports a thrown string as a widget error.
 */
export const FRAMEWORK_MAIN = `import 'dart:async';
import 'dart:convert';
import 'dart:developer';
import 'package:app/value.dart';

var buildCount = 0;

void build() {
  try {
    print('built \${++buildCount} \${value()}');
  } on String catch (error) {
    postEvent('Flutter.Error', {'renderedErrorText': 'EXCEPTION CAUGHT BY WIDGETS: $error'});
  }
}

void registerHandler(String name, Map Function(Map<String, String>) handler) => registerExtension(
  'ext.flutter.$name', (_, params) async => ServiceExtensionResponse.result(jsonEncode(handler(params))));

void registerSetting(String name, String key, String value) => registerHandler(name, (params) {
  if (params[key] case final newValue?) {
    print('$name=\${value = newValue}');
    postEvent('Flutter.ServiceExtensionStateChanged', {'extension': 'ext.flutter.$name', 'value': value});
  }
  return {key: value};
});

void main() {
  registerHandler('reassemble', (_) { build(); return {}; });
  registerHandler('debugDumpApp', (_) => {'data': 'Text(\${value()})'});
  registerSetting('debugPaint', 'enabled', 'false');
  registerSetting('debugAllowBanner', 'enabled', 'true');
  registerSetting('platformOverride', 'value', 'linux');
  print('[{"id":1,"json":"from the app"}]');
  build();
  Timer.periodic(const Duration(hours: 1), (_) {});
}
`;

export function createFlutterProject() {
  return new Project({
    "pubspec.yaml": `${PUBSPEC}dependencies:\n  flutter:\n    sdk: flutter\nflutter:\n  assets:\n    - images/\n`,
    "lib/main.dart": FRAMEWORK_MAIN,
    "lib/value.dart": createValueSource("one"),
    "images/2.0x/logo.png": "old",
  });
}

/** Returns a fake `flutter` executable. Its main isolate is hidden from debuggers, as the real tool is. */
export function createFakeFlutterTool() {
  const scriptPath = fileURLToPath(new URL("fake-flutter.dart", import.meta.url));
  const flags =
    "--enable-vm-service=0 --no-dds -DSILENT_VM_SERVICE=true --mark-main-isolate-as-system-isolate";
  const packagesFlag = '"--packages=" + require("node:path").resolve(".dart_tool/package_config.json")';
  return writeToolScript(
    `runProcess(${JSON.stringify(sdk.vm)}, [...${JSON.stringify(flags.split(" "))}, ${packagesFlag}, ${JSON.stringify(scriptPath)}, ...args]);`,
  );
}
