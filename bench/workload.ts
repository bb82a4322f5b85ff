import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { resolveFixturePackages } from "../scripts/support/pub.ts";
import { Packages, findPackageRoot } from "../src/sdk/packages.ts";
import type { Sdk } from "../src/sdk/sdk.ts";
import { createTempDirectory } from "../src/system/temp-directory.ts";
import { generateProgram, type ImportShape } from "./generate.ts";

/** For each kind of edit, the function body and declarations that make the probe return `value`. */
const PROBE_BODIES = {
  body: (value) => `{ return '${value}'; }`,
  arrow: (value) => `=> '${value}';`,
  private: (value) => `{ return _helper${value}(); } String _helper${value}() { return '${value}'; }`,
  public: (value) => `{ return helper${value}(); } String helper${value}() { return '${value}'; }`,
  unclosed: (value) => `{ if (true) { return '${value}'; }`,
  constant: () => "{ return ''; }",
} satisfies Record<string, (value: string) => string>;

export type ProbeEditKind = keyof typeof PROBE_BODIES;

export interface ProbeVersion {
  text: string;
  /** The last line of `text`, and the only line that differs between versions. */
  probe: string;
  /** Matches the program's output for this version, and captures its timestamp in microseconds. */
  outputPattern: RegExp;
}

/**
 * A program whose `probeFile` ends in a probe function. The program prints the probe's value when it changes.
 */
export class Workload {
  private static versionCount = 0;
  readonly entryPoint: string;
  readonly originalText: string;
  private constantValue = "";
  readonly name: string;
  readonly root: string;
  readonly probeFile: string;

  private constructor(
    name: string,
    root: string,
    probeFile: string,
    program: string,
    startStatement: string,
  ) {
    this.name = name;
    this.root = root;
    this.probeFile = probeFile;
    this.originalText = readFileSync(probeFile, "utf8");
    this.entryPoint = join(dirname(program), "hotdart_bench.dart");
    writeFileSync(
      this.entryPoint,
      renderBenchEntryPoint(
        basename(program),
        Packages.loadNearest(program).getUri(probeFile),
        startStatement,
      ),
    );
  }

  static async generateProject(sdk: Sdk, libraryCount: number, shape: ImportShape): Promise<Workload> {
    const { root, entryPoint, corePath } = generateProgram(
      join(createTempDirectory("bench"), "app"),
      libraryCount,
      shape,
    );
    await resolveFixturePackages(sdk.root, root);
    return new Workload(`${libraryCount} libraries, ${shape}`, root, corePath, entryPoint, "program.main();");
  }

  /** Uses a copy of `project`. `program` is compiled and loaded, but its `main` is not called. */
  static async copyProject(sdk: Sdk, project: string, program: string, probeFile: string): Promise<Workload> {
    const copyDirectory = join(createTempDirectory("bench"), basename(resolve(project)));
    cpSync(project, copyDirectory, { recursive: true, filter: (path) => basename(path) !== ".git" });
    const resolveCopiedPath = (path: string): string =>
      join(copyDirectory, relative(project, resolve(project, path)));
    const root = findPackageRoot(resolveCopiedPath(program));
    await resolveFixturePackages(sdk.root, root);
    return new Workload(
      `${basename(copyDirectory)}, ${probeFile}`,
      root,
      resolveCopiedPath(probeFile),
      resolveCopiedPath(program),
      "",
    );
  }

  /** Returns a version with a unique probe value. Only a `constant` edit invalidates the importers. */
  createVersion(kind: ProbeEditKind): ProbeVersion {
    const value = `V${++Workload.versionCount}`;
    if (kind === "constant") this.constantValue = value;
    const probe = `const benchConstant = '${this.constantValue}'; String benchValue() ${PROBE_BODIES[kind](value)}`;
    return {
      probe,
      text: `${this.originalText}\n${probe}\n`,
      outputPattern: new RegExp(`probe=\\S*${value} at=(\\d+)`),
    };
  }

  writeVersion({ text }: ProbeVersion): void {
    writeFileSync(this.probeFile, text);
  }
}

function renderBenchEntryPoint(program: string, probeUri: string, startStatement: string): string {
  return `import 'dart:async';

import '${probeUri}' show benchConstant, benchValue;
import '${program}' as program;

// Part of the entry point's public signature, so a change to it rules out a narrow rebuild.
const exportedConstant = benchConstant;

String? lastValue;

void printChangedValue() {
  final value = '$exportedConstant\${benchValue()}';
  if (value != lastValue) print('probe=\${lastValue = value} at=\${DateTime.now().microsecondsSinceEpoch}');
}

void main(List<String> args) {
  ${startStatement}
  printChangedValue();
  if (args.isEmpty) Timer.periodic(const Duration(milliseconds: 1), (_) => printChangedValue());
}
`;
}
