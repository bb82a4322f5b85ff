import { FlutterActions } from "../../reload/flutter/actions.ts";
import { getErrorMessage } from "../../system/errors.ts";
import type { CliSession } from "../session.ts";
import type { Screen } from "./screen.ts";

interface KeyBinding {
  key: string;
  title: string;
  run: () => unknown;
}

export class KeyBindings {
  private readonly flutter: FlutterActions;

  constructor(
    private readonly session: CliSession,
    private readonly screen: Screen,
  ) {
    this.flutter = new FlutterActions(session.program);
  }

  /** Ignores `text` if it contains an unbound character: it is a paste, an escape sequence or piped data. */
  handleInput(text: string): void {
    const bindings = this.listBindings();
    const pressed = Array.from(text.replace(/\s/g, ""), (char) => bindings.find(({ key }) => key === char));
    if (pressed.every((binding) => binding !== undefined))
      for (const { run } of pressed) void this.runAction(run);
  }

  private async runAction(run: () => unknown): Promise<void> {
    try {
      await run();
    } catch (error) {
      this.screen.printLine(this.screen.applyStyle("red", getErrorMessage(error)));
    }
  }

  /** Returns the bindings that are available in the current state. */
  private listBindings(): KeyBinding[] {
    const { session, screen } = this;
    const { program } = session;
    const flutterActions = this.flutter.listActions();
    const quitTitle = program.options.request === "attach" ? "Quit, and leave the program running" : "Quit";
    const detachTitle = "Detach: quit, and leave the program running";
    return [
      { key: "r", title: "Hot reload", run: () => program.reload("key") },
      ...(program.canForce
        ? [{ key: "F", title: "Reload anyway", run: () => program.reload("key", true) }]
        : []),
      { key: "R", title: "Hot restart", run: () => program.restart("key") },
      ...flutterActions.map(({ id, key, title }) => ({ key, title, run: () => this.runFlutterAction(id) })),
      ...(program.vm ? [{ key: "v", title: "Start DevTools", run: () => this.startDevTools() }] : []),
      { key: "h", title: "List the keys", run: () => this.printHelp() },
      { key: "c", title: "Clear the screen", run: () => screen.clear() },
      ...(program.canDetach ? [{ key: "d", title: detachTitle, run: () => session.detachProgram() }] : []),
      { key: "q", title: quitTitle, run: () => session.endSession() },
    ];
  }

  private printHelp(): void {
    const { screen } = this;
    const lines = this.listBindings().map(
      ({ key, title }) => `  ${screen.applyStyle("bold", key)}  ${title}`,
    );
    screen.printLine(lines.join("\n"));
  }

  private async runFlutterAction(id: string): Promise<void> {
    const result = await this.flutter.runAction(id);
    this.screen.printLine("message" in result ? result.message : result.document);
  }

  private async startDevTools(): Promise<void> {
    const { openDevTools } = await import("../../reload/devtools.ts");
    this.screen.startProgress("Starting DevTools");
    const url = await openDevTools(this.session.program).finally(() => this.screen.endProgress());
    this.screen.printLine(`DevTools is at ${url}`);
  }
}
