import * as vscode from "vscode";
import { setLogSink } from "../system/log.ts";

/** Matches the log tag of a compiler or VM service protocol message, such as `[vm ->]`. */
const PROTOCOL_MESSAGE = /^\[\w+ (<-|->)\]/;

let channel: vscode.LogOutputChannel | undefined;

export function writeLog(line: string): void {
  if (PROTOCOL_MESSAGE.test(line)) channel?.trace(line);
  else channel?.info(line);
}

export function registerLog(): vscode.Disposable[] {
  channel = vscode.window.createOutputChannel("Hotdart", { log: true });
  setLogSink(writeLog);
  return [
    vscode.commands.registerCommand("hotdart.showLog", () => channel?.show()),
    new vscode.Disposable(() => {
      channel?.dispose();
      channel = undefined;
    }),
  ];
}
