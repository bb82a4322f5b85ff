import { existsSync, readFileSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Packages } from "../sdk/packages.ts";
import {
  convertPathToUri,
  escapeDriveLetter,
  parseForeignPath,
  resolveFileUri,
  splitFileUri,
} from "../system/file-uris.ts";
import type { ServerSetup } from "./frontend-server.ts";
import { OverlayServer } from "./overlay-server.ts";
import type { CompileEnvironment } from "./program-edit.ts";
import { NO_OVERRIDES, type TextOverrides } from "./sources.ts";

/** Texts in memory that take precedence over the files on disk for the compiler, under the same URIs. */
export class Overlay {
  private readonly server = new OverlayServer((uriPath, isRead) => this.getContent(uriPath, isRead));
  /** Each path that has had an override. A request names only the path of its URI, and no UNC server. */
  private readonly pathsByUriPath = new Map<string, string>();
  private readonly packages: Packages;
  private readonly tempDirectory: string;
  /**
   * The compiler searches this before the server. During a compile without overrides it is a symlink to the root
   * directory, which saves up to two requests for each file.
   */
  private readonly bypassPath: string | undefined;
  private overrides = NO_OVERRIDES;
  private pendingFirstReads = new Map<string, string>();

  constructor({ sdk, packages }: CompileEnvironment, tempDirectory: string) {
    this.packages = packages;
    this.tempDirectory = tempDirectory;
    if (sdk.capabilities.overlayBypass && !packages.mapping) this.bypassPath = join(tempDirectory, "disk");
  }

  /** Returns the compiler's arguments and environment. `paths` are those that it reads outside of packages. */
  async createServerSetup(paths: string[]): Promise<ServerSetup> {
    const { origin, env } = await this.server.listening;
    const allPaths = [...paths, ...this.packages.all.map(({ root }) => root)];
    const uncServers = new Set(allPaths.flatMap((path) => splitFileUri(path).server || []));
    const roots = [
      ...(this.bypassPath ? [convertPathToUri(this.bypassPath)] : []),
      origin,
      ...uncServers.values().map((server) => `\\\\${server}\\`),
      "file:///",
    ];
    const args = roots.map((root) => `--filesystem-root=${root}`);
    return { args: ["--enable-http-uris", "--filesystem-scheme=file", ...args], env };
  }

  /** Writes the package config with escaped drive letters, and returns its path. Pub does not escape them. */
  writePackageConfig(): string {
    const formatUri = (directory: string): string =>
      escapeDriveLetter(convertPathToUri(join(directory, "/")));
    const packages = this.packages.all.map(({ name, root, lib, languageVersion }) => {
      const rootUri = formatUri(root);
      return { name, rootUri, packageUri: `./${formatUri(lib).slice(rootUri.length)}`, languageVersion };
    });
    const path = join(this.tempDirectory, "package_config.json");
    writeFileSync(path, JSON.stringify({ configVersion: 2, packages }));
    return path;
  }

  /** The compiler lists a source by its URI under the root in which it found it. Returns the URI that it looked for. */
  removeRoot(uri: string): string {
    const { bypassPath } = this;
    if (!bypassPath || !resolveFileUri(uri)?.startsWith(`${bypassPath}/`))
      return uri.replace(/^http:\/\/[^/]*/, "file://");
    // The compiler may escape other characters of the root than we do.
    const segments = uri.split("/").slice(convertPathToUri(bypassPath).split("/").length);
    return `file:///${segments.join("/")}`;
  }

  /** Returns the path of a result of `removeRoot`. */
  resolveSourceUri(uri: string): string | undefined {
    const path = resolveFileUri(uri);
    return path && (this.pathsByUriPath.get(splitFileUri(path).uriPath) ?? path);
  }

  /**
   * Applies `overrides` while `compile` runs. The first read of a path in `firstReads` returns that text.
   *
   * The compiler reads a changed file once to compare its declarations with the previous ones, and again to compile
   * it. If the first read returns the old text, it does not rebuild the importers. `planRebuild` decides when that
   * is correct.
   */
  async applyOverrides<T>(
    overrides: TextOverrides,
    firstReads: TextOverrides,
    compile: () => Promise<T>,
  ): Promise<T> {
    const paths = [...overrides.keys(), ...firstReads.keys()];
    for (const path of paths) this.pathsByUriPath.set(splitFileUri(path).uriPath, path);
    const linkPath = paths.length === 0 ? this.bypassPath : undefined;
    if (linkPath) symlinkSync("/", linkPath);
    this.overrides = overrides;
    this.pendingFirstReads = new Map(firstReads);
    try {
      return await compile();
    } finally {
      this.overrides = NO_OVERRIDES;
      this.pendingFirstReads.clear();
      if (linkPath && existsSync(linkPath)) unlinkSync(linkPath);
    }
  }

  dispose(): Promise<void> {
    return this.server.close();
  }

  private resolveRequestPath(uriPath: string): string {
    return this.pathsByUriPath.get(uriPath) ?? parseForeignPath(uriPath);
  }

  private getContent(uriPath: string, isRead: boolean): string | Buffer | undefined {
    const requestedPath = this.resolveRequestPath(uriPath);
    const path = this.packages.getLocalPath(requestedPath);
    const text = this.pendingFirstReads.get(path) ?? this.overrides.get(path);
    if (isRead) this.pendingFirstReads.delete(path);
    // A program that was compiled on another machine names its files by their paths there.
    return text ?? (path === requestedPath ? undefined : tryReadFile(path));
  }
}

/** The compiler reports a file that is missing or unreadable. */
function tryReadFile(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
