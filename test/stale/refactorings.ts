/**
 * Each case is a program whose `start()` runs at launch, and whose `observe()` returns its behaviour. A string is the
 * text of `lib/a.dart`. Edits use the markup of `parseEditMarkup`, and a file with no text does not exist.
 */
export interface Refactoring {
  code: string | Record<string, string>;
  /** The result of `observe()` after the reload. It has been called once before, unless `isUnobserved`. */
  expected: string;
  isUnobserved?: boolean;
  /** The start of the message, for an edit that is rejected. */
  rejection?: string;
  /** For a rejection that offers `force`, the start of the result after that. */
  forced?: string;
}

const STORED = "late Function f;\nobserve() => f();\n";
const createLoop = (statement: string, response: string) => `final channel = QueryChannel();
observe() => channel.query();
start() { serve(); }
serve() async { ${statement} await for (final r in channel.requests) { r.complete(${response}); } }\n`;
const CART = `class Cart { final List<«Item→Product»> items; Cart(this.items); }
class «Item→Product» { final size = 1; }
final cart = Cart([«Item→Product»()]);
start() {}
observe() => cart.items.first.size;`;
const MOVED_CART =
  "class Cart { final items = [Item()]; }\nfinal cart = Cart();\nstart() {}\nobserve() => cart.items.length;";
const HANDLER = "var _count = 0;\nint _handle() => ++_count;\nFunction getHandler() => _handle;";
const PET = "final pet = Pet('a');\nstart() {}\nobserve() => «pet.name→pet.legs»;\n";

