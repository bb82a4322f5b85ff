import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/**
 * Every library imports `core.dart`. A chain adds an import of the next library, and a cycle closes the
 * chain.
 */
export const IMPORT_SHAPES = ["wide", "chain", "cycle"] as const;

export type ImportShape = (typeof IMPORT_SHAPES)[number];

export interface GeneratedProgram {
  root: string;
  entryPoint: string;
  /** The library that all others import. */
  corePath: string;
}

/**
 * Returns `core.dart` with `body` for `value()`. The program prints `value=<result>` at startup and on each
 * change.
 */
export function renderCoreLibrary(body: string): string {
  return `const step = 1;\n\nint mix(int n) => n + step;\n\nString value() ${body}\n\n`;
}

/** Writes a package of `libraryCount` libraries of about 110 lines each. It does not run `dart pub get`. */
export function generateProgram(
  root: string,
  libraryCount: number,
  shape: ImportShape = "wide",
): GeneratedProgram {
  const writeSourceFile = (file: string, text: string): string => {
    const path = join(root, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  };
  const ids = Array.from({ length: libraryCount }, (_, id) => id);
  for (const id of ids) {
    const hasNext = shape === "cycle" || (shape === "chain" && id + 1 < libraryCount);
    writeSourceFile(`lib/unit_${id}.dart`, renderLibrary(id, hasNext ? (id + 1) % libraryCount : undefined));
  }
  writeSourceFile("pubspec.yaml", "name: app\nenvironment:\n  sdk: ^3.11.0\n");
  const corePath = writeSourceFile("lib/core.dart", renderCoreLibrary("{ return 'start'; }"));
  return { root, corePath, entryPoint: writeSourceFile("bin/main.dart", renderEntryPoint(ids)) };
}

function renderLibrary(id: number, nextId: number | undefined): string {
  const methods = Array.from(
    { length: 17 },
    (_, index) => `  int sum${index}(int count) {
    final items = [for (var i = 0; i < count; i++) mix(i) * step];
    total += items.fold(0, (sum, item) => sum + item);
    return total + ${index};
  }
`,
  );
  const nextImport = nextId === undefined ? "" : `import 'unit_${nextId}.dart';\n`;
  const nextField = nextId === undefined ? "" : `  Unit${nextId}? next;\n`;
  return `import 'core.dart';\n${nextImport}\nclass Unit${id} {\n  var total = 0;\n${nextField}\n${methods.join("\n")}}\n`;
}

function renderEntryPoint(ids: number[]): string {
  return `import 'dart:async';

import 'package:app/core.dart';
${ids.map((id) => `import 'package:app/unit_${id}.dart';`).join("\n")}

String? lastValue;

void printChangedValue() {
  if (value() != lastValue) print('value=\${lastValue = value()}');
}

void main() {
${ids.map((id) => `  Unit${id}().sum0(3);`).join("\n")}
  printChangedValue();
  Timer.periodic(const Duration(milliseconds: 1), (_) => printChangedValue());
}
`;
}
