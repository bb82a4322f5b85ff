/** The language experiments that the invalidation analysis handles, and those that do not change the language. */
const KNOWN_EXPERIMENTS = new Set([
  "data-assets",
  "digit-separators",
  "dot-shorthands",
  "native-assets",
  "null-aware-elements",
  "primary-constructors",
  "private-named-parameters",
  "record-use",
  "wildcard-variables",
]);

/** Another experiment can make importers depend on more than signatures, as `const-functions` does on bodies. */
export function hasUnknownExperiment(flags: string[]): boolean {
  return flags
    .flatMap((flag) => /^--enable-experiment=(.*)$/.exec(flag)?.[1]?.split(",") ?? [])
    .some((name) => !KNOWN_EXPERIMENTS.has(name) && !name.startsWith("no-"));
}
