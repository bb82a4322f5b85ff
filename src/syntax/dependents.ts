import { canHaveIdentifier, getFileSignature } from "./file-signature.ts";
import type { LibraryDiff } from "./library-diff.ts";
import { getOrCompute } from "./memoize.ts";
import { getKeyName, getTypeKeys, type ChangeKey, type Rule } from "./signature-rules.ts";
import type { TextFile } from "./text-cache.ts";

/** The libraries of a program after an edit, each identified by its path. */
export interface LibraryGraph {
  /** Returns the library's file and its parts. */
  getFiles(library: string): TextFile[];
  /** Returns `library` and those that import it, transitively. */
  listImporters(library: string): string[];
  /** Whether a narrow rebuild of `libraries` would be slower than the compiler's own. */
  isTooCostly(libraries: ReadonlySet<string>): boolean;
}

/** A key, and the libraries that it can reach. */
type Message = [key: ChangeKey, receivers: () => Iterable<string>];

/**
 * Returns the libraries that may compile differently after the edits `diffs`, or undefined if a wide rebuild is
 * needed or faster. A change goes on to a library's importers only through a signature that it affects.
 */
export function findDependents(
  graph: LibraryGraph,
  diffs: ReadonlyMap<string, LibraryDiff>,
): Set<string> | undefined {
  const search = new DependentSearch(graph);
  const messages = [...diffs].flatMap(([library, { changedRules, importKeys, exportKeys }]): Message[] => [
    ...importKeys.map((key): Message => [key, () => [library]]),
    ...search.createMessages(library, { outputs: exportKeys }),
    ...changedRules.flatMap((rule) => search.createMemberMessages(library, rule)),
  ]);
  return search.propagateKeys(messages, diffs.keys());
}

class DependentSearch {
  private readonly graph: LibraryGraph;
  private readonly rulesByLibrary = new Map<string, Map<ChangeKey, Rule[]> | undefined>();
  private readonly usersByName = new Map<string, string[]>();
  private readonly holdersByType = new Map<string, Set<string> | undefined>();

  constructor(graph: LibraryGraph) {
    this.graph = graph;
  }

  /** Returns `origins` and the libraries that `messages` affect, directly or through the rules that they trigger. */
  propagateKeys(messages: Message[], origins: Iterable<string>): Set<string> | undefined {
    const affected = new Set(origins);
    const triggered = new Set<Rule>();
    let checkedCount = affected.size;
    for (const [key, listReceivers] of messages) {
      for (const library of listReceivers()) {
        const rules = this.getRules(library);
        if (!rules) return undefined;
        if (key === getKeyName(key)) affected.add(library);
        for (const rule of rules.get(key) ?? []) {
          if (triggered.has(rule)) continue;
          triggered.add(rule);
          if (!rule.isTransparent) affected.add(library);
          messages.push(...this.createMessages(library, rule));
        }
      }
      if (affected.size > checkedCount && this.graph.isTooCostly(affected)) return undefined;
      checkedCount = affected.size;
    }
    return affected;
  }

  createMessages(library: string, { outputs, isLocal }: Pick<Rule, "outputs" | "isLocal">): Message[] {
    return outputs.map((key) => {
      const name = getKeyName(key);
      return [key, () => (isLocal || name.startsWith("_") ? [library] : this.listUsers(library, name))];
    });
  }

  /** Many types have a member of one name. An edited member affects only the libraries that can obtain its type. */
  createMemberMessages(library: string, rule: Rule): Message[] {
    const { owner } = rule;
    const canObtainOwner = (user: string): boolean =>
      owner === undefined || user === library || this.findHolders(library, owner)?.has(user) !== false;
    return this.createMessages(library, rule).map(([key, listReceivers]) => [
      key,
      getKeyName(key) === owner ? listReceivers : () => [...listReceivers()].filter(canObtainOwner),
    ]);
  }

  private findHolders(library: string, type: string): Set<string> | undefined {
    return getOrCompute(this.holdersByType, `${library} ${type}`, () =>
      this.propagateKeys(this.createMessages(library, { outputs: getTypeKeys(type) }), [library]),
    );
  }

  private listUsers(library: string, name: string): string[] {
    const { graph } = this;
    return getOrCompute(this.usersByName, `${library} ${name}`, () =>
      graph
        .listImporters(library)
        .filter((importer) => graph.getFiles(importer).some((file) => canHaveIdentifier(file, name))),
    );
  }

  /** Returns the rules of `library` by each of their inputs, or undefined if it cannot be analyzed. */
  private getRules(library: string): Map<ChangeKey, Rule[]> | undefined {
    return getOrCompute(this.rulesByLibrary, library, () => {
      const rulesByInput = new Map<ChangeKey, Rule[]>();
      for (const signature of this.graph.getFiles(library).map(getFileSignature)) {
        if (!signature) return undefined;
        // Files with equal texts share their rules, and each must trigger its own.
        for (const rule of signature.rules.map((shared) => ({ ...shared })))
          for (const input of rule.inputs) getOrCompute(rulesByInput, input, () => []).push(rule);
      }
      return rulesByInput;
    });
  }
}
