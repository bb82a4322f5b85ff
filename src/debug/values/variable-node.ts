import type { FrameHandle } from "../threads/thread.ts";
import type { VmValue } from "./inspector.ts";
import type { ValueFormat } from "./literals.ts";

/** One row of the Variables view: a `value`, a lazy getter, or preformatted `text`. */
export interface VariableNode {
  name: string;
  value?: VmValue;
  invokeGetter?: () => Promise<VmValue>;
  text?: string;
  children?: VariableChildren;
  /** An expression that evaluates to the value. */
  path?: string;
  /** Assigns `source`, an expression over `scope`. A string is the error message of a read-only node. */
  setter?: ((source: string, scope: Record<string, string>) => Promise<unknown>) | string;
}

export type RangeReader = (offset: number, count: number, format: ValueFormat) => Promise<VariableNode[]>;

export interface VariableChildren {
  listNamed?: () => Promise<VariableNode[]> | VariableNode[];
  indexed?: { offset: number; length: number; readRange: RangeReader };
}

export interface VariableContainer extends FrameHandle {
  children: VariableChildren;
  /** The nodes that were sent to the client, by name. */
  sentNodes: Map<string, VariableNode>;
}
