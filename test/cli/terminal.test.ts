/** @module-tag posix */
import { expect, test } from "vitest";
import { waitForSignalDelivery } from "../support/processes.ts";
import { Project } from "../support/project.ts";
import { SIGNAL_MAIN, createPollingProject } from "./support/fixtures.ts";
import { openShell } from "./support/shell.ts";

/** Runs `command` in a shell. `expectExit` checks its exit code, and that the terminal modes are restored. */
async function runInTerminal(project: Project, command = "hotdart run bin/main.dart") {
  const shell = await openShell(project.root);
  const modes = await shell.runCommand("stty -g");
  shell.typeText(`${command}\n`);
  async function expectExit(code: number) {
    const output = await shell.waitForPrompt();
    expect(await shell.runCommand("echo $?")).toBe(String(code));
    expect(await shell.runCommand("stty -g")).toBe(modes);
    return output;
  }
  return { ...shell, modes, expectExit };
}

test("keys work without Enter and after Ctrl+Z, and the terminal modes are restored", async () => {
  const project = createPollingProject();
  const shell = await runInTerminal(project, `"$NODE" "$CLI_PATH" run --no-watch bin/main.dart`);
  const { typeText, waitForOutput } = shell;
  await waitForOutput(/\[32mStarted in \d+ ms\./, /Keys: r reload/, /= 1 one/);
  project.editFile("lib/value.dart", "one", "two");
  typeText("r");
  await waitForOutput(/= 2 two/);

  typeText("h");
  const help = await waitForOutput(/Quit\r\n/);
  expect(help).toContain("Hot restart");
  expect(help).not.toMatch(/Debug Paint|Detach/);
  typeText("c");
  await waitForOutput(/\[2J/);

  typeText("\x1a");
  await shell.waitForPrompt();
  expect(await shell.runCommand("stty -g")).toBe(shell.modes);
  project.editFile("lib/value.dart", "two", "three");
  typeText("fg\nR");
  await waitForOutput(/= 1 three/);
  typeText("q");
  await shell.expectExit(0);
});

test("Ctrl+C terminates the program and the command, and NO_COLOR is respected", async () => {
  const shell = await runInTerminal(createPollingProject(), "NO_COLOR=1 hotdart run bin/main.dart");
  expect(await shell.waitForOutput(/q quit\./)).not.toMatch(/\[\d+m/);
  shell.typeText("\x03");
  expect(await shell.expectExit(130)).not.toMatch(/Restart|Waiting/);
});

test("Ctrl+C runs the program's handler once for each press", async () => {
  const shell = await runInTerminal(new Project({ "bin/main.dart": SIGNAL_MAIN }));
  await shell.waitForOutput(/listening/);
  shell.typeText("\x03");
  await shell.waitForOutput(/SIGINT 1/);
  await waitForSignalDelivery(shell.pid);
  shell.typeText("\x03");
  await shell.waitForOutput(/SIGINT 2/);
  // A VM that exits normally restores line mode, which must not block the next key.
  shell.typeText("R");
  expect((await shell.waitForOutput(/listening/, /Restarted/)).match(/SIG\w+ \d/g)).toEqual(["SIGTERM 3"]);
  shell.typeText("q");
  await shell.expectExit(0);
});

test("a background job reloads without reading the terminal", async () => {
  const project = createPollingProject();
  const shell = await runInTerminal(project, `"$NODE" "$CLI_PATH" run bin/main.dart &`);
  await shell.waitForOutput(/= 1 one/, /Watching/);
  project.editFile("lib/value.dart", "one", "two");
  await shell.waitForOutput(/= 2 two/, /Reloaded/);
  shell.typeText("kill $!; wait $!\n");
  await shell.expectExit(143);
});

const PROMPTING_MAIN = `import 'dart:io';

void main() {
  print('terminal \${stdin.hasTerminal} \${stdout.hasTerminal}, lines \${stdin.lineMode}, echo \${stdin.echoMode}');
  print('got \${stdin.readLineSync()}');
  stdin.echoMode = false;
  print('secret?');
  stdin.readLineSync();
  exit(5);
}
`;

test("a program that uses stdin has exclusive use of the terminal while it runs", async () => {
  const shell = await runInTerminal(new Project({ "bin/main.dart": PROMPTING_MAIN }));
  const { typeText, waitForOutput } = shell;
  async function submitFirstInput(...extraPatterns: RegExp[]) {
    const output = await waitForOutput(/echo \w+\r/, ...extraPatterns);
    expect(output).toContain("terminal true true, lines true, echo true");
    typeText("qRr\n");
    await waitForOutput(/got qRr/, /secret\?/);
    return output;
  }
  const [, pid] = /Restart: kill -USR2 (\d+)/.exec(await submitFirstInput(/Quit: Ctrl\+C/))!;

  // The first run is terminated with echo off, which the second must not inherit.
  process.kill(Number(pid), "SIGUSR2");
  await submitFirstInput();
  typeText("hidden\n");
  expect(await waitForOutput(/exited with code 5\. Waiting for a change\. Press R/)).not.toContain("hidden");

  typeText("R");
  await submitFirstInput();
  typeText("\x03");
  await shell.expectExit(130);
});

test("a slow step shows a progress line, which is erased", async () => {
  // The hook blocks the launch until the test has read the progress line.
  const hook =
    "import 'dart:io';\nvoid main() { while (!File('unblock').existsSync()) sleep(Duration(milliseconds: 20)); exit(1); }";
  const project = new Project({ "bin/main.dart": "void main() {}", "hook/build.dart": hook });
  const shell = await runInTerminal(project);
  await shell.waitForOutput(/Running build hooks\.\.\. \d+\.\d s/);
  project.writeFile("unblock", "");
  // oxlint-disable-next-line no-control-regex -- ANSI escape sequences
  expect(await shell.expectExit(1)).toMatch(/\r\x1b\[K\x1b\[31mNot started/);
});
