import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { expect, test } from "vitest";
import { launchProgram, testOptimization } from "../support/program.ts";
import { createQueryProject, createPackageConfig, createValueSource } from "../support/project.ts";

const watch = { watch: true };

test("twenty files that another process rewrites cause one reload", async () => {
  const names = Array.from({ length: 20 }, (_, index) => `f${index}`);
  const project = createQueryProject({
    ...Object.fromEntries(names.map((name) => [`lib/${name}.dart`, `int ${name}() { return 0; }`])),
    ...Object.fromEntries(names.map((name) => [`new/${name}.dart`, `int ${name}() { return 1; }`])),
    "lib/value.dart": `${names.map((name) => `import '${name}.dart';`).join("")}
String value() => '\${${names.map((name) => `${name}()`).join("+")}}';`,
  });
  const { program, reports, sendQuery } = await launchProgram(project, watch);
  const copyScript = 'fs.cpSync("new", "lib", { recursive: true })';
  await once(spawn(process.execPath, ["--eval", copyScript], { cwd: project.root }), "exit");
  expect((await reports.waitForNext()).files).toHaveLength(20);
  expect(await sendQuery()).toBe("1 20");
  await program.stop();
  expect(reports.items).toHaveLength(1);
});

test("a change is detected for every method of writing a file", async () => {
  const project = createQueryProject({}, { name: "my app é 100%" });
  const path = project.getPath("lib/value.dart");
  const { reports, sendQuery } = await launchProgram(project, watch);
  const writers: Record<string, (text: string) => void> = {
    "same size and mtime": (text) => {
      const { atime, mtime } = statSync(path);
      writeFileSync(path, text);
      utimesSync(path, atime, mtime);
    },
    "renamed over": (text) => {
      writeFileSync(`${path}~`, text);
      renameSync(`${path}~`, path);
    },
    "renamed to a backup first": (text) => {
      renameSync(path, `${path}.bak`);
      writeFileSync(path, text);
    },
    "with a BOM and CRLF": (text) => writeFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`),
    "directory replaced": (text) => {
      cpSync(project.getPath("lib"), project.getPath("lib2"), { recursive: true });
      project.writeFile("lib2/value.dart", text);
      renameSync(project.getPath("lib"), project.getPath("old"));
      renameSync(project.getPath("lib2"), project.getPath("lib"));
    },
    "in the new directory": (text) => writeFileSync(path, text),
    "replaced by a symlink": (text) => {
      project.writeFile("../elsewhere/real.dart", text);
      rmSync(path);
      symlinkSync(project.getPath("../elsewhere/real.dart"), path);
    },
    "through the symlink": (text) => project.writeFile("../elsewhere/real.dart", text),
  };
  for (const [index, [method, writeSource]] of Object.entries(writers).entries()) {
    writeSource(createValueSource(`v-${index}`));
    expect(await reports.waitForNext(), method).toMatchObject({ outcome: "applied", files: [path] });
    expect(await sendQuery(), method).toBe(`${index + 1} v-${index}`);
  }
});

test("a source over the size limit is rejected, and the program keeps running", async () => {
  const project = createQueryProject();
  const { reports, sendQuery } = await launchProgram(project, watch);
  truncateSync(project.getPath("lib/value.dart"), 65 * 2 ** 20);
  expect((await reports.waitForNext()).problems[0]?.message).toMatch(
    /value\.dart is larger than the limit of 64 MB/,
  );
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("1 two");
});

test("a generated part that is created later is loaded with no further action", async () => {
  const project = createQueryProject();
  const { reports, sendQuery } = await launchProgram(project, watch);
  project.writeFile("lib/value.dart", "part 'value.g.dart';\nString value() => _$generated;\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "compileError" });
  project.writeFile("lib/value.g.dart", "part of 'value.dart';\nconst _$generated = 'made';\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });
  expect(await sendQuery()).toBe("1 made");
});

test("a change of the package config is used, and its dependencies are watched", async () => {
  const project = createQueryProject({
    "../dep1/lib/dep.dart": "const dep = 'first';",
    "../dep2/lib/dep.dart": "const dep = 'second';",
  });
  const { program, reports, sendQuery } = await launchProgram(project, watch);
  project.writeFile("lib/value.dart", "import 'package:dep/dep.dart';\nString value() => dep;\n");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "compileError" });
  for (const [count, directory, text] of [
    [1, "dep1", "first"],
    [2, "dep2", "second"],
  ] as const) {
    project.writeFile(".dart_tool/package_config.json", createPackageConfig({ dep: `../../${directory}` }));
    expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });
    expect(await sendQuery()).toBe(`${count} ${text}`);
  }
  project.editFile("../dep2/lib/dep.dart", "second", "edited");
  expect(await reports.waitForNext()).toMatchObject({ outcome: "applied" });

  const config = project.readFile(".dart_tool/package_config.json");
  project.writeFile(".dart_tool/package_config.json", "{ nope");
  expect((await reports.waitForNext()).problems[0]?.message).toMatch(
    /not a valid package config.*dart pub get/,
  );
  project.writeFile(".dart_tool/package_config.json", config);
  expect(await reports.waitForNext()).toMatchObject({ outcome: "unchanged" });
  expect([await sendQuery(), program.status]).toEqual(["3 edited", "live"]);
});

test("a save, the watcher and a request cause one reload in total, and unchanged text causes none", async () => {
  const project = createQueryProject();
  const { program, reports, sendQuery } = await launchProgram(project, watch);
  project.writeFile("lib/value.dart", createValueSource("one"));
  program.reloadIfChanged();
  await sendQuery();
  project.writeFile("lib/value.dart", createValueSource("two"));
  program.reloadIfChanged();
  expect(await program.reload()).toMatchObject({ outcome: "applied" });
  await program.restart();
  expect(reports.items.map(({ outcome }) => outcome)).toEqual(["applied", "restarted"]);
});

test("writes that a front end announces cause one reload, and those that it suppresses cause none", async () => {
  const project = createQueryProject();
  const { program, reports, sendQuery } = await launchProgram(project, watch);
  const savedAll = Promise.withResolvers<void>();
  program.deferReloads(savedAll.promise);
  project.writeFile("lib/value.dart", createValueSource("two"));
  expect(await sendQuery()).toBe("1 one");
  project.editFile("bin/main.dart", "++count", "count += 10");
  savedAll.resolve();
  expect((await reports.waitForNext()).files).toHaveLength(2);

  program.shouldReload = () => false;
  project.writeFile("lib/value.dart", createValueSource("three"));
  while (program.status !== "outdated") await once(program, "status");
  expect(await sendQuery()).toBe("11 two");
  program.reloadIfChanged();
  await reports.waitForNext();
  expect(await sendQuery()).toBe("21 three");
});

testOptimization(
  "a project that is opened through a symlink accepts speculative compiles by either path",
  async () => {
    const project = createQueryProject();
    mkdirSync(project.getPath("../links"));
    symlinkSync(project.root, project.getPath("../links/app"));
    const { program, reports } = await launchProgram(project, {
      ...watch,
      program: project.getPath("../links/app/bin/main.dart"),
    });
    expect(
      await program.compileUnsavedText(project.getPath("lib/value.dart"), createValueSource("two")),
    ).toBe(true);
    project.writeFile("lib/value.dart", createValueSource("two"));
    expect((await reports.waitForNext()).files).toEqual([project.getPath("../links/app/lib/value.dart")]);
  },
);
