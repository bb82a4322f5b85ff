import * as v from "valibot";

const stringList = v.optional(v.array(v.string()), []);

/** The parameters that the VM sends to the `compileExpression` service. */
export const ExpressionRequest = v.object({
  isolateId: v.string(),
  expression: v.string(),
  definitions: stringList,
  definitionTypes: stringList,
  typeDefinitions: stringList,
  typeBounds: stringList,
  typeDefaults: stringList,
  libraryUri: v.string(),
  klass: v.nullish(v.string()),
  method: v.nullish(v.string()),
  isStatic: v.optional(v.boolean(), false),
  tokenPos: v.nullish(v.number()),
  scriptUri: v.nullish(v.string()),
});
export type ExpressionRequest = v.InferOutput<typeof ExpressionRequest>;

export type CompiledExpression = { kernelBytes: string } | { error: string };

/** The compiler uses different names for three fields, and rejects unknown fields. */
export function createCompilerRequest(request: ExpressionRequest): object {
  const { klass, isStatic, tokenPos, ...rest } = request;
  return { ...rest, isolateId: undefined, class: klass, static: isStatic, offset: tokenPos };
}
