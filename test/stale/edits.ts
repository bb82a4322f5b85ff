/**
 * Each test case is one library. `start()` runs at launch, and `observe()` returns its current behaviour.
 * The edit uses the markup of `parseEditMarkup`.
 */
export const PRELUDE = `import 'dart:async'; import 'dart:isolate'; import 'package:app/helpers.dart';\n`;

export const HELPERS = `import 'dart:async';
import 'dart:convert';
import 'dart:isolate';

/// Requests a value from a suspended function or another isolate.
class QueryChannel {
  final _requests = StreamController<Completer<Object?>>();
  final _pending = <Completer<Object?>>[];
  Stream<Completer<Object?>> get requests => _requests.stream;
  Future<Object?> query() {
    final response = Completer<Object?>();
    (_requests.hasListener ? _requests.add : _pending.add)(response);
    return response.future;
  }

  /// Responds to the queries that no stream has received.
  void respond(Object? Function() getValue) {
    while (_pending.isNotEmpty) _pending.removeLast().complete(getValue());
  }
}

abstract mixin class Named {
  String describe();
}

Future<Future<Object?> Function()> spawn(void Function(SendPort) entry) async {
  final port = ReceivePort();
  final responses = StreamIterator(port);
  await Isolate.spawn(entry, port.sendPort);
  await responses.moveNext();
  final requests = responses.current as SendPort;
  return () async {
    requests.send(null);
    await responses.moveNext();
    return responses.current;
  };
}

ReceivePort openRequestPort(SendPort responses) {
  final requests = ReceivePort();
  responses.send(requests.sendPort);
  return requests;
}

abstract class State<T> {
  void initState() {}
}

abstract class Setup<T> {
  T wire();
  T initialize() => wire();
}

abstract class Greeter {
  salute();
}

saluteWith(Greeter greeter) => greeter.salute();

String encodeJson(Object value) => jsonEncode(value);
`;

const createStatelessCase = (code: string) => `start() {}\n${code}`;
const createStoredFunctionCase = (code: string) => `late Function f;\nobserve() => f();\n${code}`;
const createChannelCase = (code: string) =>
  `final channel = QueryChannel();\nobserve() => channel.query();\n${code}`;
const createIsolateCase = (code: string) =>
  `late Function query;\nstart() async { query = await spawn(worker); }\nobserve() => query();\n${code}`;
const createMainCase = (code: string) =>
  `Object? observed;\nobserve() => observed is Function ? (observed as Function)() : observed;\n${code}`;
const createStateCase = (start: string, observe: string) => `class PageState extends State<int> {
  var title = '';
  @override
  void initState() { super.initState(); title = '¤'; }
}
late PageState page;
start() { ${start} }
observe() => ${observe}.title;`;

