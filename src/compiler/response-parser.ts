export interface CompilerResponse {
  diagnostics: string[];
  /** `+uri` for each source added to the program, `-uri` for each one removed. */
  sourceChanges: string[];
  /** Absent if the compiler wrote no kernel. */
  output?: { path: string; errorCount: number };
}

/**
 * Parses one frontend_server response, line by line:
 * `result KEY`, diagnostics, `KEY`, source changes, `KEY PATH ERROR_COUNT`.
 * Only a compile of the program lists source changes. For other requests a bare `KEY` ends the response.
 */
export class ResponseParser {
  private readonly response: CompilerResponse = { diagnostics: [], sourceChanges: [] };
  private key: string | undefined;
  private section = this.response.diagnostics;
  private readonly hasSourceChanges: boolean;

  constructor(hasSourceChanges: boolean) {
    this.hasSourceChanges = hasSourceChanges;
  }

  /** Returns the response if `line` is its last line. */
  parseLine(line: string): CompilerResponse | undefined {
    if (this.key === undefined && line.startsWith("result ")) this.key = line.slice("result ".length);
    else if (line === this.key) {
      if (!this.hasSourceChanges) return this.response;
      this.section = this.response.sourceChanges;
    } else if (this.key !== undefined && line.startsWith(`${this.key} `)) {
      const [, path, errorCount] = /^(.+) (\d+)$/.exec(line.slice(this.key.length + 1)) ?? [];
      if (path === undefined) throw new Error(`its response is malformed: ${line}`);
      return { ...this.response, output: { path, errorCount: Number(errorCount) } };
    } else this.section.push(line);
    return undefined;
  }
}
