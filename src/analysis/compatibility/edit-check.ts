import type { Problem } from "../../compiler/diagnostics.ts";
import { getLibraryUri } from "../../compiler/kernel/component.ts";
import type { KernelClass, KernelMember } from "../../compiler/kernel/declarations.ts";
import type { KernelLibrary } from "../../compiler/kernel/library.ts";
import type { Edit } from "../../compiler/sources.ts";
import { deduplicateByKey } from "../../system/collections.ts";
import { isForwarded, listPossibleForwarders, updateShims, type ShimSet } from "../shims/shim-set.ts";
import type { Forwarder } from "../shims/forwarders.ts";
import { findAllocationHazards } from "./allocations.ts";
import { locateDeclaration } from "./blocker.ts";
import { findCodeHazards, type CodeHazard } from "./code-hazards.ts";
import {
  diffDeclarations,
  isEmptyDiff,
  isPreinitialized,
  type Change,
  type DeclarationDiff,
} from "./declaration-diff.ts";
import type { HeapInspector } from "./heap-inspector.ts";
import { CodeUseFinder, type CodeUse } from "./live-code.ts";
import { checkVariable, findInstanceHazards, type DataContext, type DataHazard } from "./live-data.ts";
import type { LoadedProgram } from "./loaded-program.ts";
import { formatName, getThisType, type ProgramModel } from "./program-model.ts";
import { findRenames, type Rename } from "./renames.ts";
import { listUnits } from "./retained-code.ts";

const SPELLED_NAME = /(?<![\w$])(?!(call|iterator|current|moveNext|length|sublist|containsKey)$)[\w$]+$/;

export interface EditInput {
  loaded: LoadedProgram;
  next: ProgramModel;
  /** The libraries that the load replaces or adds. */
  replacedUris: string[];
  edits: Edit[];
  /** Whether Flutter rebuilds its widgets after the load. */
  hasWidgets: boolean;
  /** If false, the shims of earlier loads are kept only where something alive needs them. */
  keepsShims: boolean;
  resolveUri(uri: string): string | undefined;
}

export interface Hazards {
  code: CodeHazard[];
  data: DataHazard[];
  /** The ids of the removed variables that have a value. */
  discardedIds: string[];
}

/** Compares one load with the program in a VM, and finds what is alive and depends on the differences. */
export class EditCheck {
  readonly diff: DeclarationDiff;
  /** The shims that the load needs, whatever is alive. */
  readonly shims: ShimSet;
  /** The libraries that the program has dropped, and whose declarations count as removed. */
  readonly droppedUris: string[];
  private readonly input: EditInput;
  private readonly renames: ReadonlyMap<string, Rename>;
  private readonly earlierForwarders: Forwarder[];

  constructor(input: EditInput) {
    const { loaded, next, replacedUris, edits, keepsShims } = (this.input = input);
    const { program: previous, inVm } = loaded;
    const orphanUris = [...inVm.libraries.keys()].filter(
      (uri) => !next.libraries.has(uri) && !loaded.unusedUris.has(uri),
    );
    // A forwarder that is dropped in one class breaks the calls through those of its supertypes.
    const shimUris = keepsShims
      ? []
      : loaded.shims.forwarders.map(({ declaration }) => getLibraryUri(declaration.id));
    const uris = [...new Set([...replacedUris, ...shimUris])];
    const replacedDiff = diffDeclarations(inVm, next, uris);
    this.droppedUris = orphanUris.filter((uri) => this.isDropped(uri, replacedDiff));
    this.diff =
      this.droppedUris.length > 0
        ? diffDeclarations(inVm, next, [...uris, ...this.droppedUris])
        : replacedDiff;
    const editedPaths = new Set(edits.map(({ path }) => path));
    const isEdited = (uri: string): boolean =>
      next.libraries
        .get(uri)
        ?.listPaths()
        .some((path) => editedPaths.has(path)) ?? false;
    this.renames = isEmptyDiff(this.diff)
      ? new Map()
      : findRenames(previous, next, [...replacedUris.filter(isEdited), ...this.droppedUris]);
    const earlier = updateShims(loaded.shims, next, this.renames);
    for (const { declaration, targetId = "" } of loaded.shims.forwarders) {
      const [old, current] = [inVm.getMember(declaration.id), next.getMember(declaration.id)];
      const cause = "was renamed earlier, and is now the name of other code";
      if (old && current && next.getMember(targetId))
        this.diff.incompatible.set(old.id, { old, current, cause });
    }
    const checkedIds = this.diff.variables.flatMap(({ current }) =>
      current?.isStatic && isPreinitialized(current) ? current.id : [],
    );
    this.earlierForwarders = earlier.forwarders;
    this.shims = {
      forwarders: keepsShims ? earlier.forwarders : [],
      retainedClasses: keepsShims ? earlier.retainedClasses : [],
      checkedVariableIds: [...new Set([...earlier.checkedVariableIds, ...checkedIds])],
    };
  }

