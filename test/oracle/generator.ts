import type { Choose, Fragment, Rule } from "./grammar.ts";
import { CONSTRUCTOR_RULES } from "./rules/constructors.ts";
import { LIBRARY_RULES } from "./rules/libraries.ts";
import { PROPAGATION_RULES } from "./rules/propagation.ts";
import { TYPE_RULES } from "./rules/types.ts";
import { USAGE_RULES } from "./rules/usage.ts";
import { VALUE_RULES } from "./rules/values.ts";
import { createRandom, ENTRY_FILE, selectRandom } from "./scenario.ts";
import type { Files, NextInteger, Scenario, Version } from "./scenario.ts";

export const RULES = {
  ...VALUE_RULES,
  ...CONSTRUCTOR_RULES,
  ...TYPE_RULES,
  ...LIBRARY_RULES,
  ...USAGE_RULES,
  ...PROPAGATION_RULES,
};

const GROUP_COUNT = 2;
const MAX_RULES_PER_GROUP = 2;

/** The selected alternative at each call of `choose` by one rule. */
class Choices {
  readonly label: string;
  readonly points: { index: number; alternatives: Parameters<Choose> }[] = [];
  private readonly nextInteger: NextInteger;

  constructor(label: string, nextInteger: NextInteger) {
    this.label = label;
    this.nextInteger = nextInteger;
  }

  /** The first expansion selects valid alternatives at random. Later ones repeat the selection. */
  createChoose(): Choose {
    let position = 0;
    return (...alternatives) => {
      const validIndexes = [...alternatives.keys()].filter(
        (index) => typeof alternatives[index] === "string",
      );
      const point = (this.points[position++] ??= {
        index: selectRandom(this.nextInteger, validIndexes),
        alternatives,
      });
      const selected = alternatives[point.index] ?? "";
      return typeof selected === "string" ? selected : selected.invalid;
    };
  }
}

/** The rules that share one provider library, and the choices of how its files are linked. */
interface Group {
  layout: Choices;
  instances: { rule: Rule; choices: Choices }[];
}

/**
 * Generates a program of the package `app`, and `editCount` edits. The same arguments give the same result.
 * The program needs language version 3.12 and `EXPERIMENT_FLAG`. It prints its values, then `done`, and exits.
 * `ruleNames` fixes the rules, which are otherwise selected at random.
 */
export function generateScenario(seed: number, editCount: number, ruleNames?: string[]): Scenario {
  const nextInteger = createRandom(seed);
  const selectNames = (): string[] =>
    Array.from({ length: 1 + nextInteger(MAX_RULES_PER_GROUP) }, () =>
      selectRandom(nextInteger, Object.keys(RULES)),
    );
  const namesByGroup = ruleNames?.map((name) => [name]) ?? Array.from({ length: GROUP_COUNT }, selectNames);
  const groups = namesByGroup.map((names): Group => ({
    layout: new Choices("layout", nextInteger),
    instances: [...new Set(names)].map((name) => {
      const rule = RULES[name];
      if (!rule) throw new Error(`ruleNames contains the unknown rule ${name}.`);
      return { rule, choices: new Choices(name, nextInteger) };
    }),
  }));
  // Each rule is listed three times, so that most edits change declarations.
  const targets = groups.flatMap(({ layout, instances }) => [
    layout,
    ...instances.flatMap(({ choices }) => [choices, choices, choices]),
  ]);
  let files = renderProgram(groups);
  const versions: [Version, ...Version[]] = [{ files, label: namesByGroup.join(" ") }];
  let undoInvalidChoice: (() => void) | undefined;

  /** Changes one choice that affects the text, and returns its label. */
  const changeChoice = (): string => {
    const before = JSON.stringify(renderProgram(groups));
    for (;;) {
      const { points, label } = selectRandom(nextInteger, targets);
      // A choice with more alternatives is changed more often.
      const point = selectRandom(
        nextInteger,
        points.flatMap((item) => item.alternatives.map(() => item)),
      );
      const oldIndex = point.index;
      const undoChoice = (): void => void (point.index = oldIndex);
      point.index = nextInteger(point.alternatives.length);
      const isInvalid = typeof point.alternatives[point.index] !== "string";
      if ((isInvalid && undoInvalidChoice) || JSON.stringify(renderProgram(groups)) === before) undoChoice();
      else {
        if (isInvalid) undoInvalidChoice = undoChoice;
        return `${label} ${points.indexOf(point)}: ${oldIndex} to ${point.index}`;
      }
    }
  };
  while (versions.length <= editCount) {
    const labels: string[] = [];
    if (undoInvalidChoice && nextInteger(5) > 0) {
      undoInvalidChoice();
      undoInvalidChoice = undefined;
      labels.push("undo");
    }
    const changeCount = nextInteger(5) === 0 ? 2 : 1;
    while (labels.length < changeCount) labels.push(changeChoice());
    files = renderProgram(groups);
    const isInvalid = targets.some(({ points }) =>
      points.some(({ index, alternatives }) => typeof alternatives[index] !== "string"),
    );
    versions.push({ files, label: labels.join(", "), isInvalid, isUnsaved: nextInteger(8) === 0 });
  }
  return versions;
}

