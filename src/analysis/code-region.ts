import { findClosures } from "../syntax/closures.ts";
import { hasModifier, type Declaration, type Outline } from "../syntax/declaration.ts";
import { getOrCompute } from "../syntax/memoize.ts";
import type { Span } from "../syntax/tokens.ts";

/** The code of one declaration, or of one closure in it, in one version of a file. */
export interface CodeRegion {
  outline: Outline;
  owner?: Declaration;
  declaration: Declaration;
  closure?: Span;
}

const closureLists = new WeakMap<Declaration, CodeRegion[]>();

export function listRegions(outline: Outline): CodeRegion[] {
  return outline.declarations.flatMap((declaration): CodeRegion[] =>
    declaration.members.length === 0
      ? [{ outline, declaration }]
      : declaration.members.map((member) => ({ outline, owner: declaration, declaration: member })),
  );
}

/** Lists every closure of `region.declaration`, even if `region` is one of them. */
export function listClosures(region: CodeRegion): readonly CodeRegion[] {
  return getOrCompute(closureLists, region.declaration, ({ initializer, body }) =>
    [initializer, body]
      .flatMap((span) => (span ? findClosures(region.outline.tokens, span) : []))
      .map((closure) => ({ ...region, closure })),
  );
}

/** Finds the region of a VM function that starts at the character `offset`. */
export function findRegion(outline: Outline, offset: number, isClosure: boolean): CodeRegion | undefined {
  const { tokens } = outline;
  const region = listRegions(outline).find(({ declaration: { span } }) => offset < tokens.getOffset(span.to));
  if (!region || !isClosure) return region;
  return listClosures(region).find((closure) => tokens.getOffset(getCodeSpan(closure).from) >= offset);
}

/** Returns the span of the executable tokens, which excludes a declaration's signature. */
export function getCodeSpan({ declaration: { initializer, body, span }, closure }: CodeRegion): Span {
  return closure ?? { from: (initializer ?? body)?.from ?? span.to, to: span.to };
}

export function getNormalizedCode(region: CodeRegion): string {
  return region.outline.tokens.normalizeSpan(getCodeSpan(region));
}

export function formatHeader({ outline, declaration }: CodeRegion): string {
  return outline.tokens.normalizeSpan(declaration.header);
}

/** Identifies a declaration across the versions of its file. */
export function getRegionKey(region: CodeRegion): string {
  return `${region.declaration.kind} ${getRegionName(region)}`;
}

export function getRegionName({ owner, declaration: { kind, name } }: CodeRegion): string {
  return owner?.name && kind !== "constructor" ? `${owner.name}.${name}` : name;
}

export function isMain({ owner, declaration }: CodeRegion): boolean {
  return !owner && declaration.kind === "function" && declaration.name === "main";
}

export function isStaticVariable({ owner, declaration }: CodeRegion): boolean {
  return declaration.kind === "variable" && (!owner || hasModifier(declaration, "static"));
}

export function isConstant({ declaration }: CodeRegion): boolean {
  return declaration.kind === "variable" && hasModifier(declaration, "const");
}

export function hasAnnotation({ outline, declaration }: CodeRegion, annotation: string): boolean {
  const header = outline.tokens.slice(declaration.header);
  return header.some((token, index) => token === annotation && header[index - 1] === "@");
}

/** Whether the region is `async`, `async*` or `sync*`. */
export function canSuspend({ outline: { tokens }, declaration, closure }: CodeRegion): boolean {
  const modifierIndex = closure ? tokens.skipGroup(closure.from) : declaration.body?.from;
  return modifierIndex !== undefined && /^a?sync$/.test(tokens.getText(modifierIndex));
}

/** Whether `region` has a loop that may run until the program exits. */
export function hasUnboundedLoop(region: CodeRegion): boolean {
  return /\b(while \(|await for \(|for \( ; ; \))/.test(getNormalizedCode(region));
}
