import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Locator, Page } from "playwright-core";
import { resolveProjectPath } from "../../../scripts/support/project.ts";
import { getWorkbenchUrl } from "../../../scripts/support/serve-editor.ts";
import { startBrowserEditor } from "./browser-editor.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "./sandbox.ts";

export interface WorkbenchOptions extends SandboxOptions {
  /** The path of the packaged extension to install. */
  vsix: string;
}

/** The CSS selector of the text rows in each workbench part. Lists are virtualized: only visible rows exist. */
const ROW_SELECTORS = {
  statusBar: ".statusbar-item",
  debugConsole: ".repl .monaco-list-row",
  notifications: ".notification-list-item-message",
  editor: ".editor-group-container.active .view-line",
  terminal: ".xterm-rows > div",
  sideBar: ".sidebar .monaco-list-row",
  dialog: ".monaco-dialog-box",
  quickPick: ".quick-input-list .monaco-list-row",
};

/** The CSS selector of the element that receives keyboard input in each part. */
const INPUT_SELECTORS = {
  debugConsole: ".repl-input-wrapper",
  terminal: ".terminal-wrapper.active",
  quickPick: ".quick-input-box",
};

const FOCUSED_EDITOR_SELECTOR = ".editor-group-container.active .monaco-editor.focused";
const STATUS_ITEM_SELECTOR = '[id$="hotdart.status"]';

export type WorkbenchPart = keyof typeof ROW_SELECTORS;

/** A real editor window, driven by keyboard input. Use `page` for anything else. */
export class Workbench {
  readonly page: Page;
  /** The sandbox's copy of the workspace. */
  readonly workspaceDirectory: string;
  readonly close: () => Promise<void>;
  private readonly profileDirectory: string;

  private constructor(page: Page, sandbox: Sandbox, close: () => Promise<void>) {
    this.page = page;
    this.workspaceDirectory = sandbox.workspaceDirectory;
    this.close = close;
    this.profileDirectory = sandbox.profileDirectory;
  }

