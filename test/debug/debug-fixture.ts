import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { onTestFinished } from "vitest";
import type { DebugAdapterOptions } from "../../src/debug/lifecycle.ts";
import { DebugAdapter } from "../../src/debug/debug-adapter.ts";
import { DapClient } from "../support/dap.ts";
import { Project } from "../support/project.ts";

export const MAIN_PATH = "bin/main.dart";
export const WORK_PATH = "lib/work.dart";

/** Runs `work()` of lib/work.dart for each line of input, and prints `= <result>`. */
export const WORK_LOOP_SOURCE = `import 'dart:convert';
import 'dart:io';
import 'package:app/work.dart';

Future<void> printResult(String line) async {
  print('= \${await work()}');
}

void main() {
  stdin.transform(utf8.decoder).transform(const LineSplitter()).listen(printResult);
  print('ready');
}
`;

export const createWorkProject = (workSource: string, files = {}, options = {}) =>
  new Project({ [MAIN_PATH]: WORK_LOOP_SOURCE, [WORK_PATH]: workSource, ...files }, options);

export function connectAdapter(options: Partial<DebugAdapterOptions> = {}) {
  const dap = DapClient.connectInProcess(new DebugAdapter({ cliPath: "", ...options }));
  onTestFinished(() => dap.close());
  return dap;
}

/** A debug session on `project`, with helpers for common requests. A line is identified by its text. */
export function createDebugFixture(project: Project, options?: Partial<DebugAdapterOptions>) {
  const dap = connectAdapter(options);
  const launchArguments = { program: project.getPath(MAIN_PATH), watch: false };
  const getLineText = ({ source, line }: Dap.StackFrame) =>
    project.readFile(source!.path!.slice(project.root.length)).split(/\r?\n/)[line - 1]!.trim();
  const waitForStop = async () => {
    const stop = await dap.waitForStop();
    const isInProject = stop.frame.source?.path?.startsWith(project.root);
    return { ...stop, text: isInProject ? getLineText(stop.frame) : stop.frame.source?.name };
  };
  return {
    dap,
    launchArguments,
    waitForStop,
    launch: (configure?: () => Promise<unknown>, args: object = {}, capabilities?: object) =>
      dap.startSession({ ...launchArguments, ...args }, configure, capabilities),
    setBreakpoints: (
      file: string,
      ...locations: (string | ({ lineText: string } & Partial<Dap.SourceBreakpoint>))[]
    ) =>
      dap.setBreakpoints(
        project.getPath(file),
        ...locations.map((location) => {
          const { lineText, ...rules } = typeof location === "string" ? { lineText: location } : location;
          return { line: project.findLine(file, lineText), ...rules };
        }),
      ),
    /** Makes `WORK_LOOP_SOURCE` call `work()` once. */
    triggerWork: () => dap.evaluateExpression("> go"),
    readResult: async () => (await dap.output.waitForLine(/^= /)).slice(2),
    resume: (threadId = 1) => dap.sendRequest("continue", { threadId }),
    step: async (command: string, threadId = 1) => {
      await dap.sendRequest(command, { threadId });
      return waitForStop();
    },
    reload: async () => (await dap.sendRequest("hotReload")).outcome as string,
    evaluate: async (expression: string, frameId?: number) =>
      (await dap.evaluateExpression(expression, frameId, "watch")).result,
  };
}

export function indexVariables(variables: Dap.Variable[]) {
  return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
}

export function getVariableValues(variables: Dap.Variable[]) {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}