function renderProgram(groups: Group[]): Files {
  const main = [
    ...groups.map((_, id) => `import 'package:app/client${id}.dart';`),
    `void main() { ${groups.map((_, id) => `run${id}();`).join(" ")} print('done'); }`,
  ];
  const files = {
    [ENTRY_FILE]: joinLines(main),
    "lib/show.dart": "void show<T>(T value) { print('$T $value'); }\n",
  };
  for (const [id, group] of groups.entries())
    for (const [name, text] of Object.entries(renderGroup(group, id)))
      Object.assign(files, { [`lib/${name}`]: text });
  return files;
}

function renderGroup({ layout, instances }: Group, id: number): Files {
  const choose = layout.createChoose();
  const prefix = choose("", "p");
  const providerUri = `provider${id}.dart`;
  const fragments = instances.map(({ rule, choices }, index) => {
    const json = JSON.stringify(rule(choices.createChoose()))
      .replaceAll("#", `${id}${index}`)
      .replaceAll("§", prefix && `${prefix}.`)
      .replaceAll("PROVIDER", providerUri);
    return JSON.parse(json) as Fragment;
  });
  const collectLines = (key: Exclude<keyof Fragment, "files">): string[] =>
    fragments.flatMap((fragment) => fragment[key] ?? []);
  const declarations = collectLines("provider");
  const partMode = choose("none", "none", "none", "half", "all");
  const isInPart = (index: number): boolean => partMode === "all" || (partMode === "half" && index % 2 === 1);
  const comment = choose("", "// A comment.", "/* A longer\n   comment. */");
  return {
    ...Object.fromEntries(fragments.flatMap(({ files = {} }) => Object.entries(files))),
    [providerUri]: joinLines([
      comment,
      ...collectLines("directives"),
      partMode === "none" ? "" : `part 'part${id}.dart';`,
      ...declarations.filter((_, index) => !isInPart(index)),
    ]),
    [`part${id}.dart`]: joinLines([
      `part of '${providerUri}';`,
      ...declarations.filter((_, index) => isInPart(index)),
    ]),
    [`barrel${id}.dart`]: `export '${providerUri}';\n`,
    [`middle${id}.dart`]: joinLines([`import '${providerUri}';`, ...collectLines("middle")]),
    [`client${id}.dart`]: joinLines([
      `import '${choose(providerUri, `barrel${id}.dart`)}'${prefix && ` as ${prefix}`};`,
      `import 'middle${id}.dart';`,
      "import 'show.dart';",
      ...collectLines("client"),
      `void run${id}() {`,
      ...collectLines("expressions").map((expression) => `  show(${expression});`),
      "}",
    ]),
  };
}

function joinLines(lines: string[]): string {
  return `${lines.filter(Boolean).join("\n")}\n`;
}
