import * as vscode from "vscode";
import type { Problem } from "../../reload/report.ts";
import { DART_SELECTOR, onDidEditDartFile, convertToEditorUri } from "../documents.ts";
import type { EditorSession, SessionReference, SessionRegistry } from "../session/sessions.ts";

const SOURCE = "hotdart";
const RESTART_CODE = "needs-restart";
const { QuickFix } = vscode.CodeActionKind;

/** Publishes the compile errors, rejections and stale code of each session's current reports as diagnostics. */
export function registerDiagnostics(sessions: SessionRegistry): vscode.Disposable[] {
  const collections = new Map<EditorSession, vscode.DiagnosticCollection>();
  /** A failed launch ends its session, but its diagnostics remain until the next edit or launch. */
  let launchErrors: vscode.DiagnosticCollection | undefined;
  const setLaunchErrors = (collection: vscode.DiagnosticCollection | undefined): void => {
    launchErrors?.dispose();
    launchErrors = collection;
  };

  const provideCodeActions = ({ uri }: vscode.TextDocument, { start }: vscode.Range): vscode.CodeAction[] =>
    [...collections].flatMap(([{ debugSession, program }, collection]) => {
      const diagnostics = collection
        .get(uri)
        ?.filter(({ code, range }) => code === RESTART_CODE && range.start.line === start.line);
      if (!diagnostics?.length) return [];
      const reference: SessionReference = { sessionId: debugSession.id };
      const createAction = (label: string, name: string): vscode.CodeAction => {
        const title = collections.size > 1 ? `${label} ${debugSession.name}` : label;
        const command = { title, command: `hotdart.${name}`, arguments: [reference] };
        return Object.assign(new vscode.CodeAction(title, QuickFix), { command, diagnostics });
      };
      return [
        createAction("Hot Restart", "hotRestart"),
        ...(program.canForce ? [createAction("Reload Anyway", "reloadAnyway")] : []),
      ];
    });

  return [
    sessions.onDidStart((session) => {
      setLaunchErrors(undefined);
      collections.set(session, vscode.languages.createDiagnosticCollection(SOURCE));
      const publishReports = (): void => {
        const collection = collections.get(session);
        collection?.clear();
        collection?.set(createDiagnostics(session));
      };
      session.program.on("report", publishReports).on("reportRevised", publishReports);
    }),
    sessions.onDidEnd((session) => {
      const collection = collections.get(session);
      collections.delete(session);
      if (session.lastReport?.action === "launch") setLaunchErrors(collection);
      else collection?.dispose();
    }),
    onDidEditDartFile(() => setLaunchErrors(undefined)),
    vscode.languages.registerCodeActionsProvider(
      DART_SELECTOR,
      { provideCodeActions },
      { providedCodeActionKinds: [QuickFix] },
    ),
  ];
}

function createDiagnostics({
  program,
  currentReports,
  lastReport,
}: EditorSession): [vscode.Uri, vscode.Diagnostic[]][] {
  const byPath = new Map<string, vscode.Diagnostic[]>();
  const addDiagnostic = (problem: Problem, severity: vscode.DiagnosticSeverity, code?: string): void => {
    const { path, message } = problem;
    if (path === undefined) return;
    const range = getProblemRange(problem, program.sources.get(path)?.text);
    const diagnostic = Object.assign(new vscode.Diagnostic(range, message, severity), {
      source: SOURCE,
      code,
    });
    byPath.set(path, [...(byPath.get(path) ?? []), diagnostic]);
  };
  const { Error, Warning } = vscode.DiagnosticSeverity;
  for (const { outcome, problems } of currentReports.reports) {
    const errorCode = outcome === "rejected" ? RESTART_CODE : undefined;
    for (const problem of problems) addDiagnostic(problem, Error, errorCode);
  }
  for (const { path, line, name, reason } of lastReport?.needsRestart ?? []) {
    addDiagnostic({ path, line, message: `${name} needs a restart: ${reason}` }, Warning, RESTART_CODE);
  }
  return [...byPath].map(([path, diagnostics]) => [convertToEditorUri(path), diagnostics]);
}

/** The editor expands an empty range to the word at `column`. Without `column`, the range is the trimmed line. */
function getProblemRange({ line = 1, column }: Problem, loadedText = ""): vscode.Range {
  if (column !== undefined) return new vscode.Range(line - 1, column - 1, line - 1, column - 1);
  const text = loadedText.split("\n", line)[line - 1] ?? "";
  return new vscode.Range(line - 1, text.length - text.trimStart().length, line - 1, text.trimEnd().length);
}
