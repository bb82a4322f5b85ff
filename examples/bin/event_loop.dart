// The order in which Dart runs synchronous code, microtasks, events and messages.
// Stop at the line that prints "2", and open the Event Loop scope to see what is waiting.
import 'dart:async';
import 'dart:isolate';

Future<void> main() async {
  print('1 main starts');
  final replies = ReceivePort('replies');
  final event = Future(() => print('5 a Future is an event'));
  scheduleMicrotask(() => print('3 microtasks run before any event'));
  Future.microtask(() => print('4 and in the order of scheduling'));
  print('2 main runs on to its first await');
  await event;

  await Isolate.spawn(squareNumbers, replies.sendPort, debugName: 'squarer');
  final answers = StreamIterator(replies);
  await answers.moveNext();
  final requests = answers.current as SendPort;
  for (final number in [6, 7]) {
    requests.send(number);
    await answers.moveNext();
    print('$number squared by another isolate is ${answers.current}');
  }
  requests.send(null);
  await answers.cancel();
}

/// Sends back a port of its own, then answers each number until it gets null.
Future<void> squareNumbers(SendPort replies) async {
  final requests = ReceivePort('requests');
  replies.send(requests.sendPort);
  await for (final number in requests) {
    if (number is! int) break;
    replies.send(number * number);
  }
}
