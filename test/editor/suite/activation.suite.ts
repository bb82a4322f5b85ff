import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { activateExtension } from "./support.ts";

describe("activation", () => {
  it("loads neither the core nor the language client", async () => {
    await activateExtension();
    const { extensionPath } = vscode.extensions.getExtension("hotdart.hotdart")!;
    const loadedModules = Object.keys(createRequire(__filename).cache).filter(
      (file) => dirname(dirname(file)) === extensionPath,
    );
    assert.deepEqual(
      loadedModules.map((file) => basename(file)),
      ["extension.js"],
    );
  });

  it("registers every command of the manifest", async () => {
    const registeredCommands = await vscode.commands.getCommands();
    const { commands } = vscode.extensions.getExtension("hotdart.hotdart")!.packageJSON.contributes;
    for (const { command } of commands) assert.ok(registeredCommands.includes(command), command);
  });
});
