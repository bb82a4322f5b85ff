import { Project, createValueSource } from "../../support/project.ts";

/** Polls `value()`, and prints `= <count> <value>` when it changes. It does not use stdin. */
const POLLING_MAIN = `import 'dart:async';
import 'dart:io';
import 'package:app/value.dart';

var count = 0;
String? lastValue;

void pollValue(Timer _) {
  if (value() != lastValue) print('= \${++count} \${lastValue = value()}');
}

void main() {
  print('pid $pid');
  Timer.periodic(const Duration(milliseconds: 10), pollValue);
}
`;

export function createPollingProject() {
  return new Project({ "bin/main.dart": POLLING_MAIN, "lib/value.dart": createValueSource("one") });
}

/** Prints each received signal with a count, and exits with code 7 on SIGTERM. */
export const SIGNAL_MAIN = `import 'dart:io';

void main() {
  var count = 0;
  ProcessSignal.sigint.watch().listen((signal) => print('$signal \${++count}'));
  ProcessSignal.sighup.watch().listen((signal) => print('$signal \${++count}'));
  ProcessSignal.sigterm.watch().listen((signal) {
    print('$signal \${++count}');
    exit(7);
  });
  print('listening');
}
`;
