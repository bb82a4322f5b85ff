import { getOutline } from "./outline.ts";

/** Whether all brackets, strings and comments in `text` are closed, and every declaration is complete. */
export function isWellFormed(text: string): boolean {
  return getOutline(text).isComplete;
}
