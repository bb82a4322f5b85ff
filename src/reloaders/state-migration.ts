import { formatName } from "../analysis/compatibility/program-model.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import { getErrorMessage } from "../system/errors.ts";
import type { Vm } from "../vm/vm.ts";
import type { MigrationStep } from "./shim-compiler.ts";

/** Calls the helpers of the interim program, which the paused VM has loaded. Returns a problem for each failure. */
export async function migrateState({ service }: Vm, steps: MigrationStep[]): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const { helper, migration, inspector } of steps) {
    const calls =
      migration.kind === "variable"
        ? Array.from(migration.values, ([reader, { id }]) => ({ reader, argumentId: id }))
        : [{ reader: inspector.readers[0], argumentId: await migration.instances.getListId() }];
    try {
      for (const { reader, argumentId } of calls) {
        const isolate = await service.call("getIsolate", { isolateId: reader.isolateId });
        const library =
          isolate.type === "Isolate"
            ? isolate.libraries.find(({ uri }) => uri === helper.libraryUri)
            : undefined;
        const result = await service.call("invoke", {
          isolateId: reader.isolateId,
          targetId: library?.id ?? "",
          selector: helper.name,
          argumentIds: [argumentId],
          disableBreakpoints: true,
        });
        if (result.type !== "@Instance")
          throw new Error(result.type === "Sentinel" ? result.valueAsString : result.message);
      }
    } catch (error) {
      const message = `The value of ${formatName(migration.target)} was not migrated. Restart the program. ${getErrorMessage(error)}`;
      problems.push({ path: migration.target.path, message });
    }
  }
  return problems;
}
