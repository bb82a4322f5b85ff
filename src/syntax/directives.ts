import { getDirectiveOutline } from "./outline.ts";
import { TextCache, type TextFile } from "./text-cache.ts";

export interface UriDirective {
  kind: "import" | "export" | "part" | "partOf";
  uri: string;
  prefix?: string;
  line: number;
}

const uriDirectives = new TextCache((file): readonly UriDirective[] => {
  const { directives, tokens } = getDirectiveOutline(file);
  return directives.flatMap(({ kind, uris, prefix, span }) => {
    if (kind === "library") return [];
    const line = tokens.getLine(tokens.findToken(span, kind === "partOf" ? "part" : kind));
    return uris.map((uri) => ({ kind, uri, prefix, line }));
  });
});

const partFlags = new TextCache((file) =>
  getDirectiveOutline(file).directives.some(({ kind }) => kind === "partOf"),
);

const directiveMatches = {
  export: new TextCache(({ text }) => /\bexport\s*r?['"]/.test(text)),
  part: new TextCache(({ text }) => /\bpart\s*(of\b|r?['"])/.test(text)),
};

/** Returns one entry per URI in the directives of `source`, including each branch of a conditional one. */
export function getUriDirectives(source: string | TextFile): readonly UriDirective[] {
  return uriDirectives.get(source);
}

/** A filter that avoids parsing most files. It has false positives, and `part` also matches `part of`. */
export function canHaveDirective(file: TextFile | undefined, kind: "export" | "part"): file is TextFile {
  return file !== undefined && directiveMatches[kind].get(file);
}

export function isPart(source: string | TextFile): boolean {
  return partFlags.get(source);
}
