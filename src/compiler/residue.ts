import { hasModifier, hasPartDirective, type Declaration, type Outline } from "../syntax/declaration.ts";
import { getUriDirectives } from "../syntax/directives.ts";
import { getOutline } from "../syntax/outline.ts";
import { findTransitive } from "../syntax/program-index.ts";
import type { CompileSpec } from "./compiler-session.ts";
import type { SourceChanges, Sources } from "./sources.ts";

/** Whether a VM that has loaded `sources`, and has run none of them, keeps a part of them after it reloads `changes`. */
export function leavesResidue(spec: CompileSpec, sources: Sources, changes: SourceChanges): boolean {
  const losesDeclaration = ([path, text]: [string, string | undefined]): boolean => {
    if (text === undefined) return true;
    const [before, after] = [getOutline(sources.get(path) ?? ""), getOutline(text)];
    return !before.isComplete || !after.isComplete || !listRetained(before).isSubsetOf(listRetained(after));
  };
  return changes.entries().some(losesDeclaration) || losesFile(spec, sources, changes);
}

/**
 * The text of each declaration that a reload can add, but cannot change or remove without residue. The VM keeps a
 * class that is removed, including those that it creates for a `with` clause, and aborts at a breakpoint in its file.
 * It initializes literal variables in the library of `main` when it boots, and a reload keeps their values.
 */
function listRetained(outline: Outline): Set<string> {
  const { declarations, tokens } = outline;
  const canHaveMain = hasPartDirective(outline) || declarations.some(({ name }) => name === "main");
  const formatDeclaration = (declaration: Declaration): string[] => {
    const { kind, name, header, members } = declaration;
    const enumValues = members.filter((member) => member.kind === "enumValue").map((value) => value.name);
    if (/^(class|mixin|enum)$/.test(kind)) return [[tokens.normalizeSpan(header), ...enumValues].join(" ")];
    // The static fields of an extension are variables of its library.
    return (canHaveMain ? [declaration, ...members] : [])
      .filter((variable) => variable.kind === "variable" && !hasModifier(variable, "const"))
      .map((variable) => `${name} ${tokens.normalizeSpan(header)} ${tokens.normalizeSpan(variable.span)}`);
  };
  return new Set(declarations.flatMap(formatDeclaration));
}

/** Whether `changes` remove the last directive that names a file. The compiler itself may retain that file. */
function losesFile({ entry, packages }: CompileSpec, sources: Sources, changes: SourceChanges): boolean {
  const listTargets = (path: string, text = changes.get(path) ?? sources.get(path)): string[] =>
    getUriDirectives(text ?? "").flatMap(({ kind, uri }) =>
      kind === "partOf" ? [] : (packages.resolveUri(uri, path) ?? []),
    );
  const removed = [...changes.keys()].flatMap((path) => {
    const current = new Set(listTargets(path));
    return listTargets(path, sources.get(path)).filter(
      (target) => !current.has(target) && sources.has(target),
    );
  });
  if (removed.length === 0) return false;
  const reachable = new Set(findTransitive([entry], (path) => listTargets(path))).add(entry);
  return removed.some((path) => !reachable.has(path));
}
