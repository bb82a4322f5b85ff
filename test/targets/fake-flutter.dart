// A fake `flutter` tool. It implements the machine protocol, and runs the app as an isolate of its
// own VM, which compiles it. As on a device, a restart keeps the VM and replaces the isolate.
import 'dart:async';
import 'dart:convert';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';

const appId = 'app-1';

late final WebSocket socket;
late final Uri target;
final pendingRequests = <String, Completer<Map>>{};
var lastRequestId = 0;
Isolate? app;

void sendMessage(Map message) => print(jsonEncode([message]));

void sendEvent(String name, [Map params = const {}]) => sendMessage({
  'event': 'app.$name',
  'params': {'appId': appId, ...params},
});

Future<Map> callVmService(String method, Map params) {
  final id = '${++lastRequestId}';
  socket.add(jsonEncode({'jsonrpc': '2.0', 'id': id, 'method': method, 'params': params}));
  return (pendingRequests[id] = Completer()).future;
}

/// The real tool prints compile errors to stderr, and omits them from its response.
Future<Map> reportCompileFailure(String errors) async {
  // The first compile is part of a Linux build, which prefixes its errors with `ERROR: `.
  stderr.writeln(errors.replaceFirst('Unable to spawn isolate: ', app == null ? 'ERROR: ' : ''));
  await stderr.flush();
  return {'code': 1, 'message': 'DevFS synchronization failed'};
}

/// As on a device, the old isolate exits first. Unlike on a device, it exits before the new code is compiled.
Future<Map> startApp() async {
  try {
    if (app case final oldIsolate?) {
      final exitPort = ReceivePort();
      oldIsolate.addOnExitListener(exitPort.sendPort);
      await callVmService('kill', {'isolateId': Service.getIsolateId(oldIsolate)});
      await exitPort.first;
    }
    app = await Isolate.spawnUri(target, [], null, packageConfig: Isolate.packageConfigSync);
    return {'code': 0, 'message': ''};
  } on IsolateSpawnException catch (error) {
    return reportCompileFailure(error.message);
  }
}

Future<Map> reloadApp(bool pause) async {
  final isolateId = Service.getIsolateId(app!);
  final report = (await callVmService('reloadSources', {'isolateId': isolateId, 'pause': pause}))['result'];
  if (!report['success']) {
    final String notice = report['notices'][0]['message'];
    return notice.contains(': Error: ') ? reportCompileFailure(notice) : {'code': 1, 'message': 'Reload rejected: $notice'};
  }
  // Like the real tool, this waits to reassemble an isolate paused by `pause`, and skips one paused for another reason.
  const message = 'Reloaded 1 of 2 libraries';
  final String state = (await callVmService('getIsolatePauseEvent', {'isolateId': isolateId}))['result']['kind'];
  if (!state.startsWith('Pause') || state == 'PausePostRequest') {
    final response = await callVmService('ext.flutter.reassemble', {'isolateId': isolateId});
    if (response.containsKey('error')) return {'code': 1, 'message': message};
  }
  print('$message in 1,005ms (compile: 3 ms, reload: 1 ms, reassemble: 1 ms).');
  return {'code': 0, 'message': message};
}

Future<Map> restartApp() => startApp().whenComplete(() => print('Restarted application in 5ms.'));

/// Implements the `reloadSources` service for other VM clients. Its error response omits the cause.
Future<void> handleServiceRequest(Map request) async {
  final isOk = (await reloadApp(request['params']['pause']))['code'] == 0;
  final error = {'code': -32000, 'message': 'Unable to reload sources: (-32603) ', 'data': {'details': '${StackTrace.current}'}};
  socket.add(jsonEncode({'jsonrpc': '2.0', 'id': request['id'], if (isOk) 'result': {'type': 'Success'} else 'error': error}));
}

Future<void> handleMachineRequest(String line) async {
  final request = jsonDecode(line).single;
  final (id, method, params) = (request['id'], request['method'], request['params']);
  File('requests.log').writeAsStringSync('$method\n', mode: FileMode.append);
  if (params['appId'] != appId) return sendMessage({'id': id, 'error': "app '${params['appId']}' not found"});
  if (method != 'app.restart') {
    sendEvent('stop');
    exit(0);
  }
  sendMessage({'id': id, 'result': await (params['fullRestart'] ? restartApp() : reloadApp(params['pause']))});
}

Future<void> main(List<String> args) async {
  File('requests.log').writeAsStringSync('${args.join(' ')}\n', mode: FileMode.append);
  String? getOption(String name) => args.contains(name) ? args[args.indexOf(name) + 1] : null;
  if (args.first == 'screenshot') return File(getOption('--out')!).writeAsStringSync('png');
  if (args.first == 'devices') {
    final phone = {'name': 'Phone', 'id': 'phone', 'isSupported': true, 'targetPlatform': 'ios', 'emulator': true};
    print('A new version of Flutter is available! [stable]');
    return print(JsonEncoder.withIndent('  ').convert([phone, {...phone, 'id': 'old', 'isSupported': false}]));
  }
  if (getOption('--device-id') == 'missing') {
    stderr.writeln("No supported devices found with name or id matching 'missing'.");
    exit(1);
  }

  sendMessage({'event': 'daemon.connected', 'params': {'version': '0.6.1', 'pid': pid}});
  sendEvent('start', {'deviceId': 'phone', 'supportsRestart': true, 'launchMode': args.first, 'mode': 'debug'});
  sendEvent('progress', {'id': '0', 'progressId': null, 'message': 'Building for Phone...', 'finished': false});
  final service = (await Service.getInfo()).serverWebSocketUri;
  socket = await WebSocket.connect('$service');
  socket.map((text) => jsonDecode(text) as Map).listen((message) {
    message.containsKey('method') ? handleServiceRequest(message) : pendingRequests.remove(message['id'])?.complete(message);
  });
  await callVmService('registerService', {'service': 'reloadSources', 'alias': 'Flutter Tools'});
  await callVmService('setFlag', {'name': 'pause_isolates_on_start', 'value': '${args.contains('--start-paused')}'});
  target = File(getOption('--target') ?? 'lib/main.dart').absolute.uri;
  if ((await startApp())['code'] != 0) {
    sendEvent('stop');
    exit(1);
  }
  sendEvent('progress', {'id': '0', 'progressId': null, 'finished': true});
  if (!args.contains('--release')) sendEvent('debugPort', {'port': service!.port, 'wsUri': '$service'});
  print('Installed on Phone.');
  sendEvent('started');
  await stdin.transform(utf8.decoder).transform(const LineSplitter()).forEach(handleMachineRequest);
  exit(0);
}
