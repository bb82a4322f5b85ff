import { chmodSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { getExecutableName } from "../../scripts/tools/installed.ts";
import { findSdk, findSdkRoot } from "../../src/sdk/find-sdk.ts";
import { sdk } from "../support/program.ts";
import { Project } from "../support/project.ts";
import { writeToolScript } from "../targets/support.ts";

const createSdkFiles = (directory: string) => ({
  [`${directory}/bin/${getExecutableName("dart")}`]: "",
  [`${directory}/lib/core/core.dart`]: "",
});

test("an SDK can be specified by its root, its bin directory, its executable or a symlink", () => {
  const home = new Project({ "bin/other": "" }, { bare: true });
  symlinkSync(sdk.dart, home.getPath("bin/dart"));
  for (const path of [`${sdk.root}/`, ` ${sdk.root}/bin`, sdk.dart, home.getPath("bin/dart")]) {
    expect(findSdkRoot({ override: { path, optionName: "a setting" }, env: {} })).toBe(sdk.root);
  }
});

test("the setting takes precedence, then DART_SDK, PATH and the default install directories", () => {
  const directories = [
    "override",
    "variable",
    "flutter3/bin/cache/dart-sdk",
    ".asdf/installs/dart/3.12.0",
    ".asdf/installs/dart/3.9.0",
  ];
  const home = new Project(
    Object.assign({ "flutter3/bin/flutter": "" }, ...directories.map(createSdkFiles)),
    {
      bare: true,
    },
  );
  const env = { HOME: home.root, PATH: home.getPath("flutter3/bin"), DART_SDK: home.getPath("variable") };
  expect([
    findSdkRoot({
      env,
      override: { path: "override", optionName: "a setting" },
      projectDirectory: home.root,
    }),
    findSdkRoot({ env }),
    findSdkRoot({ env: { ...env, DART_SDK: "" } }),
    findSdkRoot({ env: { HOME: home.root } }),
  ]).toEqual(directories.slice(0, 4).map((directory) => home.getPath(directory)));
});

test(
  "the errors for an invalid directory and an unsupported SDK each name a remedy",
  { tags: "posix" },
  async () => {
    const home = new Project(createSdkFiles("old"), { bare: true });
    await expect(findSdk({ env: { DART_SDK: home.root } })).rejects.toThrow(
      /DART_SDK is .* not a Dart SDK\. Set it/,
    );
    home.writeFile("old/bin/dart", "#!/bin/sh\necho 'Dart SDK version: 3.9.4 (stable)'\n");
    chmodSync(home.getPath("old/bin/dart"), 0o755);
    await expect(findSdk({ env: { DART_SDK: home.getPath("old") } })).rejects.toThrow(
      /3\.9\.4, and hotdart needs 3\.11\.0/,
    );
  },
);

test("a project's FVM version precedes PATH, with or without its link", () => {
  const home = new Project(
    Object.assign(
      { "app/.fvmrc": '\uFEFF{ "flutter": "3.44.0" }', "app/bin/main.dart": "", "path/bin/dart.bat": "" },
      ...["fvm/versions/3.44.0", "cache/versions/3.44.0", "app/.fvm/flutter_sdk", "path"].map((flutterRoot) =>
        createSdkFiles(`${flutterRoot}/bin/cache/dart-sdk`),
      ),
    ),
    { bare: true },
  );
  const expectFlutterRoot = (flutterRoot: string, extraEnv = {}) => {
    const env = { HOME: home.root, PATH: `"${home.getPath("path/bin")}"`, ...extraEnv };
    expect(findSdkRoot({ env, packagePath: home.getPath("app/bin/main.dart") })).toBe(
      home.getPath(`${flutterRoot}/bin/cache/dart-sdk`),
    );
  };
  expectFlutterRoot("fvm/versions/3.44.0");
  expectFlutterRoot("cache/versions/3.44.0", { FVM_CACHE_PATH: home.getPath("cache") });
  expectFlutterRoot("path", { DART_SDK: home.getPath("path") });
  home.writeFile("app/.fvmrc", '{ "flutter": "3.44.0", "cachePath": "../cache" }');
  expectFlutterRoot("cache/versions/3.44.0");
  home.writeFile("app/.fvmrc", '{ "flutter": "uninstalled" }');
  expectFlutterRoot("app/.fvm/flutter_sdk");
  rmSync(home.getPath("app/.fvm"), { recursive: true });
  expectFlutterRoot("path");
  home.writeFile("app/.fvmrc", "{ flutter");
  expect(() => expectFlutterRoot("path")).toThrow(/\.fvmrc is not a valid FVM config/);
});

test("an SDK that is pinned in a directory of all users is ignored", { tags: "posix" }, () => {
  const shared = new Project({ ...createSdkFiles(".fvm/flutter_sdk"), "app/a.dart": "" }, { bare: true });
  const search = { env: { PATH: `${sdk.root}/bin` }, projectDirectory: shared.getPath("app") };
  expect(findSdkRoot(search)).toBe(shared.getPath(".fvm/flutter_sdk"));
  chmodSync(shared.root, 0o1777);
  expect(findSdkRoot(search)).toBe(sdk.root);
});

test("a Flutter SDK that has no Dart SDK yet fetches it through its launcher", async () => {
  const flutter = new Project(
    { "bin/flutter": "", "bin/internal/shared.sh": "", "bin/cache/.keep": "" },
    { bare: true },
  );
  const root = flutter.getPath("bin/cache/dart-sdk");
  const installLauncher = (code: string) => renameSync(writeToolScript(code), flutter.getPath("bin/dart"));
  const env = { PATH: flutter.getPath("bin") };
  installLauncher('console.error("curl: (6) no network"); process.exitCode = 1;');
  expect(findSdkRoot({ env })).toBe(root);
  await expect(findSdk({ env })).rejects.toThrow(/did not download one \(exit code 1\).*no network/s);

  installLauncher(`require("node:fs").symlinkSync(...${JSON.stringify([sdk.root, root, "junction"])});`);
  const messages: string[] = [];
  // The editor passes the root that it has found to the adapter.
  const override = { path: root, optionName: "sdkPath" };
  expect(await findSdk({ override, reportProgress: (message) => messages.push(message) })).toMatchObject({
    version: sdk.version,
  });
  expect(messages).toEqual([expect.stringContaining("downloading its Dart SDK")]);
});
