import { crc32 } from "node:zlib";
import type { ShimProgram } from "../../compiler/build.ts";
import type { KernelMember } from "../../compiler/kernel/declarations.ts";
import type { SourceFile, Sources } from "../../compiler/sources.ts";
import type { Declaration } from "../../syntax/declaration.ts";
import { getOrCompute } from "../../syntax/memoize.ts";
import { getOutline } from "../../syntax/outline.ts";
import type { Span, Tokens } from "../../syntax/tokens.ts";
import { HELPER_PREFIX } from "../compatibility/declaration-diff.ts";

interface Replacement {
  offset: number;
  length: number;
  text: string;
}

/** Edits to the text of a program. None moves code to another line. */
export class SourcePatches {
  private readonly sources: Map<string, SourceFile>;
  /** Keyed by content, so that a repeated patch applies once. */
  private readonly replacements = new Map<string, Map<string, Replacement>>();
  private readonly placeholders = new Map<string, string>();

  constructor(sources: Sources) {
    this.sources = new Map(sources);
  }

  addEmptyLibrary(path: string, uri: string): void {
    this.sources.set(path, { uri, text: "" });
  }

  insertBefore(path: string, tokenIndex: number, text: string): void {
    this.addReplacement(path, { offset: this.getTokens(path).getOffset(tokenIndex), length: 0, text });
  }

  insertAfter(path: string, tokenIndex: number, text: string): void {
    const tokens = this.getTokens(path);
    this.addReplacement(path, { offset: getEndOffset(tokens, tokenIndex), length: 0, text });
  }

  replaceTokens(path: string, { from, to }: Span, text: string): void {
    const tokens = this.getTokens(path);
    const [offset, end] = [tokens.getOffset(from), getEndOffset(tokens, to - 1)];
    const lineBreaks = tokens.source.slice(offset, end).replace(/[^\r\n]/g, "");
    this.addReplacement(path, { offset, length: end - offset, text: text + lineBreaks });
  }

  /** Adds the single line `text` as the last member of `owner`, or else at the end of the file. */
  addDeclaration(path: string, owner: Declaration | undefined, text: string): void {
    const tokens = this.getTokens(path);
    if (!owner) {
      this.insertBefore(path, tokens.length, `\n${text}`);
      return;
    }
    const body = { from: owner.header.to + 1, to: owner.span.to - 1 };
    if (owner.kind === "enum" && tokens.findToken(body, ";") === body.to)
      this.insertBefore(path, body.to, ";");
    this.insertBefore(path, body.to, ` ${text} `);
  }

  /** `directive` is a whole import on a single line. */
  addImport(libraryPath: string, directive: string): void {
    const { directives, declarations, tokens } = getOutline(this.sources.get(libraryPath) ?? "");
    const next = directives.find(({ kind }) => kind !== "library") ?? declarations[0];
    const offset = next ? tokens.getOffset(next.span.from) : tokens.source.length;
    this.addReplacement(libraryPath, { offset, length: 0, text: `${next ? "" : "\n"}${directive} ` }, true);
  }

  /**
   * Returns an identifier that stands for `name` until the kernel is written. A top-level declaration under its real
   * name could conflict with one in another library.
   */
  getPlaceholder(name: string): string {
    const prefix = name.startsWith("_") ? "_$" : "$";
    const index = new Set(
      [...this.placeholders.values(), name].filter(({ length }) => length === name.length),
    );
    const suffix = [...index].indexOf(name).toString(36).padStart(name.length, "$");
    const placeholder = prefix + suffix.slice(suffix.length - (name.length - prefix.length));
    if (placeholder.length !== name.length || (this.placeholders.get(placeholder) ?? name) !== name)
      return name;
    this.placeholders.set(placeholder, name);
    return placeholder;
  }

  createProgram(): ShimProgram {
    const sources = new Map(this.sources);
    for (const [path, replacements] of this.replacements) {
      const file = sources.get(path) ?? { uri: "", text: "" };
      let [text, end] = ["", 0];
      for (const replacement of [...replacements.values()].sort(
        (a, b) => a.offset - b.offset || a.length - b.length,
      )) {
        text += file.text.slice(end, replacement.offset) + replacement.text;
        end = replacement.offset + replacement.length;
      }
      sources.set(path, { ...file, text: text + file.text.slice(end) });
    }
    return { sources, placeholders: this.placeholders };
  }

  private getTokens(path: string): Tokens {
    return getOutline(this.sources.get(path) ?? "").tokens;
  }

  private addReplacement(path: string, replacement: Replacement, isFirst = false): void {
    const existing = getOrCompute(this.replacements, path, () => new Map<string, Replacement>());
    const entry = [JSON.stringify(replacement), replacement] as const;
    this.replacements.set(path, new Map(isFirst ? [entry, ...existing] : [...existing, entry]));
  }
}

/** Returns the code of `span` on one line. `replaceToken` can change each token. */
export function formatSpan(
  tokens: Tokens,
  { from, to }: Span,
  replaceToken = (text: string, _index: number): string => text,
): string {
  return tokens
    .slice({ from, to })
    .map((text, index) => {
      const isAdjacent =
        index === 0 || getEndOffset(tokens, from + index - 1) === tokens.getOffset(from + index);
      return (isAdjacent ? "" : " ") + replaceToken(text, from + index);
    })
    .join("");
}

/** Returns a public name that no other member of the program leads to. The VM's `invoke` finds no private one. */
export function getHelperName({ path, offset }: KernelMember): string {
  return `${HELPER_PREFIX}${crc32(path)}$${offset}`;
}

function getEndOffset(tokens: Tokens, index: number): number {
  return tokens.getOffset(index) + tokens.getText(index).length;
}