  /** The changes that `shims` do not undo. */
  private get openDiff(): DeclarationDiff {
    const { forwarders, retainedClasses } = this.shims;
    const { program: previous } = this.input.loaded;
    const isRetained = (id: string | undefined): boolean =>
      retainedClasses.some(({ declaration }) => declaration.id === id);
    const isOpen = ({ old, current }: Change<KernelClass | KernelMember>): boolean => {
      if (current !== undefined || previous.getMember(old.id)) return true;
      return "kind" in old
        ? !isForwarded(forwarders, old) && !isRetained(old.owner?.id)
        : !isRetained(old.id);
    };
    return {
      incompatible: new Map([...this.diff.incompatible].filter(([, change]) => isOpen(change))),
      classes: new Map([...this.diff.classes].filter(([, change]) => isOpen(change))),
      variables: this.diff.variables.filter(
        (change) =>
          isOpen(change) &&
          (!change.current ||
            change.current.field?.isConst === true ||
            !change.old.isStatic ||
            this.diff.incompatible.has(change.old.id)),
      ),
    };
  }

  /** The libraries in the VM that the load leaves behind, and that may reference an incompatible declaration. */
  get dependentLibraries(): KernelLibrary[] {
    const {
      loaded: { inVm },
      next,
      replacedUris,
    } = this.input;
    const isRelevant = this.createTextFilter();
    // The text of a forwarder has a placeholder for its name.
    const declaringUris = new Set(this.diff.incompatible.values().map(({ old }) => getLibraryUri(old.id)));
    const orphanUris = inVm.libraries.keys().filter((uri) => !next.libraries.has(uri));
    return [...new Set([...replacedUris, ...orphanUris, ...declaringUris])]
      .flatMap((uri) => inVm.libraries.get(uri) ?? [])
      .filter(
        (library) =>
          declaringUris.has(library.uri) ||
          library.listPaths().some((path) => isRelevant(inVm.sources.get(path)?.text ?? "")),
      );
  }

  get needsInspection(): boolean {
    return !isEmptyDiff(this.openDiff);
  }

  async findHazards(inspector: HeapInspector): Promise<Hazards> {
    const { loaded, next } = this.input;
    const { renames, openDiff: diff } = this;
    const { program: previous, inVm } = loaded;
    const { retainedCode } = loaded;
    const resolveUri = (uri: string): string | undefined => this.input.resolveUri(uri);
    const retired = retainedCode.listUnits(this.createTextFilter());
    const finder = new CodeUseFinder(
      {
        loaded: this.dependentLibraries.flatMap(listUnits),
        retired,
        resolveUri,
      },
      diff,
    );
    const possibleForwarders = [
      ...listPossibleForwarders(previous, next, renames, diff.incompatible.keys()),
      ...this.earlierForwarders,
    ];
    const isReplacedUse = (use: CodeUse): boolean => this.isReplacedUse(use);
    const code = await findCodeHazards({ next, diff, finder, possibleForwarders, isReplacedUse }, inspector);
    code.push(
      ...(await findAllocationHazards({ loaded: inVm, next, diff, retainedCode, resolveUri }, inspector)),
    );
    const context: DataContext = {
      loaded: inVm,
      previous,
      next,
      diff,
      renames,
      isReplaced: (type) => this.isReplacedClass(type),
    };
    const hazards: Hazards = { code, data: await findInstanceHazards(context, inspector), discardedIds: [] };
    for (const change of diff.variables) {
      const hazard = await checkVariable(context, inspector, change);
      if (hazard === "discarded") hazards.discardedIds.push(change.old.id);
      else if (hazard) hazards.data.push(hazard);
    }
    return hazards;
  }

  /** The VM loads a class lazily. It aborts if a breakpoint makes it load one that a reload has removed. */
  async loadRemovedClasses({ readers: [reader] }: HeapInspector): Promise<void> {
    for (const [id, { old, current }] of this.diff.classes)
      if (!current) await reader.getObject("Class", await reader.findClass(getLibraryUri(id), old.name));
  }

  /** Returns the old and the new spelling of each renamed member and class. */
  listRenamedNames(): [string, string][] {
    const { next, loaded } = this.input;
    const members = [...this.renames.values()].filter(({ isCertain }) => isCertain);
    const formatMembers = (type: KernelClass): string => type.members.map(({ name }) => name).join();
    const classes = [...this.diff.classes.values()].flatMap(({ old: from, current }) => {
      const siblings = current ? undefined : next.libraries.get(getLibraryUri(from.id))?.declarations.classes;
      const to = siblings
        ?.values()
        .find((type) => !loaded.program.getClass(type.id) && formatMembers(type) === formatMembers(from));
      return to ? { from, to } : [];
    });
    return [...members, ...classes].map(({ from, to }) => [
      from.name.replace(/.*\|/, ""),
      to.name.replace(/.*\|/, ""),
    ]);
  }