  static async open(options: WorkbenchOptions): Promise<Workbench> {
    const sandbox = await createSandbox(options);
    let close = sandbox.remove;
    try {
      const editor = await startBrowserEditor(sandbox, options.vsix);
      close = () => editor.close().finally(sandbox.remove);
      editor.page.setDefaultTimeout(45_000);
      await editor.page.goto(getWorkbenchUrl(editor.url, sandbox.workspacePath));
      await editor.page.locator(".explorer-item").first().waitFor();
      return new Workbench(editor.page, sandbox, close);
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** `file` is relative to `workspaceDirectory`. */
  async openFile(file: string): Promise<void> {
    const name = path.basename(file);
    await this.fillQuickInput("ControlOrMeta+P", path.join(this.workspaceDirectory, file));
    await this.acceptItem(name);
    await this.page
      .locator(`${FOCUSED_EDITOR_SELECTOR}[data-uri$=${JSON.stringify(`/${encodeURIComponent(name)}`)}]`)
      .waitFor();
  }

  async moveCursor(line: number, column = 1): Promise<void> {
    await this.fillQuickInput("Control+G", `:${line}:${column}`);
    await this.acceptItem(String(line));
    await this.page.locator(FOCUSED_EDITOR_SELECTOR).waitFor();
    await this.waitForText("statusBar", new RegExp(`Ln ${line}, Col`));
  }

  /** Waits until `part` has focus: focus moves asynchronously, and earlier keystrokes would edit a file. */
  async typeText(part: keyof typeof INPUT_SELECTORS, text: string): Promise<void> {
    await this.page.locator(`${INPUT_SELECTORS[part]}:focus-within`).waitFor();
    await this.page.keyboard.type(text);
  }

  /** Replaces `line`, keeping its indentation. `text` is pasted, which bypasses auto-closing and completion. */
  async replaceLine(line: number, text: string): Promise<void> {
    await this.moveCursor(line);
    await this.pressKeys("End", "Shift+Home");
    await this.page.evaluate((value) => navigator.clipboard.writeText(value), text);
    await this.pressKeys("ControlOrMeta+V");
    // Inline debugger decorations split a line's text, so match only its prefix.
    await this.waitForText("editor", text.split("\n")[0]!.trim().slice(0, 24));
  }

  /** `keys` are Playwright key names, such as `F5` or `ControlOrMeta+S`. */
  async pressKeys(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Runs the palette entry whose label equals `title`. */
  async runCommand(title: string): Promise<void> {
    await this.fillQuickInput("F1", `>${title}`);
    const label = this.page.locator(".label-name").getByText(title, { exact: true });
    await this.addFailureContext(
      "quickPick",
      title,
      this.getRows("quickPick").filter({ has: label }).first().click(),
    );
    // Move the pointer away, or it triggers hover tooltips.
    await this.page.mouse.move(0, 0);
  }

  /** Writes a launch.json that contains only `configuration`, and waits until the editor has read it. */
  async writeLaunchConfiguration(configuration: { name: string } & Record<string, unknown>): Promise<void> {
    const directory = path.join(this.workspaceDirectory, ".vscode");
    const configurations = [{ type: "hotdart", request: "launch", ...configuration }];
    await mkdir(directory, { recursive: true });
    await writeFile(
      path.join(directory, "launch.json"),
      JSON.stringify({ version: "0.2.0", configurations }),
    );
    await this.runCommand("View: Show Run and Debug");
    await this.page.locator(".start-debug-action-item", { hasText: configuration.name }).waitFor();
  }

  async pickItem(text: string): Promise<void> {
    await this.addFailureContext(
      "quickPick",
      text,
      this.getRows("quickPick").filter({ hasText: text }).click(),
    );
  }

  async waitForSessionEnd(): Promise<void> {
    await this.page.locator(STATUS_ITEM_SELECTOR).waitFor({ state: "hidden" });
  }

  async stopProgram(): Promise<void> {
    await this.page.locator(STATUS_ITEM_SELECTOR).waitFor();
    await this.pressKeys("Shift+F5");
    await this.waitForSessionEnd();
  }

  async clickButton(title: string): Promise<void> {
    await this.page
      .locator(".monaco-button", { hasText: new RegExp(`^${title}$`) })
      .filter({ visible: true })
      .click();
  }

  /** Returns the command palette entries that match `text`. */
  async searchPalette(text: string): Promise<string[]> {
    // The palette lists every command and filters asynchronously, so wait for the item count to change.
    await this.fillQuickInput("F1", ">");
    const totalCount = await this.getRows("quickPick").first().getAttribute("aria-setsize");
    await this.page.locator(".quick-input-box input").fill(`>${text}`);
    await this.getRows("quickPick")
      .and(this.page.locator(`:not([aria-setsize="${totalCount}"])`))
      .first()
      .waitFor();
    const entries = await this.readLines("quickPick");
    await this.pressKeys("Escape");
    return entries;
  }

  /** Returns the extension host log, which records each activation. */
  async readHostLog(): Promise<string> {
    const directory = path.join(this.profileDirectory, "data", "logs");
    const logs = (await readdir(directory, { recursive: true })).filter((file) =>
      file.endsWith("exthost.log"),
    );
    return (await Promise.all(logs.map((file) => readFile(path.join(directory, file), "utf8")))).join("\n");
  }

  /** Returns the visible lines of `part`, from top to bottom. */
  async readLines(part: WorkbenchPart): Promise<string[]> {
    // Lists recycle their elements, so DOM order differs from display order.
    const lines = await this.getRows(part).evaluateAll((rows) =>
      rows
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((row) => (row as HTMLElement).innerText),
    );
    return lines.map((line) => line.replace(/\s+/g, " ").trim()).filter(Boolean);
  }

  /** Waits until a line of `part` matches `text`, and returns that line. */
  async waitForText(part: WorkbenchPart, text: string | RegExp, timeoutMs?: number): Promise<string> {
    const row = this.getRows(part).filter({ hasText: matchAnyWhitespace(text) });
    const line = await this.addFailureContext(part, text, row.last().innerText({ timeout: timeoutMs }));
    return line.replace(/\s+/g, " ").trim();
  }

  /** Writes `test-results/<name>.png` and returns its path. */
  async saveScreenshot(name: string): Promise<string> {
    const file = resolveProjectPath("test-results", `${name}.png`);
    await this.page.screenshot({ path: file });
    return file;
  }

  getRows(part: WorkbenchPart): Locator {
    return this.page.locator(ROW_SELECTORS[part]).filter({ visible: true });
  }

  private async fillQuickInput(key: string, text: string): Promise<void> {
    await this.pressKeys(key);
    await this.page.locator(".quick-input-box input").fill(text);
  }

  private async acceptItem(text: string): Promise<void> {
    const focused = this.getRows("quickPick").and(this.page.locator(".focused"));
    await this.addFailureContext("quickPick", text, focused.filter({ hasText: text }).waitFor());
    await this.pressKeys("Enter");
  }

  /** If `operation` rejects, rethrows with the visible lines of `part` and the path of a screenshot. */
  private async addFailureContext<T>(
    part: WorkbenchPart,
    expected: string | RegExp,
    operation: Promise<T>,
  ): Promise<T> {
    try {
      return await operation;
    } catch (cause) {
      const actual = JSON.stringify(await this.readLines(part), null, 2);
      const screenshotPath = await this.saveScreenshot(`failed-${part}`);
      throw new Error(`Expected ${expected} in ${part}, but found ${actual}. See ${screenshotPath}.`, {
        cause,
      });
    }
  }
}

/** The editor renders spaces as no-break spaces. Playwright normalizes them for a string, but not for a RegExp. */
function matchAnyWhitespace(text: string | RegExp): string | RegExp {
  return typeof text === "string" ? text : new RegExp(text.source.replaceAll(" ", "\\s"), text.flags);
}
