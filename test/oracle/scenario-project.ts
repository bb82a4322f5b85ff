import { rmSync } from "node:fs";
import { Project } from "../support/project.ts";
import type { Files } from "./scenario.ts";

const PACKAGE_FILES: Files = {
  "pubspec.yaml": "name: app\nenvironment:\n  sdk: ^3.12.0\n",
  ".dart_tool/package_config.json": JSON.stringify({
    configVersion: 2,
    packages: [{ name: "app", rootUri: "../", packageUri: "lib/", languageVersion: "3.12" }],
  }),
};

/** A project whose files are those of one version at a time. A version can replace the package config. */
export class ScenarioProject extends Project {
  private files: Files;

  constructor(files: Files) {
    super({ ...PACKAGE_FILES, ...files }, { bare: true });
    this.files = files;
  }

  /** Returns the texts in `files` that differ from the disk, keyed by path. */
  getOverrides(files: Files): Map<string, string> {
    const changed = Object.entries(files).filter(([file, text]) => text !== this.files[file]);
    return new Map(changed.map(([file, text]) => [this.getPath(file), text]));
  }

  writeVersion(files: Files): void {
    for (const file of Object.keys(this.files)) if (!(file in files)) rmSync(this.getPath(file));
    for (const [file, text] of Object.entries(files))
      if (text !== this.files[file]) this.writeFile(file, text);
    this.files = files;
  }
}