  /** Returns `shims` with those that remove `hazards`. */
  addShims({ code, data }: Hazards): ShimSet {
    const model = this.input.loaded.program;
    const forwarders = [...this.shims.forwarders, ...code.flatMap((hazard) => hazard.forwarders)];
    const retainedClasses = [
      ...this.shims.retainedClasses,
      ...data.flatMap(({ retainedClass: declaration }) => (declaration ? { declaration, model } : [])),
    ];
    return {
      ...this.shims,
      forwarders: deduplicateByKey(forwarders, ({ declaration }) => declaration.id),
      retainedClasses: deduplicateByKey(retainedClasses, ({ declaration }) => declaration.id),
    };
  }

  /** Returns the variables that have lost their value, and a problem for each whose loss this load shows. */
  trackDiscardedVariables(discardedIds: string[]): { discarded: Map<string, Problem>; problems: Problem[] } {
    const { loaded, next, replacedUris } = this.input;
    const discarded = new Map<string, Problem>();
    const problems: Problem[] = [];
    for (const [id, problem] of loaded.discardedVariables) {
      // Its file may have been renamed meanwhile.
      const movedIds = replacedUris.map((uri) => id.replaceAll(getLibraryUri(id), uri));
      const [variable] = [id, ...movedIds.filter((movedId) => !loaded.program.getMember(movedId))].flatMap(
        (candidate) => next.getMember(candidate) ?? [],
      );
      if (variable?.isStatic && !variable.field?.isConst)
        problems.push({ ...locateDeclaration(next, variable), ...problem });
      else discarded.set(id, problem);
    }
    for (const variable of discardedIds.flatMap((id) => loaded.inVm.getMember(id) ?? [])) {
      const name = formatName(variable);
      discarded.set(variable.id, {
        message: `${name} was reset to its initial value, because an earlier reload removed it.`,
      });
      const current = next.getMember(variable.id);
      if (current ? !current.isStatic : !variable.field?.isFinal)
        problems.push({
          message: `${name} was removed, and its value is lost. If it is declared again, it is reset.`,
        });
    }
    return { discarded, problems };
  }

  /** The VM keeps a library that the program no longer imports, and its code works unless it was moved or no longer links. */
  private isDropped(uri: string, { incompatible }: DeclarationDiff): boolean {
    const { loaded, next, replacedUris } = this.input;
    const library = loaded.inVm.libraries.get(uri);
    const isShim = loaded.shims.forwarders.some(({ declaration }) => getLibraryUri(declaration.id) === uri);
    if (!library || isShim) return isShim;
    const { classes, members } = library.declarations;
    const isMovedTo = (otherUri: string): boolean =>
      [...classes.keys(), ...members.keys()].some((id) => {
        const movedId = id.replaceAll(uri, otherUri);
        return (
          (next.getClass(movedId) ?? next.getMember(movedId)) &&
          !(loaded.program.getClass(movedId) ?? loaded.program.getMember(movedId))
        );
      });
    if (loaded.program.libraries.has(uri) && replacedUris.some(isMovedTo)) return true;
    return (
      incompatible.size > 0 &&
      listUnits(library).some(({ references }) => references.some(({ id }) => incompatible.has(id)))
    );
  }

  /** Code names each member that it uses, except a constructor or an operator. It need not name a class. */
  private createTextFilter(): (text: string) => boolean {
    const names = Array.from(this.diff.incompatible, ([id, { old }]) =>
      id === old.id && "kind" in old && old.kind !== "constructor"
        ? (SPELLED_NAME.exec(old.name)?.[0] ?? "")
        : "",
    );
    const uniqueNames = [...new Set(names)];
    return (text) => uniqueNames.some((name) => text.includes(name));
  }

  private isReplacedClass(type: KernelClass): boolean {
    // Flutter keeps a `State`, unless it replaces the widget by one of another class.
    return (
      this.hasSupertype(type, /^(Stateless|Stateful)?Widget$/) ||
      (this.hasSupertype(type, /^State$/) && !this.input.next.getClass(type.id))
    );
  }

  /** A closure that a widget or a `build` method created is replaced together with the widgets. */
  private isReplacedUse({ holder, unit }: CodeUse): boolean {
    if (!this.input.hasWidgets || holder !== "closure") return false;
    const { inVm } = this.input.loaded;
    const type = inVm.getMember(unit.memberId)?.type;
    const returnType = type?.kind === "function" ? type.returnType : type;
    const classes = [unit.ownerId, returnType?.kind === "named" ? returnType.id : undefined];
    return classes.flatMap((id) => inVm.getClass(id ?? "") ?? []).some((item) => this.isReplacedClass(item));
  }

  private hasSupertype(type: KernelClass, name: RegExp): boolean {
    const { hasWidgets, loaded } = this.input;
    return (
      hasWidgets &&
      loaded.inVm
        .listSupertypes(getThisType(type))
        .some(({ id }) => name.test(loaded.inVm.getClass(id)?.name ?? ""))
    );
  }
}
