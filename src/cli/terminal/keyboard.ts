import { runTerminalTool, saveTerminalModes } from "../../system/terminal-modes.ts";

const IS_WINDOWS = process.platform === "win32";
const CTRL_C = "\x03";
const CTRL_Z = "\x1a";

/** Reads stdin only while capturing. The program inherits the same stdin, and reads it at all other times. */
export class Keyboard {
  readonly isTerminal = process.stdin.isTTY;
  isCapturing = false;
  private readonly restoreModes = saveTerminalModes();

  constructor(private readonly onText: (text: string) => void) {
    process.stdin
      .pause()
      .setEncoding("utf8")
      .on("data", (text: string) => this.handleData(text))
      // Reading a closed terminal fails, and its SIGHUP ends the session.
      .on("error", () => undefined);
    process.on("SIGCONT", () => {
      if (this.isCapturing) this.startCapture();
    });
  }

  startCapture(): void {
    this.isCapturing = true;
    if (this.isBackgroundJob()) return;
    // Node caches the mode and skips a repeated change, but an exiting VM may have reset the terminal.
    this.setRawMode(false);
    this.setRawMode(true);
    process.stdin.resume();
  }

  stopCapture(): void {
    this.isCapturing = false;
    this.stopReading();
  }

  /** Reverts the program's terminal mode changes, such as disabled echo. Node does the same on exit. */
  resetTerminal(): void {
    this.stopCapture();
    if (!this.isBackgroundJob()) this.restoreModes();
  }

  private stopReading(): void {
    process.stdin.pause();
    this.setRawMode(false);
  }

  private setRawMode(isRaw: boolean): void {
    if (this.isTerminal) process.stdin.setRawMode(isRaw);
  }

  /** A background job, including the program, is suspended when it reads or configures the terminal. */
  private isBackgroundJob(): boolean {
    if (!this.isTerminal) return false;
    const [processGroup, foregroundGroup] =
      runTerminalTool("ps", "-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid))?.split(/\s+/) ?? [];
    return Number(foregroundGroup) > 0 && foregroundGroup !== processGroup;
  }

  /** A terminal in raw mode generates no signals, so this sends them to the process group. */
  private handleData(text: string): void {
    if (this.isTerminal && text.includes(CTRL_C)) {
      if (IS_WINDOWS) this.onText("q");
      else process.kill(0, "SIGINT");
    } else if (this.isTerminal && text === CTRL_Z && !IS_WINDOWS) {
      this.stopReading();
      process.kill(0, "SIGTSTP");
      // Reached after SIGCONT, or immediately if the process group is orphaned and cannot be suspended.
      this.startCapture();
    } else this.onText(text);
  }
}
