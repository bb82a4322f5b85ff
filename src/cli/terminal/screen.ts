import { styleText } from "node:util";

/** A shorter step would complete before its progress line could be read. */
const PROGRESS_DELAY_MS = 500;
const PROGRESS_INTERVAL_MS = 100;
const ERASE_LINE = "\r\x1b[K";

/** Writes hotdart's messages to stderr, so that stdout contains only the program's output. */
export class Screen {
  private readonly isInteractive = process.stderr.isTTY && process.env.TERM !== "dumb";
  private readonly hasColor =
    !process.env.NO_COLOR && (this.isInteractive || /^[^0]/.test(process.env.FORCE_COLOR ?? ""));
  private timer: NodeJS.Timeout | undefined;
  private isProgressVisible = false;

  applyStyle(style: Parameters<typeof styleText>[0], text: string): string {
    return this.hasColor ? styleText(style, text, { validateStream: false }) : text;
  }

  printLine(text: string): void {
    this.eraseProgress();
    process.stderr.write(`${text}\n`);
  }

  /** In a terminal, shows `message` with the elapsed time until `endProgress`. Otherwise prints it once. */
  startProgress(message: string): void {
    this.endProgress();
    const startTimeMs = performance.now();
    const renderProgress = (): void => {
      if (!this.isInteractive) {
        this.printLine(`${message}...`);
        return;
      }
      const line = `${message}... ${((performance.now() - startTimeMs) / 1000).toFixed(1)} s`;
      const truncated = process.stderr.columns > 0 ? line.slice(0, process.stderr.columns - 1) : line;
      // The cursor returns to column 0, so that the program's output overwrites the line.
      process.stderr.write(`${ERASE_LINE}${this.applyStyle("dim", truncated)}\r`);
      this.isProgressVisible = true;
      this.timer = setTimeout(renderProgress, PROGRESS_INTERVAL_MS);
    };
    this.timer = setTimeout(renderProgress, PROGRESS_DELAY_MS);
  }

  endProgress(): void {
    clearTimeout(this.timer);
    this.eraseProgress();
  }

  clear(): void {
    if (this.isInteractive) process.stderr.write("\x1b[H\x1b[2J\x1b[3J");
  }

  private eraseProgress(): void {
    if (this.isProgressVisible) process.stderr.write(ERASE_LINE);
    this.isProgressVisible = false;
  }
}
