import { selectRandom, type NextInteger } from "./scenario.ts";

const TYPES = ["int", "String", "num"] as const;
const USES = ["function", "method", "field", "variable", "enum", "constructor", "extension"] as const;
const HOLDERS = [
  "closure",
  "function tear-off",
  "method tear-off",
  "timer",
  "suspended call",
  "isolate",
  "object",
  "enum value",
  "none",
] as const;

type ValueType = (typeof TYPES)[number];
type Use = (typeof USES)[number];

interface Declaration {
  /** Its name ends in this number. */
  version: number;
  exists: boolean;
  type: ValueType;
  /** The value that its code yields. */
  value: number;
  /** Whether it is in the second library. */
  isMoved: boolean;
}

/** Two libraries whose `start` creates state, and whose `observe` reads all of it. */
export interface Cell extends Record<Use, Declaration> {
  holders: { holder: (typeof HOLDERS)[number]; use: Use }[];
  /** Whether a variable keeps an instance of the class. */
  hasObject: boolean;
  variableForm: "literal" | "computed" | "late" | "const";
  addedField: "none" | "default" | "list default" | "required" | "nullable" | "late" | "initializer";
  parameter: "none" | "optional" | "required";
  supertype: "none" | "interface" | "mixin" | "superclass";
  /** The name of the second library ends in this number. */
  fileVersion: number;
}

export function generateCell(nextInteger: NextInteger): Cell {
  const select = <T>(items: readonly T[]) => selectRandom(nextInteger, items);
  const declarations = USES.map((use) => [
    use,
    { version: 0, exists: true, type: "int", value: 1, isMoved: nextInteger(3) === 0 },
  ]);
  return {
    ...(Object.fromEntries(declarations) as Record<Use, Declaration>),
    holders: Array.from({ length: 1 + nextInteger(3) }, () => ({
      holder: select(HOLDERS),
      use: select(USES),
    })),
    hasObject: nextInteger(3) > 0,
    variableForm: select(["literal", "computed", "late", "const"]),
    addedField: "none",
    parameter: "none",
    supertype: select(["none", "interface", "mixin", "superclass"]),
    fileVersion: 0,
  };
}

/** Returns a copy of `cell` after one refactoring, which updates every use. */
export function mutateCell(original: Cell, nextInteger: NextInteger): { cell: Cell; label: string } {
  const select = <T>(items: readonly T[]) => selectRandom(nextInteger, items);
  const cell = structuredClone(original);
  const use = select(USES);
  const declaration = cell[use];
  const mutations: Record<string, () => unknown> = {
    rename: () =>
      (declaration.version = declaration.version > 0 && nextInteger(3) === 0 ? 0 : declaration.version + 1),
    "rename and edit": () => [declaration.version++, declaration.value++],
    move: () => (declaration.isMoved = !declaration.isMoved),
    retype: () => (declaration.type = select(TYPES)),
    delete: () => (declaration.exists = !declaration.exists),
    edit: () => declaration.value++,
    "rename file": () => (cell.fileVersion = 1 - cell.fileVersion),
    "add field": () =>
      (cell.addedField = select([
        "none",
        "default",
        "list default",
        "required",
        "nullable",
        "late",
        "initializer",
      ])),
    reshape: () =>
      select([
        () => (cell.variableForm = select(["literal", "computed", "late", "const"])),
        () => (cell.parameter = select(["none", "optional", "required"])),
        () => (cell.supertype = select(["none", "interface", "mixin", "superclass"])),
      ])(),
  };
  const kind = select([...Object.keys(mutations), "rename", "rename", "move", "reshape"]);
  mutations[kind]?.();
  const isSame = JSON.stringify(renderCell(cell, "c")) === JSON.stringify(renderCell(original, "c"));
  if (isSame) return mutateCell(original, nextInteger);
  return { cell, label: /^(rename file|add field|reshape)$/.test(kind) ? kind : `${kind} ${use}` };
}

