import { basename } from "node:path";
import { expect, test } from "vitest";
import { launchProgram } from "../support/program.ts";
import { Project } from "../support/project.ts";

const FILES = {
  "lib/config.dart": `const port = 1;
const title = 'a';
const depth = 1;
const unread = 1;
const hidden = 1;
class Limits { static const max = 1; }
String banner() => 'a';
String routes() => 'a';
String again() => 'a';
class Site {
  String get pages => 'a';
  String get footer => 'a';
}
`,
  "lib/barrel.dart": "export 'config.dart';",
  "lib/state.dart": `import 'barrel.dart' as c;
import 'elsewhere.dart';
part 'state_part.dart';
const heading = '\${c.title}!';
class Page { static var words = [heading]; }
final later = [c.unread];
final unrelated = [hidden];
final top = c.banner();
var seen = '';
void setUp() { seen = '\${c.depth} \${c.routes()}'; }
void rebuild() { c.again(); }
`,
  "lib/state_part.dart":
    "part of 'state.dart';\nfinal limits = [c.Limits.max];\nrender(c.Site site) => () => site.footer;",
  "lib/elsewhere.dart": "const hidden = 5;\nsameName(dynamic book) => () => book.pages;",
  "bin/main.dart": `import 'dart:io';
import 'package:app/barrel.dart';
import 'package:app/state.dart';
main() async {
  final hidden = [port, Page.words, unrelated, top, limits, Site().pages, Site().footer];
  setUp();
  rebuild();
  print('started $hidden');
  await stdin.drain();
}`,
};

const EDITS: [from: string, to: string, expected: string[]][] = [
  ["port = 1", "port = 2", ["config.dart:1 main"]],
  ["title = 'a'", "title = 'b'", ["config.dart:2 Page.words"]],
  ["depth = 1", "depth = 2", ["config.dart:3 setUp"]],
  ["unread = 1", "unread = 2", []],
  ["hidden = 1", "hidden = 2", []],
  ["max = 1", "max = 2", ["config.dart:6 limits"]],
  ["banner() => 'a'", "banner() => 'b'", ["config.dart:7 top"]],
  ["routes() => 'a'", "routes() => 'b'", ["config.dart:8 routes"]],
  ["again() => 'a'", "again() => 'b'", []],
  ["pages => 'a'", "pages => 'b'", ["config.dart:11 Site.pages"]],
  ["footer => 'a'", "footer => 'b'", []],
];

test("an edit is traced to the variables and the main of other files, until it is undone", async () => {
  const project = new Project(FILES);
  const { program, output } = await launchProgram(project, { afterReload: "rebuild()" });
  await output.waitForLine(/^started/);
  const editAndListStaleCode = async (from: string, to: string) => {
    project.editFile("lib/config.dart", from, to);
    const { outcome, problems, needsRestart } = await program.reload();
    expect({ outcome, problems }).toEqual({ outcome: "applied", problems: [] });
    return needsRestart.map(({ path, line, name }) => `${basename(path)}:${line} ${name}`);
  };
  for (const [from, to, expected] of EDITS) {
    expect(await editAndListStaleCode(from, to), to).toEqual(expected);
    expect(await editAndListStaleCode(to, from), from).toEqual([]);
  }
});
