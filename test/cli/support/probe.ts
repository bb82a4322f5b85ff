const ENVIRONMENT_SOURCE = `import 'dart:io';
import 'dart:isolate';

Future<Map<String, Object?>> getEnvironment() async => {
  'script': '\${Platform.script}',
  'executable': Platform.resolvedExecutable,
  'executableName': Platform.executable,
  'packagesFlag': Platform.packageConfig,
  'packageConfig': '\${await Isolate.packageConfig}',
  'resolved': '\${await Isolate.resolvePackageUri(Uri.parse('package:app/value.dart'))}',
  'cwd': Directory.current.path,
  'environment': {...Platform.environment},
  'defines': const [String.fromEnvironment('plain'), String.fromEnvironment('other')],
  'definedAtRunTime': String.fromEnvironment('plain'),
  'isolate': Isolate.current.debugName,
};
`;

const SPAWNED_MAIN = `import 'dart:isolate';
import 'environment.dart';

void main(List<String> args, SendPort port) async => port.send(await getEnvironment());
`;

const createMainSource = (valueUri: string) => `import 'dart:convert';
import 'dart:io';
import 'dart:isolate';
import '${valueUri}';
import 'environment.dart';

Future<void> printProbe(List<String> args, String line) async {
  var asserts = false;
  assert(asserts = true);
  final port = ReceivePort();
  await Isolate.spawnUri(Uri.parse('spawned.dart'), [], port.sendPort);
  print('probe \${jsonEncode({
    'args': args,
    'line': line,
    'asserts': asserts,
    'value': value(),
    'trace': getTrace(),
    'main': await getEnvironment(),
    'spawn': await Isolate.run(getEnvironment),
    'spawnUri': await port.first,
  })}');
}

void main(List<String> args) {
  exitCode = 3;
  stdin.transform(utf8.decoder).transform(const LineSplitter()).listen((line) => printProbe(args, line));
}
`;

const TRACE_SOURCE = "String getTrace() => '${StackTrace.current}';\n";

/** Returns a program that prints its runtime environment for each input line. */
export function createProbeFiles(valueUri = "package:app/value.dart") {
  return {
    "bin/main.dart": createMainSource(valueUri),
    "bin/environment.dart": ENVIRONMENT_SOURCE,
    "bin/spawned.dart": SPAWNED_MAIN,
    "lib/value.dart": `String value() => 'one';\n${TRACE_SOURCE}`,
  };
}

/** The asset id is not a file name, so `ilogb` resolves only through the build hook's asset. */
export const NATIVE_VALUE_SOURCE = `import 'dart:ffi';

@Native<Int Function(Double)>(assetId: 'package:app/maths')
external int ilogb(double x);

String value() => 'one' ' \${ilogb(4398046511104)}';
${TRACE_SOURCE}`;

/** Implements the hook protocol directly, so that the package has no pub dependencies. */
export const HOOK_SOURCE = `import 'dart:convert';
import 'dart:io';

void main(List<String> args) {
  final input = jsonDecode(File(args.last.replaceFirst('--config=', '')).readAsStringSync());
  final library = Platform.isMacOS ? 'libm.dylib' : 'libm.so.6';
  File(input['out_file']).writeAsStringSync(jsonEncode({
    'timestamp': DateTime.now().toString(),
    'status': 'success',
    'assets': [
      {
        'type': 'code_assets/code',
        'encoding': {
          'id': 'package:app/maths',
          'link_mode': {'type': 'dynamic_loading_system', 'uri': library},
        },
      },
    ],
  }));
}
`;
