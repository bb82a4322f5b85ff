import { defineConfig } from "vitest/config";

const editorTests = "test/editor/**/*.test.ts";
const tags = [
  {
    name: "posix",
    description: "Needs signals, file modes, a shell or code-server",
    skip: process.platform === "win32",
  },
  { name: "linux", description: "Needs namespaces or /proc", skip: process.platform !== "linux" },
];
const sharedOptions = { testTimeout: 120_000, hookTimeout: 120_000, tags };

export default defineConfig({
  test: {
    globalSetup: "test/setup/dart.ts",
    projects: [
      {
        test: {
          name: "core",
          include: ["test/**/*.test.ts"],
          exclude: [editorTests],
          maxWorkers: 2,
          ...sharedOptions,
        },
      },
      {
        // The engine tests again, without any reliance on SDK internals. The other files test only those.
        test: {
          name: "safe mode",
          include: ["test/engine/{changes,recovery,regressions,reload,sequences}.test.ts"],
          env: { HOTDART_TEST_SAFE_MODE: "1" },
          maxWorkers: 2,
          ...sharedOptions,
        },
      },
      {
        // An editor and its browser fill both cores, so these run after the rest, one file at a time.
        test: {
          name: "editor",
          include: [editorTests],
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          ...sharedOptions,
        },
      },
    ],
  },
});
