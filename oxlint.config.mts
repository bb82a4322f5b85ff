import { defineConfig, type OxlintOverride } from "oxlint";

const leaves = ["system", "syntax"];
const clients = [...leaves, "sdk", "compiler", "vm"];
const core = [...clients, "analysis", "reloaders", "targets", "reload"];

/** The directories that each directory of `src/` may import, besides itself. */
const ALLOWED_IMPORTS = {
  system: [],
  syntax: [],
  sdk: leaves,
  compiler: [...leaves, "sdk"],
  vm: [...leaves, "sdk"],
  analysis: clients,
  reloaders: [...clients, "analysis"],
  targets: [...clients, "analysis", "reloaders"],
  reload: core,
  debug: core,
  cli: [...core, "debug"],
  editor: [...core, "debug"],
};

/** An import leaves `directory` when it has one more `../` than the importing file's `depth` in it. */
function createLayerRule(directory: string, imports: string[], depth: number): OxlintOverride {
  const allowed = [...new Set([directory, ...imports])];
  const sourceRoot = "../".repeat(depth + 1);
  const exceptions = [...allowed.map((name) => `${name}/**`), "../package.json"];
  const otherLayers = {
    group: [`${sourceRoot}**`, ...exceptions.map((path) => `!${sourceRoot}${path}`)],
    message: `src/${directory} may import only ${allowed.join(", ")}.`,
  };
  const editorApi = {
    regex: "^vscode(-languageclient(/.*)?)?$",
    message: "Only src/editor may import the editor's API.",
  };
  const uriConversions = { regex: "^node:url$", message: "Convert paths and URIs with system/file-uris.ts." };
  const patterns = [
    otherLayers,
    ...(directory === "editor" ? [] : [editorApi]),
    ...(directory === "system" ? [] : [uriConversions]),
  ];
  return {
    files: [`src/${directory}/${"*/".repeat(depth)}*.ts`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
}

function enableRules(prefix: string, names: string): Record<string, "error"> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [prefix + name, "error"]));
}

const TYPE_AWARE_RULES = `await-thenable no-array-delete no-base-to-string no-deprecated
  no-duplicate-type-constituents no-for-in-array no-implied-eval no-meaningless-void-operator
  no-misused-promises no-misused-spread no-redundant-type-constituents no-unnecessary-boolean-literal-compare
  no-unnecessary-condition no-unnecessary-template-expression no-unnecessary-type-arguments
  no-unnecessary-type-assertion no-unnecessary-type-conversion no-unnecessary-type-parameters no-unsafe-argument
  no-unsafe-assignment no-unsafe-call no-unsafe-class-instance-assignment no-unsafe-enum-comparison
  no-unsafe-member-access no-unsafe-return no-unsafe-unary-minus no-useless-default-assignment only-throw-error
  prefer-promise-reject-errors prefer-reduce-type-parameter prefer-return-this-type related-getter-setter-pairs
  require-array-sort-compare require-await restrict-plus-operands restrict-template-expressions unbound-method
  use-unknown-in-catch-callback-variable`;

export default defineConfig({
  plugins: ["typescript", "import", "oxc"],
  options: { typeAware: true, denyWarnings: true, reportUnusedDisableDirectives: "error" },
  categories: { correctness: "error" },
  rules: {
    "import/no-cycle": ["error", { ignoreTypes: false }],
    ...enableRules(
      "",
      `no-array-constructor no-case-declarations no-empty no-fallthrough no-prototype-builtins no-regex-spaces
      no-useless-assignment no-useless-constructor no-var prefer-const prefer-rest-params prefer-spread
      preserve-caught-error import/no-duplicates`,
    ),
    ...enableRules(
      "typescript/",
      `ban-ts-comment no-dynamic-delete no-empty-object-type no-explicit-any no-extraneous-class no-namespace
      no-floating-promises no-non-null-assertion no-require-imports no-unsafe-function-type unified-signatures ${TYPE_AWARE_RULES}`,
    ),
    "typescript/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "typescript/restrict-template-expressions": [
      "error",
      { allowAny: false, allowBoolean: false, allowNullish: false, allowRegExp: false },
    ],
    "typescript/return-await": ["error", "error-handling-correctness-only"],
  },
  overrides: [
    {
      files: ["src/**/*.ts"],
      rules: {
        "typescript/explicit-function-return-type": ["error", { allowExpressions: true }],
        // The type library for `using` also declares these, which the editor's Node 22 lacks.
        "no-restricted-globals": ["error", "DisposableStack", "AsyncDisposableStack", "SuppressedError"],
      },
    },
    {
      // Tests have no type annotations, and a wrong `!` fails the test.
      files: ["test/**/*.ts", "**/*.mjs"],
      rules: Object.fromEntries(
        `${TYPE_AWARE_RULES} no-confusing-void-expression return-await no-non-null-assertion`
          .split(/\s+/)
          .map((name) => [`typescript/${name}`, "off"]),
      ),
    },
    ...Object.entries(ALLOWED_IMPORTS).flatMap(([directory, imports]) =>
      [0, 1, 2, 3].map((depth) => createLayerRule(directory, imports, depth)),
    ),
  ],
});
