import path from "node:path";
import * as esbuild from "esbuild";
import { writeFileAtomically } from "./support/atomic-write.ts";
import { reportScriptFailure } from "./support/failure.ts";
import { collectLicenseNotices } from "./support/notices.ts";
import { resolveProjectPath, projectRoot } from "./support/project.ts";

/**
 * The entry point of each bundle. An import of another bundle's entry point loads that bundle from the same
 * directory, so `await import(...)` keeps a large module off the startup path. Each bundle has its own copy
 * of every other module: share no classes or module state between bundles.
 */
const ENTRY_POINTS = {
  extension: "src/editor/extension.ts",
  core: "src/editor/core.ts",
  reloads: "src/editor/reloads/page/main.ts",
  language: "src/editor/language/client.ts",
  cli: "src/cli/main.ts",
  "cli-actions": "src/cli/actions.ts",
  "cli-adapter": "src/cli/adapter.ts",
};

export type BundleName = keyof typeof ENTRY_POINTS;

const BUNDLE_NAMES = Object.keys(ENTRY_POINTS) as BundleName[];

/** Writes each of `bundles`, its `<name>-*` bundles and the third-party licenses to `outputDirectory`. */
export async function buildBundles(
  outputDirectory = resolveProjectPath("dist"),
  bundles = BUNDLE_NAMES,
): Promise<void> {
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: projectRoot,
    entryPoints: BUNDLE_NAMES.filter((name) =>
      bundles.some((requested) => name === requested || name.startsWith(`${requested}-`)),
    ).map((name) => ({ in: ENTRY_POINTS[name], out: name })),
    outdir: outputDirectory,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node22.15",
    minify: true,
    // Compiles `import()` to `require`, which avoids the startup cost of Node's ES module loader.
    supported: { "dynamic-import": false },
    // `ws` works without its two native add-ons.
    external: ["vscode", "bufferutil", "utf-8-validate"],
    plugins: [siblingBundlesPlugin, sharedVscodeImportPlugin],
    metafile: true,
    write: false,
  });
  for (const { path: file, text } of outputFiles) {
    if (path.basename(file) !== "cli.js") await writeFileAtomically(file, text);
    else await writeFileAtomically(file, text.replace(/^(#!.*\n)?/, "#!/usr/bin/env node\n"), 0o755);
  }
  await writeFileAtomically(
    path.join(outputDirectory, "THIRD-PARTY-NOTICES.txt"),
    await collectLicenseNotices(metafile),
  );
}

const siblingBundlesPlugin: esbuild.Plugin = {
  name: "sibling-bundles",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path: specifier, resolveDir, kind }) => {
      const file = path.resolve(resolveDir, specifier).replace(/(\.[jt]s)?$/, ".ts");
      const sibling = BUNDLE_NAMES.find((name) => resolveProjectPath(ENTRY_POINTS[name]) === file);
      return sibling && kind !== "entry-point" ? { path: `./${sibling}.js`, external: true } : undefined;
    });
  },
};

/**
 * Shares one import of `vscode`. Otherwise each `import * as vscode` copies the API object during activation.
 */
const sharedVscodeImportPlugin: esbuild.Plugin = {
  name: "shared-vscode-import",
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/, namespace: "file" }, ({ kind }) =>
      kind === "import-statement" ? { path: "vscode", namespace: "editor" } : undefined,
    );
    bundler.onLoad({ filter: /^vscode$/, namespace: "editor" }, () => ({
      contents: 'export * from "vscode";',
    }));
  },
};

if (import.meta.main) buildBundles().catch(reportScriptFailure);
