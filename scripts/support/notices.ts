import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import type { Metafile } from "esbuild";
import { projectRoot } from "./project.ts";

/** Returns the name, version and license text of each library that has code in the bundles of `metafile`. */
export async function collectLicenseNotices(metafile: Metafile): Promise<string> {
  const packageDirectories = Object.values(metafile.outputs)
    .flatMap((output) => Object.keys(output.inputs))
    .flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = await Promise.all(
    [...new Set(packageDirectories)].map((directory) =>
      readLicenseNotice(path.resolve(projectRoot, directory)),
    ),
  );
  return ["hotdart includes these libraries.", ...notices.sort()].join(`\n\n${"-".repeat(80)}\n`) + "\n";
}

async function readLicenseNotice(directory: string): Promise<string> {
  const readPackageFile = (file: string): Promise<string> => readFile(path.join(directory, file), "utf8");
  const manifest = JSON.parse(await readPackageFile("package.json")) as { name: string; version: string };
  const licenseFiles = (await readdir(directory)).filter((file) =>
    /^(licen[cs]e|copying|notice)/i.test(file),
  );
  if (licenseFiles.length === 0)
    throw new Error(
      `${manifest.name} is bundled, but ${directory} has no license file to distribute with it.`,
    );
  const texts = await Promise.all(licenseFiles.map(readPackageFile));
  return [`${manifest.name} ${manifest.version}`, ...texts.map((text) => text.trim())].join("\n\n");
}
