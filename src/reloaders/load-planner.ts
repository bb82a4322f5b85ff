import { setTimeout as delay } from "node:timers/promises";
import type { Blocker } from "../analysis/compatibility/blocker.ts";
import { EditCheck, type EditInput, type Hazards } from "../analysis/compatibility/edit-check.ts";
import { HeapInspector } from "../analysis/compatibility/heap-inspector.ts";
import type { LoadRecord } from "../analysis/compatibility/loaded-program.ts";
import { RECHECK_DELAY_MS } from "../analysis/vm-search.ts";
import type { Problem } from "../compiler/diagnostics.ts";
import { getLibraryUri } from "../compiler/kernel/component.ts";
import { deduplicateByKey } from "../system/collections.ts";
import { IsolateHold } from "../vm/isolate-hold.ts";
import type { LiveIsolate, Vm } from "../vm/vm.ts";
import {
  compileShims,
  providesMembers,
  replacesShims,
  type LoadableKernel,
  type ShimEnvironment,
  type ShimmedKernels,
} from "./shim-compiler.ts";
import type { Task } from "./task.ts";

const REMEDY = "Restart, or undo the edit.";
const BLOCKED_ISOLATE =
  "an isolate is blocked in a native call, so its variables and its stack were not checked";

export interface LoadPlan {
  interim: ShimmedKernels["interim"];
  record: LoadRecord & { kernel: LoadableKernel };
  problems: Problem[];
  renamedNames: [string, string][];
  incompleteReason?: string;
}

export interface Rejection {
  problems: Problem[];
  canForce: boolean;
}

export interface PlanRequest extends ShimEnvironment, Omit<EditInput, "keepsShims" | "replacedUris"> {
  vm: Vm;
  groupIds: ReadonlySet<string>;
  task: Task;
}

/** Decides whether and how a VM can load one kernel. From its first query until `release`, the program is paused. */
export class LoadPlanner {
  private readonly request: PlanRequest;
  private hold: IsolateHold | undefined;
  private inspectors: HeapInspector[] = [];

  constructor(request: PlanRequest) {
    this.request = request;
  }

  get isHolding(): boolean {
    return this.hold !== undefined && !this.hold.hasBlockedIsolate;
  }

  async createPlan(keepsShims = true): Promise<LoadPlan | Rejection> {
    const { request } = this;
    const { loaded, next, kernel, task } = request;
    const check = new EditCheck({ ...request, replacedUris: [...kernel.libraries.keys()], keepsShims });
    const found = check.needsInspection
      ? await task.stopwatch.timePhase("check", () => task.waitForVm(this.confirmHazards(check)))
      : [];
    const hazards: Hazards = {
      code: found.flatMap(({ code }) => code),
      data: found.flatMap(({ data }) => data),
      discardedIds: found.flatMap(({ discardedIds }) => discardedIds),
    };
    const blockers = listBlockers(hazards);
    if (blockers.some(({ canForce }) => !canForce || !task.isForced)) return createRejection(blockers);

    const shims = check.addShims(hazards);
    const steps = found.flatMap(({ data, inspector }) =>
      data.flatMap(({ migration }) => (migration ? { migration, inspector } : [])),
    );
    const needsShims = hazards.code.length + hazards.data.length > 0 || replacesShims(request, shims);
    const kernels: ShimmedKernels | undefined = needsShims
      ? await task.stopwatch.timePhase("migrate", () => compileShims(request, shims, steps))
      : { final: kernel };
    const forwardedIds = [
      ...hazards.code.flatMap(({ id, forwarders }) => (forwarders.length > 0 ? id : [])),
      ...check.shims.forwarders.flatMap(({ declaration: { id } }) =>
        kernels?.final.libraries.has(getLibraryUri(id)) ? id : [],
      ),
    ];
    if (!kernels || !providesMembers(kernels.final, next, loaded.inVm, forwardedIds)) {
      const hasEarlierShims = check.shims.forwarders.length + check.shims.retainedClasses.length > 0;
      if (hasEarlierShims) return this.createPlan(false);
      const failed = [...hazards.code, ...hazards.data];
      return createRejection(
        failed.length > 0 ? failed.map((item) => ({ ...item, canForce: false })) : [SHIM_FAILURE],
      );
    }
    for (const inspector of this.inspectors) await check.loadRemovedClasses(inspector);
    const { discarded, problems } = check.trackDiscardedVariables([...new Set(hazards.discardedIds)]);
    const record = {
      program: next,
      kernel: kernels.final,
      shims,
      unusedUris: check.droppedUris,
      discardedVariables: discarded,
      dependentLibraries: check.dependentLibraries,
    };
    return {
      interim: kernels.interim,
      record,
      problems,
      renamedNames: check.listRenamedNames(),
      incompleteReason: this.hold?.hasBlockedIsolate ? BLOCKED_ISOLATE : undefined,
    };
  }

  async release(): Promise<void> {
    const { hold } = this;
    for (const inspector of this.inspectors) inspector.releaseIds();
    this.inspectors = [];
    this.hold = undefined;
    await hold?.release();
  }

  private async confirmHazards(check: EditCheck): Promise<(Hazards & { inspector: HeapInspector })[]> {
    const found = await this.findHazards(check);
    const [inspector] = this.inspectors;
    const isFinal =
      this.request.task.isForced || found.every((hazards) => listBlockers(hazards).length === 0);
    if (isFinal || this.hold?.wasDelayed || (await inspector?.readers[0].hasLargeHeap())) return found;
    await this.release();
    await delay(RECHECK_DELAY_MS);
    return this.findHazards(check);
  }

  private async findHazards(check: EditCheck): Promise<(Hazards & { inspector: HeapInspector })[]> {
    const { vm, groupIds } = this.request;
    if (!this.hold) {
      const hold = (this.hold = new IsolateHold(vm));
      await hold.pauseGroups(groupIds);
      const groups = Map.groupBy(hold.isolates, ({ isolateGroupId }) => isolateGroupId);
      this.inspectors = Array.from(
        groups.values(),
        (isolates) => new HeapInspector(vm, isolates as [LiveIsolate]),
      );
    }
    return Promise.all(
      this.inspectors.map(async (inspector) => ({ ...(await check.findHazards(inspector)), inspector })),
    );
  }
}

const SHIM_FAILURE: Blocker = {
  problem: {
    message: "A static variable changed how it is initialised, and hotdart cannot make that safe in this VM",
  },
  canForce: false,
};

function listBlockers({ code, data }: Hazards): Blocker[] {
  return [
    ...data.filter(({ migration }) => !migration),
    ...code.filter(({ forwarders }) => forwarders.length === 0),
  ];
}

function createRejection(blockers: Blocker[]): Rejection {
  const problems = blockers.map(({ problem }) => ({ ...problem, message: `${problem.message}. ${REMEDY}` }));
  return {
    problems: deduplicateByKey(problems, ({ message }) => message),
    canForce: blockers.every(({ canForce }) => canForce),
  };
}
