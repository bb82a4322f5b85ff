import * as fc from "fast-check";

/** The number of variants of each editable feature of a library. Only some features are visible to importers. */
export const VARIANT_COUNTS = {
  body: 3,
  arrow: 3,
  constant: 3,
  privateConstant: 3,
  defaultValue: 3,
  inferredType: 2,
  mixin: 3,
  helper: 4,
  import: 3,
  newPublic: 3,
  newMethod: 3,
  field: 2,
  generic: 2,
  broken: 4,
} as const;

export type LibraryVersion = Record<keyof typeof VARIANT_COUNTS, number>;
export const INITIAL_VERSION = Object.fromEntries(
  Object.keys(VARIANT_COUNTS).map((feature) => [feature, 0]),
) as LibraryVersion;

export const LIBRARY_NAMES = ["a", "b"] as const;
export type LibraryName = (typeof LIBRARY_NAMES)[number];

export const changeArbitrary = fc.array(
  fc
    .constantFrom(...Object.entries(VARIANT_COUNTS))
    .chain(([feature, count]) => fc.tuple(fc.constant(feature), fc.nat(count - 1))),
  { minLength: 1, maxLength: 2 },
);

/** `a` is imported through an export. `b` uses `a`, and is in a cycle with `value`, which uses both. */
export function generateLibrary(name: LibraryName, version: LibraryVersion) {
  const typePrefix = name.toUpperCase();
  const helper = [
    ["", "'none'"],
    ["String _helper() => 'function';", "_helper()"],
    ["class _Helper { String get text => 'class'; }", "_Helper().text"],
    ["String get _helper => 'getter';", "_helper"],
  ][version.helper];
  const imported = [
    ["", "0"],
    ["import 'dart:math';", "max(1, 2)"],
    ["import 'extra.dart';", "extra"],
  ][version.import];
  const added = [
    ["", "0"],
    [`int ${name}Added() => 1;`, `${name}Added()`],
    [`class ${typePrefix}Added { int get n => 2; }`, `${typePrefix}Added().n`],
  ][version.newPublic];
  const method = [
    ["", "0"],
    ["int _own() => 1;", "_own()"],
    [`int ${name}Own() => 2;`, `${name}Own()`],
  ][version.newMethod];
  // A reference to a name that `a` may not declare causes errors that only an edit of the other file fixes.
  const fromA = name === "b" ? `\${aConstant} \${${version.newPublic === 1 ? "aAdded()" : "0"}}` : "";
  return `${name === "b" ? "import 'barrel.dart';\nimport 'value.dart' as cycle;" : ""}
${imported?.[0]}
const _${name}Hidden = ${version.privateConstant};
const ${name}Constant = _${name}Hidden + ${version.constant * 10};
final ${name}Inferred = _${name}Source();
${version.inferredType ? "List<num>" : "List<int>"} _${name}Source() => <int>[];
${helper?.[0]}
${added?.[0]}
int ${name}Arrow([int n = ${version.defaultValue}]) => n * 10 + ${version.arrow};
class ${typePrefix}Box${version.generic ? "<T>" : ""} {
  ${version.field ? "int _extra = 5;" : ""}
  ${method?.[0]}
  String show() => '\${${method?.[1]}} \${${version.field ? "_extra" : "0"}}';
}
String ${name}Body() {
  ${["", "undefined();", "var = ;", "if (true) {"][version.broken]}
  return '${version.body} \${${helper?.[1]}} \${${imported?.[1]}} \${${added?.[1]}} ${fromA}';
}
${name === "b" ? `mixin BMixin { int mixed() { return ${version.mixin}; } }` : ""}
`;
}

export const FIXED_FILES = {
  "lib/barrel.dart": "export 'a.dart';\n",
  "lib/extra.dart": "const extra = 7;\n",
  "lib/value.dart": `import 'barrel.dart';
import 'b.dart';
class Mixed with BMixin {}
class Sub extends BBox { final own = 9; }
Type staticType<T>(T value) => T;
String value() => [
  aBody(), bBody(), aArrow(), bArrow(), aConstant, bConstant, ABox().show(), Sub().show(), Sub().own,
  staticType(aInferred), staticType(bInferred), Mixed().mixed(),
].join('|');
`,
};
