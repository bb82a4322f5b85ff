import { isType } from "./declaration.ts";
import { getOutline } from "./outline.ts";

/** Finds the top-level `main`. `signature` is its header, without comments, formatting or `async`. */
export function findMain(text: string): { line: number; signature: string } | undefined {
  const { declarations, tokens } = getOutline(text);
  const main = declarations.find(({ kind, name }) => kind === "function" && name === "main");
  return main && { line: tokens.getLine(main.nameIndex), signature: tokens.normalizeSpan(main.header) };
}

/** Returns the position of `name` in the declaration of a class, enum, mixin or extension type. */
export function findType(text: string, name: string): { line: number; column: number } | undefined {
  const { declarations, tokens } = getOutline(text);
  const type = declarations.find((declaration) => isType(declaration) && declaration.name === name);
  return type && tokens.getPosition(type.nameIndex);
}

/** Whether `name` occurs in `text` outside comments and string literals. */
export function hasIdentifier(text: string, name: string): boolean {
  return text.includes(name) && getOutline(text).tokens.texts.includes(name);
}
