// Separate from the options, so that the command's help does not load the validator.
export const RUN_MODES = ["jit", "app-jit", "aot"] as const;
export const FLUTTER_MODES = ["debug", "profile", "release"] as const;
export const ARTIFACT_KINDS = ["kernel", "jit-snapshot", "aot-snapshot", "exe"] as const;

export type ArtifactKind = (typeof ARTIFACT_KINDS)[number];
