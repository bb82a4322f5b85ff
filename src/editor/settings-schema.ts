/** The single declaration of the settings. `npm run reference` copies it to the manifest and the docs. */
export const SETTINGS = {
  reloadOnSave: {
    type: "string",
    enum: ["always", "manual", "never"],
    enumDescriptions: ["Every save reloads.", "An auto-save does not reload.", "No save reloads."],
    default: "always",
    scope: "resource",
    markdownDescription:
      "Which saves in this editor reload a running program. Writes by other programs follow the launch argument `watch`.",
  },
  compileAhead: {
    type: "boolean",
    default: true,
    scope: "resource",
    markdownDescription:
      "Compile while you type, so that a save only sends the finished code. Unsaved text never runs.",
  },
  sdkPath: {
    type: "string",
    default: "",
    scope: "machine-overridable",
    markdownDescription:
      "The directory of a Dart or Flutter SDK. When empty: `dart.sdkPath`, `DART_SDK`, the project's FVM version, `PATH`, then the default installation directories.",
  },
  languageServer: {
    type: "boolean",
    default: true,
    scope: "window",
    markdownDescription: "Run the SDK's language server. It never runs while Dart-Code is enabled.",
  },
} as const;

type Schema = typeof SETTINGS;

export type Settings = {
  [Key in keyof Schema]: Schema[Key] extends { enum: readonly (infer EnumValue)[] }
    ? EnumValue
    : { string: string; boolean: boolean }[Schema[Key]["type"]];
};
