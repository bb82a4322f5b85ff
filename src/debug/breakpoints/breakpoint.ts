import * as v from "valibot";
import type { Position } from "../sources/line-map.ts";

const NonBlank = v.optional(
  v.pipe(
    v.nullable(v.string()),
    v.transform((text) => (text?.trim() ? text : undefined)),
  ),
);

export const BreakpointRules = v.object({
  condition: NonBlank,
  hitCondition: NonBlank,
  logMessage: NonBlank,
});
export type BreakpointRules = v.InferOutput<typeof BreakpointRules>;

/** A position in a file, with the `text` that it refers to, so that it can be mapped through edits. */
type FilePosition = Position & { path: string; text: string };

/** A position in a script of the VM. */
type ScriptPosition = Position & { uri: string };

/** `path` and `text` are the program's path for the script and the loaded text, if known. */
export type BreakpointSite = ScriptPosition & { path?: string; text?: string };

export interface ClientBreakpoint {
  readonly id: number;
  target: FilePosition | ScriptPosition | { name: string };
  rules: BreakpointRules;
  hitCount: number;
  /** The positions of `target` in the loaded code. */
  sites: BreakpointSite[];
  /** The position that the VM resolved it to, in `site.text`. */
  resolved?: Position & { site: BreakpointSite };
  /** Why it cannot be hit. */
  error?: string;
  /** It is resolved, but stale code at its line runs without it. */
  hasStaleCode?: boolean;
  /** The state last sent to the client. Undefined until a response has included the breakpoint. */
  lastSentJson?: string;
}

const HIT_CONDITION = /^\s*(==?|>=?|<=?|%)?\s*(\d+)\s*$/;

export function findRulesError({ hitCondition }: BreakpointRules): string | undefined {
  if (hitCondition === undefined || HIT_CONDITION.test(hitCondition)) return undefined;
  return `hitCondition "${hitCondition}" is not a hit count. Use a number, alone or after ==, >, >=, <, <= or %.`;
}

export function isHitConditionMet({ hitCount, rules }: ClientBreakpoint): boolean {
  const [, operator = "", digits] = HIT_CONDITION.exec(rules.hitCondition ?? "") ?? [];
  if (digits === undefined) return true;
  const operand = Number(digits);
  if (operator === "%") return hitCount % operand === 0;
  if (hitCount === operand) return operator !== "<" && operator !== ">";
  return operator.startsWith(hitCount < operand ? "<" : ">");
}