export const REFACTORINGS: Record<string, Refactoring> = {
  "a timer's callback is renamed and edited": {
    code: `final ticks = QueryChannel();
void «beat→pulse»(Timer _) => ticks.respond(() => '¤');
start() { Timer.periodic(Duration(milliseconds: 5), «beat→pulse»); }
observe() => ticks.query();`,
    expected: "two",
  },
  "a generic function with optional parameters is renamed": {
    code: `${STORED}List<T> «wrap→pack»<T extends num>(T a, {int count = 2}) => List.filled(count, a);\nstart() { f = () => «wrap→pack»<num>(1).runtimeType; }`,
    expected: "List<num>",
  },
  "a held function and its counter move to another file": {
    code: {
      "a.dart": `import 'b.dart';\n${STORED}«var count = 0; int handle() => ++count;→»\nstart() { f = handle; }`,
      "b.dart": "// b\n«→var count = 0; int handle() => ++count;»",
    },
    expected: "2",
  },
  "the file of a private handler is renamed": {
    code: {
      "a.dart": `import '«b→c».dart';\n${STORED}start() { f = getHandler(); }`,
      "b.dart": `«${HANDLER}→»`,
      "c.dart": `«→${HANDLER}»`,
    },
    expected: "2",
  },
  "a method that a closure calls is renamed in an interface and its implementation": {
    code: `${STORED}abstract class Store { String «find→lookUp»(int id); }
class MemoryStore implements Store { «find→lookUp»(id) => '¤'; }
final Store store = MemoryStore();
start() { f = () => store.«find→lookUp»(1); }`,
    expected: "two",
  },
  "a mixin's method that a tear-off holds is renamed": {
    code: `${STORED}mixin M { «find→lookUp»() => '¤'; }\nclass A with M {}\nstart() { f = A().«find→lookUp»; }`,
    expected: "two",
  },
  "a getter and an extension method that a suspended loop uses are renamed": {
    code: `class A { int get «size→length» => 1; }\nextension E on int { int «twice→doubled»() => this * «2→3»; }\n${createLoop("", "A().«size→length».«twice→doubled»()")}`,
    expected: "3",
  },
  "an override that a closure calls is removed": {
    code: `${STORED}class B { m() => 'base'; }\nclass A extends B { «m() => 'own';→» }\nstart() { f = () => A().m(); }`,
    expected: "base",
  },
  "a function that a suspended call has finished with is removed": {
    code: `«banner() => 1;→»\n${createLoop("«banner();→»", "1")}`,
    expected: "1",
  },
  "a function that was torn off and dropped changes its signature": {
    code: "«int→String» convert(int a) => «a→'two'»;\nstart() {}\nobserve() => [1].map(convert).first;",
    expected: "two",
  },
  "a function that a closure calls is removed": {
    code: `${STORED}«g() => 1;→»\nstart() { f = () => «g()→2»; }`,
    rejection: "g was removed, renamed or moved, but the program has 1 live closure in start",
    expected: "1",
    forced: "threw NoSuchMethodError",
  },
  "a held function changes its return type": {
    code: "«int→String» g() => «1→'a'»;\nlate int Function() f;\nstart() { f = «g→() => 2»; }\nobserve() => f() + 1;",
    rejection:
      "g changed its type from int Function() to String Function(), but the program has 1 live tear-off",
    expected: "2",
  },
  "a variable that a suspended loop writes is renamed": {
    code: `var «count→total» = 0;\n${createLoop("", "++«count→total»")}`,
    rejection: "count was removed, renamed or moved, but the program has 1 suspended call of serve",
    expected: "2",
  },

  "a constant becomes a variable": {
    code: "«const→var» v = 1;\nint read() => v;\nstart() {}\nobserve() => read() + 1;",
    expected: "2",
  },
  "an unread computed static becomes a literal": {
    code: "class A { static var v = «int.parse('1')→2»; }\nstart() {}\nobserve() => «0→A.v + 1»;",
    expected: "3",
  },
  "a late variable becomes nullable, and a new isolate reads it": {
    code: "«late int→int?» v;\nstart() { v = 1; }\nobserve() => Isolate.run(() => «0→(v ?? 5) + 1»);",
    expected: "6",
  },
  "a field becomes static": {
    code: "class A { «→static» int n = 0; }\nfinal a = A();\nstart() {}\nobserve() => ++«a→A».n;",
    rejection: "A.n is now static",
    expected: "2",
  },
  "the inferred type of a variable that was read changes": {
    code: "«int→String» load() => «1→'a'»;\nfinal limit = load();\nstart() {}\nobserve() => limit;",
    rejection: "limit changed its type from int to String, but it is initialised: 1 live value",
    expected: "1",
    forced: "threw type 'int' is not a subtype of type 'String'",
  },
  "the type of a variable that was not read changes": {
    code: "«int→String» load() => «1→'a'»;\nfinal limit = load();\nstart() {}\nobserve() => limit;",
    isUnobserved: true,
    expected: "a",
  },
  "a variable that only another isolate has read is retyped": {
    code: `final limit = [«1→'a'»];\nlate Function query;\nworker(SendPort out) { limit; openRequestPort(out).listen((_) => out.send(read())); }\nObject read() => limit;
start() async { query = await spawn(worker); }\nobserve() => query();`,
    rejection: "limit changed its type from List<int> to List<String>",
    expected: "[1]",
    forced: "",
  },
  "a null variable's class is renamed": {
    code: "class «A→B» {}\n«A→B»? current;\nstart() {}\nobserve() => current;",
    expected: "null",
  },
  "a top-level list is renamed": {
    code: "final «_tasks→_items» = <int>[];\nstart() {}\nobserve() => «_tasks→_items»..add(1);",
    expected: "[1, 1]",
  },

  "a class with an object is renamed": {
    code: CART,
    rejection: "Item was removed, renamed or moved, but the program has 1 live object of Item",
    expected: "1",
    forced: "threw type 'List<Item>' is not a subtype of type 'List<Product>'",
  },
  "a class without an object is renamed": { code: CART, isUnobserved: true, expected: "1" },
  "a class with an object moves to another file": {
    code: {
      "a.dart": `import 'b.dart';\n«class Item {}→»\n${MOVED_CART}`,
      "b.dart": "// b\n«→class Item {}»",
    },
    rejection: "Item was removed, renamed or moved",
    expected: "1",
    forced: "threw type 'List<Item>' is not a subtype",
  },
  "the file of a class with an object is renamed": {
    code: {
      "a.dart": `import '«b→c».dart';\n${MOVED_CART}`,
      "b.dart": "«class Item {}→»",
      "c.dart": "«→class Item {}»",
    },
    rejection: "Cart.items has the type List<Item>, in which a class has moved",
    expected: "1",
    forced: "threw type 'List<Item>' is not a subtype",
  },
  "a harmless object of a renamed class keeps its code": {
    code: "class «A→B» { final n = 1; m() => n; toString() => '${m()}'; }\nObject? held;\nstart() { held = «A→B»(); }\nobserve() => held;",
    rejection: "A was removed, renamed or moved",
    expected: "1",
    forced: "1",
  },
  "an enum whose values nothing holds is renamed": {
    code: "enum «E→F» { a }\nstart() {}\nobserve() => '${«E→F».values}';",
    expected: "[F.a]",
  },
  "a held enum value is renamed": {
    code: "enum E { a, «b→c» }\nObject? held;\nstart() { held = E.«b→c»; }\nobserve() => held;",
    rejection: "E.b was removed, renamed or moved, but 1 live object is that value",
    expected: "E.b",
  },
  "an enum value that an uncalled closure names gets another index": {
    code: `${STORED}enum E { «→z,» a }\nisFirst(x) => x == E.a;\nstart() { f = () => isFirst(E.a); }`,
    isUnobserved: true,
    rejection: "E.a has a different index",
    expected: "true",
    forced: "true",
  },
  "a class with an object loses an interface": {
    code: "class A «implements Named→» { describe() => 'a'; }\nfinal all = <Named>[];\nstart() { «all.add(A());→» }\nobserve() => all.first.describe();",
    rejection: "A is no longer a Named, but the program has 1 live object of A",
    expected: "a",
  },
  "a library that has objects is no longer imported": {
    code: {
      "a.dart":
        "«import 'b.dart';→» import 'c.dart';\nObject? held;\nstart() { «held = [Plugin(), first];→» }\nobserve() => '¤ $held';",
      "b.dart": "import 'c.dart'; const first = Key(); class Plugin { toString() => 'p'; }",
      "c.dart": "class Key { const Key(); toString() => 'k'; }",
    },
    expected: "two [p, k]",
  },

  "a field with a default is added": {
    code: `${PET}class Pet { final String name; «→final int legs;» Pet(this.name«→, {this.legs = 4}»); }`,
    expected: "4",
  },
  "a field is added with a value in an initializer list": {
    code: `${PET}class Pet { final String name; «→final double legs;» Pet(this.name)«→ : legs = 2 * 2»; }`,
    expected: "4.0",
  },
  "a field with a default of a new enum is added to a const class": {
    code: `«→enum Legs { four }»\nclass Pet { final String name; «→final Legs legs;» const Pet(this.name«→, {this.legs = Legs.four}»); }
final pets = [Pet('a'), const Pet('b')];\nstart() {}\nobserve() => [for (final pet in pets) «pet.name→pet.legs», identical(pets[1], const Pet('b'))];`,
    expected: "[Legs.four, Legs.four, true]",
  },
  "a field with a default is added to a superclass in another file": {
    code: {
      "a.dart": `import 'b.dart';\n${PET}class Pet extends Animal { final String name; Pet(this.name); }`,
      "b.dart": "class Animal { «→final int legs;» Animal(«→{this.legs = 4}»); }",
    },
    expected: "4",
  },
  "a subclass passes another value for a new field": {
    code: `${PET}class Animal { «→final int legs;» Animal(«→{this.legs = 4}»); }\nclass Pet extends Animal { final String name; Pet(this.name)«→ : super(legs: 2)»; }`,
    rejection: "Animal.legs is new and has no constant default",
    expected: "a",
    forced: "threw ",
  },
  "a required field is added": {
    code: "class Pet { «→final int legs;» Pet(«→this.legs»); }\nfinal pets = [Pet(«→4»), Pet(«→2»)];\nstart() {}\nobserve() => pets.length;",
    rejection: "Pet.legs is new and has no constant default, but the program has 2 live objects of Pet",
    expected: "2",
    forced: "2",
  },
  "a field becomes a double": {
    code: "class Pet { «int→double» age = 1; }\nfinal pet = Pet();\nstart() {}\nobserve() => pet.age;",
    rejection: "Pet.age changed its type from int to double, but the program has 1 live object of Pet",
    expected: "1",
    forced: "threw type 'int' is not a subtype of type 'double'",
  },
  "a field is widened, and another narrowed to the type of its value": {
    code: "class Pet { «int→num?» age = 1; «String?→String» name = 'a'; }\nfinal pet = Pet();\nstart() {}\nobserve() => [pet.age, pet.name];",
    expected: "[1, a]",
  },
  "a store's list is renamed, and a closure reads it": {
    code: `${STORED}class Store { final «_tasks→_items» = <int>[]; }\nfinal store = Store();\nstart() { f = () => store.«_tasks→_items»..add(1); }`,
    expected: "[1, 1]",
  },
  "two fields of one type are renamed": {
    code: "class P { int «a→x», «b→y»; P(this.«a→x», this.«b→y»); first() => ++«a→x»; second() => «b→y»; }\nfinal p = P(1, 7);\nstart() {}\nobserve() => [p.first(), p.second()];",
    expected: "[3, 7]",
  },
  "a field is encapsulated": {
    code: "class S { «int n = 0;→int _n = 0; int get n => _n; set n(int value) => _n = value;» }\nfinal s = S();\nstart() {}\nobserve() => ++s.n;",
    expected: "2",
  },
  "a field is replaced by one with another initializer": {
    code: "class S { int «hits = 0→errors = 5»; }\nfinal s = S();\nstart() {}\nobserve() => ++s.«hits→errors»;",
    rejection: "S.hits may have been renamed to S.errors",
    expected: "2",
    forced: "6",
  },
  "a widget with objects and closures is renamed": {
    code: `import 'dart:developer';\nabstract class Widget {}\nclass «Old→New» extends Widget { final n = 1; late final onTap = () => n; }\nlate Widget root;
build() => root = «Old→New»()..onTap;
start() { build(); registerExtension('ext.flutter.reassemble', (_, _) async { build(); return ServiceExtensionResponse.result('{}'); }); }
observe() => root.runtimeType;`,
    expected: "New",
  },

  "a function that a closure tears off is removed": {
    code: `${STORED}«int g(int n) => n;→»\nstart() { f = () => «[1].map(g).first→2»; }`,
    rejection: "g was removed",
    expected: "1",
  },
  "a held extension method is renamed": {
    code: `${STORED}extension on String { _«log→write»() => '¤'; }\nstart() { f = 'a'._«log→write»; }`,
    expected: "two",
  },
  "the extension of a held method is renamed": {
    code: `${STORED}extension «X→Y» on String { log() => 'one'; }\nstart() { f = 'a'.log; }`,
    rejection: "X.log was removed",
    expected: "one",
  },
  "the class of a held constructor is renamed": {
    code: `late Function f;\nclass «A→B» { final int n; «A→B»(this.n); }\nstart() { f = «A→B».new; }\nobserve() => f(1).n;`,
    rejection: "A was removed, renamed or moved, but the program has 1 live tear-off",
    expected: "1",
  },
  "a method that a closure calls dynamically gets a required parameter": {
    code: `${STORED}class A { m(«→{required n}») => 1; }\nfinal dynamic a = A();\nstart() { f = () => a.m(«→n: 1»); }`,
    rejection: "A.m changed its type",
    expected: "1",
    forced: "threw NoSuchMethodError",
  },
  "a class that a suspended loop in another file creates gains a field": {
    code: {
      "a.dart": `import 'b.dart';
final requests = StreamController<Completer>();
serve() async { await for (final request in requests.stream) request.complete(Item().describe()); }
start() { serve(); }
observe() { final request = Completer(); requests.add(request); return request.future; }`,
      "b.dart": "class Item { int size = 1; «→int legs = 4;» describe() => '$size«→ $legs»'; }",
    },
    rejection: "Item has a new field, but the program has 1 suspended call of serve",
    expected: "1",
  },
  "a class that a suspended call has already created gains a field": {
    code: `class Item { int size = 1; «→int legs = 4;» describe() => '$size«→ $legs»'; }
late Item item;
final ready = Completer(), stopped = Completer();
serve() async { await null; item = Item(); ready.complete(); await stopped.future; }
start() { serve(); return ready.future; }
observe() => item.describe();`,
    expected: "1 4",
  },
  "a held method becomes abstract": {
    code: `${STORED}abstract class A { «int m() => 1;→int m();» }\nclass B extends A { «→int m() => 1;» }\nstart() { f = B().m; }`,
    rejection: "A.m is now abstract",
    expected: "1",
  },
  "a class no longer extends the one that its closure calls through super": {
    code: `${STORED}class A { m() => 1; }\nclass B «extends→implements» A { m() => 2; create() => () => «super.m()→3»; }\nstart() { f = B().create(); }`,
    rejection: "B no longer extends A",
    expected: "1",
  },
  "a sealed class that a closure switches over gains a subclass": {
    code: `${STORED}sealed class S {}\nclass A extends S {}\n«→class B extends S {}»\nS create() => «A→B»();\nstart() { f = () => switch (create()) { A() => 1«→, B() => 2» }; }`,
    rejection: "S has a new case for each switch",
    expected: "1",
  },
  "the element type of a held list is widened": {
    code: "class A { List<«int→num»> all = []; }\nfinal a = A();\nstart() {}\nobserve() => a.all..add(«1→1.5»);",
    rejection: "A.all changed its type from List<int> to List<num>",
    expected: "[1, 1]",
    forced: "threw type 'double' is not a subtype",
  },
  "a class with an object gets a narrower bound": {
    code: "class Box<T«→ extends num»> { T? value; }\nObject? held;\nstart() { held = Box<«String→int»>(); }\nobserve() => held;",
    rejection: "Box has a narrower bound",
    expected: "Instance of 'Box<String>'",
  },
  "a private field moves to a mixin in another file": {
    code: {
      "a.dart":
        "import 'b.dart';\nclass A with M { «int _n = 0; next() => ++_n;→» }\nfinal a = A();\nstart() {}\nobserve() => a.next();",
      "b.dart": "mixin M { «→int _n = 0; next() => ++_n;» }",
    },
    rejection: "M._n was moved to another file",
    expected: "2",
    forced: "1",
  },
  "a field is renamed together with its only user": {
    code: "class S { final «_tasks→_items» = <int>[]; «addTask→addItem»() => «_tasks→_items»..add(1); }\nfinal s = S();\nstart() {}\nobserve() => s.«addTask→addItem»();",
    expected: "[1, 1]",
  },
  "a field replaces its getter": {
    code: "class S { «int _n = 0; int get n => _n; set n(int value) => _n = value;→int n = 0;» }\nfinal s = S();\nstart() {}\nobserve() => ++s.n;",
    expected: "2",
  },
  "a late field is renamed": {
    code: "class S { late final List<int> «_db→_data»; S() { «_db→_data» = []; } add() => «_db→_data»..add(3); }\nfinal s = S();\nstart() {}\nobserve() => s.add();",
    expected: "[3, 3]",
  },
  "a held method is renamed, gets another default, and its old name becomes that of a function": {
    code: `${STORED}«→name() => 'top';»\nclass C { «name→label»([n = «1→2»]) => '$n «→\${name()}»'; }\nstart() { f = C().«name→label»; }`,
    expected: "1 top",
  },
};
