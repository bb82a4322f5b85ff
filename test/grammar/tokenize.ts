import { readFile } from "node:fs/promises";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { resolveProjectPath } from "../../scripts/support/project.ts";

await oniguruma.loadWASM(
  await readFile(resolveProjectPath("node_modules/vscode-oniguruma/release/onig.wasm")),
);
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () =>
    JSON.parse(await readFile(resolveProjectPath("syntaxes/dart.tmLanguage.json"), "utf8")),
});
const grammar = (await registry.loadGrammar("source.dart"))!;

/**
 * Tokenizes `source` line by line, as the editor does. `endsAtRoot` is false if a scope is still open at the
 * end.
 */
export function tokenizeWithGrammar(source: string) {
  let state = textmate.INITIAL;
  const tokens = source.split(/\r?\n/).flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map(({ startIndex, endIndex, scopes }) => ({
      text: line.slice(startIndex, endIndex),
      scopes,
    }));
  });
  return { tokens, endsAtRoot: state.depth === 1 };
}
