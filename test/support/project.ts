import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createTempDirectory } from "../../src/system/temp-directory.ts";

// Tests, and the commands that they start, must not use the user's kernel cache.
process.env.HOTDART_CACHE = createTempDirectory("cache");

export const PUBSPEC = "name: app\nenvironment:\n  sdk: ^3.11.0\n";

export function createPackageConfig(dependencies: Record<string, string> = {}) {
  const packages = Object.entries({ app: "../", ...dependencies }).map(([name, rootUri]) => ({
    name,
    rootUri,
    packageUri: "lib/",
    languageVersion: "3.11",
  }));
  return JSON.stringify({ configVersion: 2, packages });
}

/** A temp directory of Dart files, which is removed when the test process exits. */
export class Project {
  readonly root: string;

  /** Unless `bare` is set, adds the pubspec and package config of the package `app`. */
  constructor(files: Record<string, string>, { name = "app", bare = false } = {}) {
    this.root = join(createTempDirectory("project"), name);
    const packageFiles = bare
      ? {}
      : { "pubspec.yaml": PUBSPEC, ".dart_tool/package_config.json": createPackageConfig() };
    for (const [file, text] of Object.entries({ ...packageFiles, ...files })) this.writeFile(file, text);
  }

  getPath(file: string) {
    return join(this.root, file);
  }

  readFile(file: string) {
    return readFileSync(this.getPath(file), "utf8");
  }

  writeFile(file: string, text: string) {
    mkdirSync(dirname(this.getPath(file)), { recursive: true });
    writeFileSync(this.getPath(file), text);
  }

  editFile(file: string, from: string, to: string) {
    const text = this.readFile(file);
    if (!text.includes(from)) throw new Error(`${file} does not contain ${JSON.stringify(from)}.`);
    this.writeFile(
      file,
      text.replace(from, () => to),
    );
  }

  /** Returns the 1-based number of the first line that contains `text`. */
  findLine(file: string, text: string) {
    const index = this.readFile(file)
      .split("\n")
      .findIndex((line) => line.includes(text));
    if (index < 0) throw new Error(`${file} does not contain ${JSON.stringify(text)}.`);
    return index + 1;
  }
}

/** Responds to each line of stdin with `= <count> <value()>`, where `count` is state that a reload keeps. */
export const QUERY_LOOP_MAIN = `import 'dart:convert';
import 'dart:io';
import 'package:app/value.dart';

var count = 0;

void handleQuery(String line) {
  print('= \${++count} \${value()}');
}

void main() {
  stdin.transform(utf8.decoder).transform(const LineSplitter()).listen(handleQuery);
}
`;

export const createValueSource = (text: string) => `String value() {\n  return '${text}';\n}\n`;

export function createQueryProject(files: Record<string, string> = {}, options = {}) {
  return new Project(
    { "bin/main.dart": QUERY_LOOP_MAIN, "lib/value.dart": createValueSource("one"), ...files },
    options,
  );
}
