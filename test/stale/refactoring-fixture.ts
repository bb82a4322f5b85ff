import { rmSync } from "node:fs";
import type { ProgramArguments } from "../../src/targets/options.ts";
import { launchProgram } from "../support/program.ts";
import { Project } from "../support/project.ts";
import { parseEditMarkup } from "./edit-markup.ts";
import { HELPERS, PRELUDE } from "./edits.ts";
import type { Refactoring } from "./refactorings.ts";

const MAIN = `import 'dart:io';
import 'package:app/a.dart';

handleQuery(_) async {
  try {
    print('= \${await observe()}');
  } catch (error) {
    print('= threw $error');
  }
}

main() async {
  await start();
  stdin.listen(handleQuery);
  print('started');
}
`;

/** Launches the first version of `code`. `writeVersion` writes either version to the disk. */
export async function launchRefactoring(code: Refactoring["code"], args: ProgramArguments = {}) {
  const project = new Project({ "bin/main.dart": MAIN, "lib/helpers.dart": HELPERS });
  const writeVersion = (version: "before" | "after", suffix = "") => {
    for (const [name, marked] of Object.entries(typeof code === "string" ? { "a.dart": code } : code)) {
      const text = parseEditMarkup(marked)[version];
      if (text) project.writeFile(`lib/${name}`, PRELUDE + text + suffix);
      else rmSync(project.getPath(`lib/${name}`), { force: true });
    }
  };
  writeVersion("before");
  const fixture = await launchProgram(project, args);
  await fixture.output.waitForLine(/^started/);
  return { ...fixture, project, writeVersion };
}
