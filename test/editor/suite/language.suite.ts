import assert from "node:assert/strict";
import * as vscode from "vscode";
import { getLanguageServerPids } from "../harness/language-servers.ts";
import {
  activateExtension,
  openFile,
  executeCommand,
  editDocument,
  waitUntil,
  getFixtureUri,
} from "./support.ts";

const FILE = "app/lib/first.dart";
const getAnalyzerDiagnostics = () =>
  vscode.languages.getDiagnostics(getFixtureUri(FILE)).filter(({ source }) => source === "dart");

async function verifyDiagnosticsUpdate() {
  await editDocument(FILE, "return", "missing(); return");
  await waitUntil(vscode.languages.onDidChangeDiagnostics, () =>
    getAnalyzerDiagnostics().some(({ message }) => /missing/.test(message)),
  );
  await executeCommand("workbench.action.files.revert");
  await waitUntil(vscode.languages.onDidChangeDiagnostics, () => getAnalyzerDiagnostics().length === 0);
}

describe("the language server", () => {
  before(async () => {
    await activateExtension();
    await openFile("app/pubspec.yaml");
    await executeCommand("hotdart.getPackages");
  });

  it("provides diagnostics", verifyDiagnosticsUpdate);

  it("provides hovers, definitions, completions, renames and semantic tokens", async () => {
    const document = await openFile("app/lib/handler.dart");
    const location = [document.uri, document.positionAt(document.getText().indexOf("getFirst()") + 2)];
    const [hover] = await executeCommand<vscode.Hover[]>("vscode.executeHoverProvider", ...location);
    assert.match((hover.contents[0] as vscode.MarkdownString).value, /String getFirst\(\)/);
    const [link] = await executeCommand<vscode.LocationLink[]>(
      "vscode.executeDefinitionProvider",
      ...location,
    );
    assert.equal(link.targetUri.fsPath, getFixtureUri(FILE).fsPath);
    const { items } = await executeCommand<vscode.CompletionList>(
      "vscode.executeCompletionItemProvider",
      ...location,
    );
    assert.ok(items.some(({ label }) => JSON.stringify(label).includes("getFirst")));
    const rename = await executeCommand<vscode.WorkspaceEdit>(
      "vscode.executeDocumentRenameProvider",
      ...location,
      "initial",
    );
    assert.equal(rename.size, 2);
    const tokens = await executeCommand<vscode.SemanticTokens>(
      "vscode.provideDocumentSemanticTokens",
      document.uri,
    );
    assert.ok(tokens.data.length > 0);
  });

  it("restarts after a crash", async () => {
    const [pid, ...otherPids] = getLanguageServerPids();
    assert.deepEqual(otherPids, []);
    await editDocument(FILE, "return", "crashed(); return");
    await waitUntil(vscode.languages.onDidChangeDiagnostics, () => getAnalyzerDiagnostics().length > 0);
    process.kill(pid, "SIGKILL");
    await verifyDiagnosticsUpdate();
    assert.notEqual(getLanguageServerPids()[0], pid);
  });

  it("is killed by a restart, even when it is unresponsive", async () => {
    const [pid] = getLanguageServerPids();
    if (process.platform !== "win32") process.kill(pid, "SIGSTOP");
    await executeCommand("hotdart.restartLanguageServer");
    await verifyDiagnosticsUpdate();
    assert.equal(getLanguageServerPids().length, 1);
  });
});
