import 'dart:io';

import 'greeting.dart';

/// Survives a hot reload. A hot restart sets it back to zero.
int requestCount = 0;

Future<void> handleRequest(HttpRequest request) async {
  final response = request.response;
  // Browsers also ask for an icon, which should not count as a visit.
  if (request.uri.path == '/') {
    requestCount++;
    response.writeln(greeting(requestCount));
  } else {
    response.statusCode = HttpStatus.notFound;
  }
  await response.close();
}