export const EDITS: Record<string, string> = {
  "a function body": createStatelessCase("observe() { return '¤'; }"),
  "an arrow body": createStatelessCase("observe() => '¤';"),
  "a method of an existing object":
    "class A { m() => '¤'; }\nfinal a = A();\nstart() => a;\nobserve() => a.m();",
  "a getter": "String get name => '¤';\nstart() => name;\nobserve() => name;",
  "an async function that has finished": "start() => observe();\nobserve() async { await null; return '¤'; }",
  "a generator that has finished":
    "Iterable<String> g() sync* { yield '¤'; }\nlate Iterator done;\nstart() { done = g().iterator; while (done.moveNext()) {} }\nobserve() => g().first;",
  "an async function that waits for nothing reachable":
    "f(Future gate) async { await gate; return '¤'; }\nstart() { f(Completer().future); }\nobserve() => f(Future.value());",
  "a new helper": createStatelessCase("observe() => «'one'→_helper()»;\n«→_helper() => 'two';»"),

  "the body of main": createMainCase("main() { observed = '¤'; }"),
  "a closure that main stored": createMainCase("main() { observed = () => '¤'; }"),
  "a closure that main called and dropped": createMainCase(
    "main() { [1].forEach((_) { observed = '¤'; }); }",
  ),
  "a comment in main": createMainCase("main() { «→/* note */» observed = 'one'; }"),
  "formatting in main": createMainCase("main() {«→\n  » observed = [1, 2«→,\n»].join('-'«→,»); }"),
  "the return type of main": createMainCase("«→Object?» main() { observed = 'one'; }"),
  "a constant that main used": createMainCase("const name = '¤'; main() { observed = name; }"),
  "a function that main stored as a tear-off": createMainCase("name() => '¤';\nmain() { observed = name; }"),
  "a local variable of main renamed": createMainCase("main() { final «a→b» = 1; observed = «a→b»; }"),
  "a function that only main called": createMainCase("setUp() { observed = '¤'; }\nmain() { setUp(); }"),
  "a function that main called through another": createMainCase(
    "routes() => '¤';\nsetUp() async { await null; observed = routes(); }\nmain() async { await setUp(); }",
  ),
  "a function that a suspended main called": createMainCase(
    "final gate = Completer();\nsetUp() { observed = '¤'; }\nrun() async { setUp(); await gate.future; }\nmain() { run(); }",
  ),
  "a function that main has yet to call": createChannelCase(
    "name() => '¤';\nrun() async { final r = await channel.requests.first; r.complete(name()); }\nmain() { run(); }",
  ),
  "a function that main calls in a loop": createChannelCase(
    "name() => '¤';\nrun() async { await for (final r in channel.requests) { r.complete(name()); } }\nmain() { run(); }",
  ),
  "a function that main and others call": "name() => '¤';\nmain() { name(); }\nobserve() => name();",
  "a function that a closure of main calls": createMainCase(
    "name() => '¤';\nmain() { observed = () => name(); }",
  ),
  "a local variable of main swapped for another": createMainCase(
    "main() { final a = 1; final b = 2; observed = «a→b»; }",
  ),
  "a renamed local variable that shadowed another": createMainCase(
    "final a = 2;\nmain() { final «a→b» = 1; observed = a; }",
  ),

  "a loop suspended in await for": createChannelCase(
    "loop() async { await for (final r in channel.requests) { r.complete('¤'); } }\nstart() { loop(); }",
  ),
  "a while loop suspended at await": createChannelCase(
    "loop() async { final it = StreamIterator(channel.requests); while (await it.moveNext()) { it.current.complete('¤'); } }\nstart() { loop(); }",
  ),
  "the rest of a function that awaits once": createChannelCase(
    "once() async { (await channel.requests.first).complete('¤'); }\nstart() { once(); }",
  ),
  "a suspended method": createChannelCase(
    "class A { run() async { await for (final r in channel.requests) { r.complete('¤'); } } }\nstart() { A().run(); }",
  ),
  "a suspended closure": createChannelCase(
    "start() { () async { await for (final r in channel.requests) { r.complete('¤'); } }(); }",
  ),
  "a suspended extension method": createChannelCase(
    "extension on QueryChannel { run() async { await for (final r in requests) { r.complete('¤'); } } }\nstart() { channel.run(); }",
  ),
  "a suspended mixin method": createChannelCase(
    "mixin M { run() async { await for (final r in channel.requests) { r.complete('¤'); } } }\nclass A with M {}\nstart() { A().run(); }",
  ),
  "a function that a suspended loop calls": createChannelCase(
    "name() => '¤';\nloop() async { await for (final r in channel.requests) { r.complete(name()); } }\nstart() { loop(); }",
  ),
  "a comment in a suspended loop": createChannelCase(
    "loop() async { await for (final r in channel.requests) { «→// note\n» r.complete('one'); } }\nstart() { loop(); }",
  ),
  "a constant in a suspended loop": createChannelCase(
    "const base = '¤'; const name = '$base!'; loop() async { await for (final r in channel.requests) { r.complete(name); } }\nstart() { loop(); }",
  ),
  "a suspended async* generator":
    "Stream<String> g() async* { while (true) { yield '¤'; } }\nfinal it = StreamIterator(g());\nstart() => it.moveNext();\nobserve() async { await it.moveNext(); return it.current; }",
  "a suspended sync* generator":
    "Iterable<String> g() sync* { while (true) { yield '¤'; } }\nfinal it = g().iterator;\nstart() => it.moveNext();\nobserve() => (it..moveNext()).current;",
  "a stored sync* iterable":
    "Iterable<String> g() sync* { yield '¤'; }\nfinal names = g();\nstart() => names;\nobserve() => names.first;",

  "a top-level variable that was read": "final name = '¤'.trim();\nstart() => name;\nobserve() => name;",
  "a top-level variable not yet read": createStatelessCase("final name = '¤'.trim();\nobserve() => name;"),
  "an unread variable with a literal value": createStatelessCase("var count = «1→2»;\nobserve() => count;"),
  "a final with a literal value": "final name = '¤';\nstart() => name;\nobserve() => name;",
  "a variable that gains a value": "String? name«→ = 'two'»;\nstart() => name;\nobserve() => name;",
  "a const": "const name = '¤';\nstart() {}\nobserve() => name;",
  "a static const": "class A { static const name = '¤'; }\nstart() {}\nobserve() => A.name;",
  "a static that was read":
    "class A { static final name = ['¤']; }\nstart() => A.name;\nobserve() => A.name;",
  "a static not yet read": createStatelessCase(
    "class A { static final name = ['¤']; }\nobserve() => A.name;",
  ),
  "an extension's static that was read":
    "extension E on int { static final name = ['¤']; }\nstart() => E.name;\nobserve() => E.name;",
  "the second variable of a list": "final a = [1], b = ['¤'];\nstart() => a;\nobserve() => [a, b];",
  "a new variable": createStatelessCase("«→final name = ['two'];»\nobserve() => «'one'→name»;"),
  "a constant in a variable that was read":
    "const name = '¤'; final names = [name];\nstart() => names;\nobserve() => names;",
  "a closure in a variable that was read": "final f = () => '¤';\nstart() => f;\nobserve() => f();",
  "a function that an initialiser called":
    "make() => '¤';\nfinal name = make();\nstart() => name;\nobserve() => name;",
  "a function that an unread initialiser calls": createStatelessCase(
    "make() => '¤';\nfinal name = make();\nobserve() => name;",
  ),
  "a function that an initialiser's closure calls":
    "make() => '¤';\nfinal f = () => make();\nstart() => f;\nobserve() => f();",
  "a function named like an imported one that an initialiser called":
    "import 'dart:math' as m; max() => '¤';\nfinal n = m.max(1, 2);\nstart() => n;\nobserve() => [n, max()];",
  "a function that an initialiser tears off":
    "make() => '¤';\nfinal f = make;\nstart() => f;\nobserve() => f();",
  "a constant in the constructor that a static called":
    "class A { static const _name = '¤'; final String name; A.named() : name = _name; }\nclass B { static final a = A.named(); }\nstart() => B.a;\nobserve() => B.a.name;",
  "a function that an initialiser reached through another":
    "inner() => '¤';\nmake() => inner();\nfinal name = make();\nstart() => name;\nobserve() => name;",

  "a stored closure": createStoredFunctionCase("start() { f = () => '¤'; }"),
  "a stream listener": createChannelCase("start() { channel.requests.listen((r) { r.complete('¤'); }); }"),
  "a stored local function": createStoredFunctionCase("start() { String name() => '¤'; f = name; }"),
  "a closure that a stored closure creates": createStoredFunctionCase(
    "start() { f = () => [1].map((_) => '¤').first; }",
  ),
  "a stored closure made longer": createStoredFunctionCase("start() { f = () => 'one'«→ + '!'»; }"),
  "a closure in a field": createStoredFunctionCase(
    "class A { final g = () => '¤'; }\nstart() { f = A().g; }",
  ),
  "a closure in a constructor's list": createStoredFunctionCase(
    "class A { final Function g; A.named() : g = (() => '¤') {} }\nstart() { f = A.named().g; }",
  ),
  "a closure created by a getter": createStoredFunctionCase(
    "class A { Function get g => () => '¤'; }\nstart() { f = A().g; }",
  ),
  "a closure after non-ASCII text": createStoredFunctionCase(
    `// ${"é😀".repeat(40)}\r\nother() => () => 1;\r\nstart() { f = () => '¤'; }\r\nlast() => () => 2;`,
  ),
  "a closure that is created for each call": "start() => observe();\nobserve() => [1].map((_) => '¤').first;",
  "a dropped closure beside a stored one":
    "Function? kept;\nstart() => observe();\nobserve() { kept ??= () => 'kept'; return [1].map((_) => '¤').first; }",
  "code beside a stored closure":
    "Function? kept;\nstart() => observe();\nobserve() { kept ??= () => 'kept'; return '¤'; }",
  "a comment in a stored closure": createStoredFunctionCase("start() { f = () «→/* note */» => 'one'; }"),
  "a function that a stored closure calls": createStoredFunctionCase(
    "name() => '¤';\nstart() { f = () => name(); }",
  ),
  "a stored tear-off of a function": createStoredFunctionCase(
    "name() => [1].map((_) => '¤').first;\nstart() { f = name; }",
  ),
  "a stored tear-off of a method": createStoredFunctionCase(
    "class A { m() => [1].map((_) => '¤').first; }\nstart() { f = A().m; }",
  ),
  "a stored tear-off of an extension method": createStoredFunctionCase(
    "extension on int { m() => [1].map((_) => '¤').first; }\nstart() { f = 1.m; }",
  ),

  "a loop suspended in another isolate": createIsolateCase(
    "worker(SendPort out) async { await for (final _ in openRequestPort(out)) { out.send('¤'); } }",
  ),
  "a listener in another isolate": createIsolateCase(
    "worker(SendPort out) { openRequestPort(out).listen((_) => out.send('¤')); }",
  ),
  "a variable that only another isolate read": createIsolateCase(
    "final name = ['¤'];\nworker(SendPort out) { name; openRequestPort(out).listen((_) => out.send(name)); }",
  ),
  "a function that another isolate calls": createIsolateCase(
    "name() => '¤';\nworker(SendPort out) { openRequestPort(out).listen((_) => out.send(name())); }",
  ),

  "initState of a State that exists": createStateCase("page = PageState()..initState();", "page"),
  "initState of a State not yet created": createStateCase("", "(PageState()..initState())"),
  "a literal field of an existing object":
    "class A { final name = '¤'; }\nfinal a = A();\nstart() => a;\nobserve() => a.name;",
  "a literal field with no object left":
    "class A { final name = '¤'; }\nstart() { A(); }\nobserve() => A().name;",
  "a field of a constant object":
    "class A { const A(); final name = '¤'; }\nstart() => observe();\nobserve() => const A().name;",
  "a new field of an existing object":
    "class A { «→final name = 'two';» }\nfinal a = A();\nstart() => a;\nobserve() => «'one'→a.name»;",
  "a computed field of an existing object":
    "class A { final name = ['¤']; }\nfinal a = A();\nstart() => a;\nobserve() => a.name;",
  "the constructor of an existing object":
    "class A { late String name; A() { name = '¤'; } }\nfinal a = A();\nstart() => a;\nobserve() => a.name;",
  "the constructor of an object that a function created":
    "class A { late String name; A() { name = '¤'; } }\nlate A a;\nstart() { a = A(); }\nobserve() => a.name;",
  "a method that only main called": createMainCase(
    "class A { name() => '¤'; }\nmain() { observed = A().name(); }",
  ),
  "a getter that main reached through another": createMainCase(
    "class Api { get router { final router = ['¤']; return router; } }\nclass Site { get handler { final router = [Api().router]; return router; } }\nmain() { final site = Site(); observed = site.handler; }",
  ),
  "a static method that only main called": createMainCase(
    "class A { static setUp() { observed = '¤'; } }\nmain() { A.setUp(); }",
  ),
  "a private method that main's object called when it was constructed": createMainCase(
    "class A { A() { _setUp(); } _setUp() { observed = '¤'; } }\nlate A a;\nmain() { a = A(); }",
  ),
  "a computed field of main's object": createMainCase(
    "class A { final names = ['¤']; }\nmain() { final A a = A(); observed = a.names; }",
  ),
  "a getter that only an initialiser read":
    "class A { get title => '¤'; }\nfinal cached = A().title;\nstart() => cached;\nobserve() => cached;",
  "a method that main and others call":
    "class A { label() => '¤'; }\nmain() { A().label(); }\nobserve() => A().label();",
  "a method that main called and stored as a tear-off": createMainCase(
    "class A { caption() => '¤'; }\nmain() { final a = A()..caption(); observed = a.caption; }",
  ),
  "an override that main and the SDK call":
    "class A { @override toString() => '¤'; }\nmain() { A().toString(); }\nobserve() => '${A()}';",
  "a method that main and a callable object call":
    "class A { step() => '¤'; call() => step(); }\nmain() { A().step(); }\nobserve() => A()();",
  "a method that main calls in a loop": createChannelCase(
    "class A { word() => '¤'; serve() async { await for (final r in channel.requests) { r.complete(word()); } } }\nmain() { A().serve(); }",
  ),
  "a function that main calls in an extension's loop": createChannelCase(
    "name() => '¤';\nextension Serving on QueryChannel { attend() async { await for (final r in requests) { r.complete(name()); } } }\nmain() { channel.attend(); }",
  ),
  "a constructor that main and others call":
    "class A { late String name; A() { name = '¤'; } }\nmain() { A(); }\nobserve() => A().name;",
  "the constructor of an object that a callback created":
    "class A { late String name; A() { name = '¤'; } }\nlate A a;\nstart() => Future(() => a = A());\nobserve() => a.name;",
  "an override that main reaches through its superclass": createMainCase(
    "class A extends Setup<String> { @override wire() => '¤'; }\nmain() { observed = A().initialize(); }",
  ),
  "an override of an override that only main called": createMainCase(
    "mixin _M { plug() => ''; }\nclass B with _M { @override plug() => 'b'; }\nclass A extends B { @override plug() => '¤'; }\nmain() { observed = A().plug(); }",
  ),
  "an override that main and its superclass's users call":
    "class A extends Greeter { @override salute() => '¤'; }\nmain() { A().salute(); }\nobserve() => saluteWith(A());",
  "an override that main calls, and the SDK through a second supertype":
    "abstract class B { int compareTo(o); }\nvar last = '';\nclass A extends B implements Comparable { @override compareTo(o) { last = '¤'; return 0; } }\nmain() { A().compareTo(1); }\nobserve() { [A(), A()].sort(); return last; }",
  "a toJson that main and the SDK call":
    "class A { toJson() => '¤'; }\nmain() { A().toJson(); }\nobserve() => encodeJson(A());",
  "an override that only main called": createMainCase(
    "abstract class B { mount(); }\nclass A extends B { @override mount() => '¤'; }\nmain() { observed = A().mount(); }",
  ),

  "a late field that was read":
    "class A { late final names = ['¤']; }\nfinal a = A();\nstart() => a.names;\nobserve() => a.names;",
  "a function that a reassignable variable's initialiser called":
    "build() => '¤';\nvar routes = build();\nstart() => routes;\nobserve() => routes;",
  "a field of a lazily created singleton":
    "class App { static App? _i; static App get i => _i ??= App._(); App._(); final names = ['¤']; }\nstart() => App.i;\nobserve() => App.i.names;",
  "the set-up of another isolate": createIsolateCase(
    "worker(SendPort out) { final name = '¤'; openRequestPort(out).listen((_) => out.send(name)); }",
  ),
  "the right side of ??=": "List? cache;\nstart() => observe();\nobserve() => cache ??= ['¤'];",
  "a statement behind a guard":
    "final names = [];\nstart() => observe();\nobserve() { if (names.isEmpty) { names.add('¤'); } return names; }",
  "a default value that set-up code used":
    "Object? observed;\nsetUp([name = '¤']) { observed = name; }\nstart() => Future(setUp);\nobserve() => observed;",
  "an override that is added after set-up":
    "class B { plug() => 'one'; }\nclass A extends B { A(); «→@override plug() => 'two';» }\nObject? observed;\nstart() { observed = A().plug(); }\nobserve() => observed;",
  "an enum value that a variable lacks":
    "enum E { a«→, b» } final byName = {for (final e in E.values) e.name: e};\nstart() => byName;\nobserve() => byName;",
  "the constructor of a constant in a variable":
    "class A { final String name; const A() : name = '¤'; } var a = const A();\nstart() => a;\nobserve() => a.name;",
  "the symbol of a native function":
    "import 'dart:ffi'; @Native<Int Function(Int)>(symbol: '«toupper→tolower»') external int convert(int c);\nstart() => observe();\nobserve() => convert(97);",
};
