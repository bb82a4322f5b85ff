import { isKnownKernelFormat } from "../../sdk/capabilities.ts";
import { FORMAT_VERSION_OFFSET, iterateComponents, KernelReader, readOffsetTable } from "../kernel/binary.ts";

const PROCEDURE_TAG = 6;
/** The kernel encoding of the first offset in a source file. Zero encodes "no offset". */
const FIRST_OFFSET = 1;

/**
 * Adds one to the start offset of each function at the first byte of its file. Returns whether `bytes` changed.
 *
 * The VM treats such a function as an evaluated expression, and does not retain its old kernel data across a
 * reload. Its closures then read the new kernel at their old offsets, and the VM crashes.
 */
export function patchFunctionOffsets(bytes: Buffer): boolean {
  let isPatched = false;
  for (const component of iterateComponents(bytes)) {
    if (!isKnownKernelFormat(component.readUInt32BE(FORMAT_VERSION_OFFSET))) continue;
    for (const libraryEnd of readOffsetTable(component, component.length - 4).offsets.slice(1)) {
      for (const procedure of readOffsetTable(component, libraryEnd).offsets.slice(0, -1)) {
        if (component[procedure] !== PROCEDURE_TAG) continue;
        const reader = new KernelReader(component, procedure + 1);
        reader.readVarint(); // name
        reader.readVarint(); // file
        if (component[reader.offset] !== FIRST_OFFSET) continue;
        component[reader.offset] = FIRST_OFFSET + 1;
        isPatched = true;
      }
    }
  }
  return isPatched;
}
