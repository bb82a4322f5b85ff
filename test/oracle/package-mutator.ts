import { globSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_CONFIG, Packages } from "../../src/sdk/packages.ts";
import { getAllDeclarations, isType, type Outline } from "../../src/syntax/declaration.ts";
import { isPart } from "../../src/syntax/directives.ts";
import { getOutline } from "../../src/syntax/outline.ts";
import type { Span } from "../../src/syntax/tokens.ts";
import {
  createRandom,
  ENTRY_FILE,
  selectRandom,
  type Files,
  type Scenario,
  type Version,
} from "./scenario.ts";

/** The tokens to replace, and their replacement. */
type Replacement = [Span, string];
/** Returns every replacement of one kind that a file permits. */
type Mutation = (outline: Outline) => Replacement[];

const NEW_DECLARATIONS = [
  "int _added() => 1;",
  "int added() => 1;",
  "class Added {}",
  "const added = 1;",
  "class Duration {}",
  "extension Added on Object { int get length => 0; }",
];
const NEW_MEMBERS = [
  "int _added() => 1;",
  "int added() => 1;",
  "final int _added = 1;",
  "static const added = 1;",
  "void added();",
  "String toString() => '';",
];
const TOKEN_SUBSTITUTES: Record<string, string> = {
  int: "num",
  String: "Object",
  List: "Iterable",
  bool: "bool?",
  true: "false",
  false: "true",
  final: "var",
  const: "",
  abstract: "sealed",
  extends: "implements",
  void: "dynamic",
};

const insertBefore = (index: number, text: string): Replacement => [{ from: index, to: index }, `${text}\n`];
const replaceToken = (index: number, text: string): Replacement => [{ from: index, to: index + 1 }, text];

const MUTATIONS: Record<string, Mutation> = {
  "add a declaration": ({ declarations }) =>
    declarations.flatMap(({ span }) => NEW_DECLARATIONS.map((text) => insertBefore(span.from, text))),
  "add a member": ({ declarations }) =>
    declarations
      .filter(isType)
      .flatMap(({ name, span }) =>
        [...NEW_MEMBERS, `${name}._added();`].map((text) => insertBefore(span.to - 1, text)),
      ),
  "add a comment": (outline) =>
    getAllDeclarations(outline).map(({ span }) => insertBefore(span.from, "// Added.")),
  "add an import": ({ directives }) =>
    directives
      .filter(({ kind }) => kind === "import")
      .flatMap(({ span }) =>
        ["math", "collection"].map((name) => insertBefore(span.from, `import 'dart:${name}';`)),
      ),
  "remove a directive": ({ directives }) => directives.map(({ span }) => [span, ""]),
  "remove a declaration": (outline) =>
    getAllDeclarations(outline).flatMap(({ kind, span }): Replacement[] =>
      kind === "variable" ? [] : [[span, ""]],
    ),
  "rename a declaration": (outline) =>
    getAllDeclarations(outline).map(({ nameIndex }) =>
      replaceToken(nameIndex, `${outline.tokens.getText(nameIndex)}2`),
    ),
  "replace a body": (outline) =>
    getAllDeclarations(outline).flatMap(({ kind, body }) =>
      body && kind !== "constructor"
        ? ["=> throw 1;", "{ throw 2; }"].map((text): Replacement => [body, text])
        : [],
    ),
  "change a literal": ({ tokens }) =>
    tokens.texts.flatMap((text, index) =>
      tokens.getKind(index) === "number"
        ? [replaceToken(index, "7")]
        : /^'\w*'$/.test(text)
          ? [replaceToken(index, "'changed'")]
          : [],
    ),
  "change a signature": (outline) =>
    getAllDeclarations(outline).flatMap(({ header }) =>
      outline.tokens
        .slice(header)
        .flatMap((text, offset) =>
          Object.hasOwn(TOKEN_SUBSTITUTES, text)
            ? [replaceToken(header.from + offset, TOKEN_SUBSTITUTES[text] ?? "")]
            : [],
        ),
    ),
};

/** Returns the `lib/` of the package in `directory`, a copy of its package config, and a `main` that imports it. */
export function readPackage(directory: string): Files {
  const { all } = Packages.loadConfig(join(directory, PACKAGE_CONFIG));
  const own = all.find(({ root }) => relative(root, directory) === "");
  if (!own)
    throw new Error(`The package config in ${directory} does not list that directory. Run "dart pub get".`);
  const packages = all.map(({ name, lib, languageVersion }) => ({
    name,
    rootUri: name === own.name ? "../lib/" : pathToFileURL(join(lib, "/")).href,
    languageVersion,
  }));
  const libraries = globSync("**/*.dart", { cwd: own.lib })
    .sort()
    .map((file) => ({ file, text: readFileSync(join(own.lib, file), "utf8") }));
  const imports = libraries
    .filter(({ file, text }) => !file.startsWith("src/") && !isPart(text))
    .map(({ file }, index) => `import 'package:${own.name}/${file}' as p${index};\n`);
  return {
    ...Object.fromEntries(libraries.map(({ file, text }) => [`lib/${file}`, text])),
    [PACKAGE_CONFIG]: JSON.stringify({ configVersion: 2, packages }),
    [ENTRY_FILE]: `${imports.join("")}void main() {}\n`,
  };
}

/** Each edit applies one mutation to `original`, or undoes the previous one, or both. */
export function mutatePackage(original: Files, seed: number, editCount: number): Scenario {
  const nextInteger = createRandom(seed);
  const libraries = Object.entries(original).filter(([file]) => file.startsWith("lib/"));
  const versions: [Version, ...Version[]] = [{ files: original, label: "original" }];
  while (versions.length <= editCount) {
    if (versions.at(-1)?.files !== original && nextInteger(3) === 0) {
      versions.push({ files: original, label: "undo" });
      continue;
    }
    const [file, text] = selectRandom(nextInteger, libraries);
    const [label, listReplacements] = selectRandom(nextInteger, Object.entries(MUTATIONS));
    const outline = getOutline(text);
    const replacements = listReplacements(outline);
    if (replacements.length === 0) continue;
    const [{ from, to }, replacement] = selectRandom(nextInteger, replacements);
    const mutated = `${text.slice(0, outline.tokens.getOffset(from))}${replacement} ${text.slice(outline.tokens.getOffset(to))}`;
    versions.push({ files: { ...original, [file]: mutated }, label: `${label} in ${file}` });
  }
  return versions;
}
