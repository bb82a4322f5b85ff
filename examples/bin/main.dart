import 'dart:io';

import 'package:hello_server/server.dart';

Future<void> main() async {
  final setting = Platform.environment['PORT'] ?? '8080';
  final port = int.tryParse(setting);
  if (port == null || port < 0 || port > 65535) {
    fail('PORT is "$setting". Give a number from 0 to 65535.');
  }

  try {
    final server = await HttpServer.bind(InternetAddress.loopbackIPv4, port);
    server.listen(handleRequest);
    print('Listening on http://127.0.0.1:${server.port}/');
  } on SocketException catch (error) {
    final cause = error.osError?.message ?? error.message;
    fail('Cannot listen on port $port: $cause. Set PORT to another, or to 0.');
  }
}

Never fail(String message) {
  stderr.writeln(message);
  exit(1);
}
