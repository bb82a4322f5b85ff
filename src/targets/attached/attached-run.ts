import { StringDecoder } from "node:string_decoder";
import { detachVm, type AttachedVm } from "../attached-vm.ts";
import type { Run, TargetHost } from "../target.ts";

/** Completes `run` for a VM that we did not start: forwards its output, and detaches when the run ends. */
export async function createAttachedRun(host: TargetHost, attached: AttachedVm, run: Run): Promise<Run> {
  const { vm } = attached;
  const decoders = { Stdout: new StringDecoder(), Stderr: new StringDecoder() };
  vm.service.on("event", ({ bytes }, streamId) => {
    if (bytes === undefined || (streamId !== "Stdout" && streamId !== "Stderr")) return;
    const text = decoders[streamId].write(Buffer.from(bytes, "base64"));
    host.printOutput(text, streamId === "Stdout" ? "stdout" : "stderr");
  });
  const printCloseReason = (reason: string): void => {
    const cause = `${reason}: the program has ended, or is unreachable.`;
    host.printOutput(`${vm.mainIsolate ? cause : "The program has ended."}\n`, "console");
  };
  vm.service.once("close", printCloseReason);
  await vm.service.subscribeStreams("Stdout", "Stderr");
  const release = (): Promise<void> => {
    vm.service.off("close", printCloseReason);
    return detachVm(attached, async () => run.release?.("detach"));
  };
  return { ...run, vm, release };
}