/** Returns the text of both libraries, by their paths under `lib/`. */
export function renderCell(cell: Cell, id: string): Record<string, string> {
  const { function: fn, method, field, variable, enum: enumType, constructor: type, extension } = cell;
  const [fnName, methodName, fieldName] = [
    `compute${fn.version}`,
    `find${method.version}`,
    `size${field.version}`,
  ];
  const [variableName, className, valueName] = [
    `total${variable.version}`,
    `Item${type.version}`,
    `mode${enumType.version}`,
  ];
  const formatValue = ({ type: valueType }: Declaration, value: number) =>
    valueType === "String" ? `'${value}'` : `${value}`;
  const formatBody = (declaration: Declaration) => formatValue(declaration, declaration.value);
  /** An operation that fails, or crashes, on a value of another type. */
  const consumeValue = (declaration: Declaration, expression: string) =>
    !declaration.exists
      ? "0"
      : declaration.type === "String"
        ? `int.parse(${expression}.trim())`
        : `(${expression} + 0)`;
  const create = `${className}(${cell.addedField === "required" ? "legs: 4" : ""})`;
  const object = cell.hasObject ? "item" : create;
  const argument = cell.parameter === "required" ? "2" : "";
  const isMember = (declaration: Declaration) => ({
    ...declaration,
    exists: declaration.exists && type.exists,
  });
  const uses: Record<Use, string> = {
    function: consumeValue(fn, `${fnName}(${argument})`),
    method: consumeValue(isMember(method), `${object}.${methodName}()`),
    field: consumeValue(isMember(field), `${object}.${fieldName}`),
    variable: consumeValue(variable, variableName),
    enum: enumType.exists ? `Mode.${valueName}.weight` : "0",
    constructor: type.exists ? `${create}.describe()` : "0",
    extension: consumeValue(extension, `1.twice${extension.version}()`),
  };
  const [legsField, legsParameter, legsInitializer] = {
    none: [],
    default: ["final int legs;", "{this.legs = 4}"],
    "list default": ["final int legs;", "", " : legs = 4"],
    required: ["final int legs;", "{required this.legs}"],
    nullable: ["int? legs;"],
    late: ["late int legs;", "", " { legs = 4; }"],
    initializer: ["final legs = 4;"],
  }[cell.addedField] as (string | undefined)[];
  const clause = {
    none: "",
    interface: "implements Named",
    mixin: "with Named",
    superclass: "extends Named",
  }[cell.supertype];
  const variableBody = formatBody(variable);
  const declarations: [Declaration, string][] = [
    [
      fn,
      `${fn.type} ${fnName}(${{ none: "", optional: "[int scale = 1]", required: "int scale" }[cell.parameter]}) => ${formatBody(fn)};`,
    ],
    [
      variable,
      {
        literal: `${variable.type} ${variableName} = ${variableBody};`,
        computed: `var ${variableName} = <${variable.type}>[${variableBody}].first;`,
        late: `late ${variable.type} ${variableName} = ${variableBody};`,
        const: `const ${variable.type} ${variableName} = ${variableBody};`,
      }[cell.variableForm],
    ],
    [
      { ...enumType, exists: true },
      `enum Mode {\n  off(0)${enumType.exists ? `, ${valueName}(${enumType.value})` : ""};\n  const Mode(this.weight);\n  final int weight;\n}`,
    ],
    [
      extension,
      `extension Doubling on int {\n  ${extension.type} twice${extension.version}() => ${formatBody(extension)};\n}`,
    ],
    [
      type,
      `class ${className} ${clause} {
  ${field.exists ? `${field.type} ${fieldName} = ${formatBody(field)};` : ""}
  ${legsField ?? ""}
  ${className}(${legsParameter ?? ""})${legsInitializer?.startsWith(" {") ? legsInitializer : `${legsInitializer ?? ""};`}
  ${method.exists ? `${method.type} ${methodName}() => ${formatBody(method)};` : ""}
  String describe() => '${type.value} \${${consumeValue(method, `${methodName}()`)}} ${legsField ? "$legs" : ""}';
  @override
  String toString() => describe();
}`,
    ],
  ];
  const holders = cell.holders.map(({ holder, use }, index): [start: string, declaration?: string] => {
    const read = uses[use];
    const addProbe = (probe: string) => `probes.add(${probe});`;
    switch (holder) {
      case "closure":
        return [addProbe(`() => ${read}`)];
      case "function tear-off":
        return [fn.exists && !argument ? addProbe(fnName) : ""];
      case "method tear-off":
        return [isMember(method).exists ? addProbe(`${object}.${methodName}`) : ""];
      case "timer":
        return [
          `Timer.periodic(Duration(milliseconds: 20), tick${index}_${cell[use].version}); ${addProbe(`ticks${index}.query`)}`,
          `final ticks${index} = QueryChannel();\nvoid tick${index}_${cell[use].version}(Timer _) => ticks${index}.respond(() => ${read});`,
        ];
      case "suspended call":
        return [
          `serve${index}(); ${addProbe(`channel${index}.query`)}`,
          `final channel${index} = QueryChannel();\nserve${index}() async {\n  await for (final response in channel${index}.requests) {\n    response.complete(${read});\n  }\n}`,
        ];
      case "isolate":
        return [
          addProbe(`await spawn(work${index})`),
          `work${index}(SendPort out) {\n  openRequestPort(out).listen((_) => out.send(${read}));\n}`,
        ];
      case "object":
        return [
          type.exists
            ? `{ final ${clause ? "Named" : "Object"} held = ${create}; ${addProbe(`() => ${clause ? "held.describe()" : "'$held'"}`)} }`
            : "",
        ];
      case "enum value":
        return [
          enumType.exists
            ? `{ final held = [Mode.${valueName}]; ${addProbe("() => held.first.weight")} }`
            : "",
        ];
      default:
        return [""];
    }
  });
  const hasItem = cell.hasObject && type.exists;
  const otherFile = `${id}_${cell.fileVersion}.dart`;
  const renderDeclarations = (isMoved: boolean) =>
    declarations
      .flatMap(([declaration, text]) => (declaration.exists && declaration.isMoved === isMoved ? text : []))
      .join("\n");
  const imports = "import 'dart:async';\nimport 'dart:isolate';\nimport 'helpers.dart';";
  return {
    [otherFile]: `${imports}\n${renderDeclarations(true)}\n`,
    [`${id}.dart`]: `${imports}
import '${otherFile}';
${renderDeclarations(false)}
${hasItem ? `final item = ${create};` : ""}
final probes = <FutureOr<Object?> Function()>[];
${holders.flatMap(([, declaration]) => declaration ?? []).join("\n")}
start() async {
  ${hasItem && field.exists ? `item.${fieldName} = ${formatValue(field, 41)};` : ""}
  ${variable.exists && cell.variableForm !== "const" ? `${variableName} = ${formatValue(variable, 42)};` : ""}
  ${holders.map(([start]) => start).join("\n  ")}
}
observe() async => [
  ${Object.values(uses).join(",\n  ")},
  ${hasItem ? "item.describe()," : ""}
  for (final probe in probes) await probe(),
];
`,
  };
}
