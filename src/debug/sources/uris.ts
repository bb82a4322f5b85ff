import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Program } from "../../reload/program.ts";
import { PACKAGE_CONFIG, Packages } from "../../sdk/packages.ts";
import { convertPathToUri, resolveFileUri } from "../../system/file-uris.ts";
import { containsPath, findNearestFile, getCanonicalPath } from "../../system/paths.ts";

const SDK_URI_PREFIX = "org-dartlang-sdk:///sdk/";
const EXTERNAL_DIRECTORY =
  /[\\/](\.pub-cache|Pub[\\/]Cache|hosted[\\/]pub\.[^\\/]+|packages[\\/]flutter(_\w+)?[\\/]lib)[\\/]/;

/** Maps between the VM's URIs and the client's paths. */
export class UriResolver {
  private pathsByUri = new Map<string, string>();
  private packages: Packages | undefined;
  /** Maps the program's path for a file to the client's, which may differ. */
  private readonly clientPaths = new Map<string, string>();

  constructor(private readonly program: Program) {}

  /** Returns the program's path for `uri`. */
  resolvePath(uri: string): string | undefined {
    if (uri.startsWith("dart:") || uri.startsWith(SDK_URI_PREFIX)) return this.resolveSdkUri(uri);
    const { sources } = this.program;
    if (sources.get(this.pathsByUri.get(uri) ?? "")?.uri !== uri) {
      this.pathsByUri = new Map(Array.from(sources, ([path, source]) => [source.uri, path]));
    }
    const path = this.pathsByUri.get(uri);
    return path ?? (uri.startsWith("package:") ? this.resolvePackageUri(uri) : resolveFileUri(uri));
  }

  /** Returns the client's path for `uri`, if the file exists locally. */
  resolveClientPath(uri: string): string | undefined {
    const path = this.resolvePath(uri);
    return path && existsSync(path) ? (this.clientPaths.get(path) ?? path) : undefined;
  }

  /** Returns the VM's `uri` for `clientPath`, and the loaded `text` if hotdart compiled the file. */
  resolveScript(clientPath: string): { path: string; uri: string; text?: string } {
    const path = this.program.findSourcePath(clientPath) ?? clientPath;
    const source = this.program.sources.get(path);
    if (source) {
      this.clientPaths.set(path, clientPath);
      return { path, ...source };
    }
    const [sdkRoot, canonicalPath] = [this.program.sdk.root, getCanonicalPath(path)];
    if (!containsPath(sdkRoot, canonicalPath)) return { path, uri: convertPathToUri(path) };
    return { path, uri: SDK_URI_PREFIX + relative(sdkRoot, canonicalPath).replaceAll("\\", "/") };
  }

  getOrigin(uri: string): "user" | "package" | "sdk" {
    if (/^(dart|org-dartlang-sdk):/.test(uri)) return "sdk";
    if (!uri.startsWith("package:")) return "user";
    const path = this.resolvePath(uri);
    if (path === undefined || EXTERNAL_DIRECTORY.test(path)) return "package";
    const { PUB_CACHE = process.env.PUB_CACHE } = this.program.options.env;
    return PUB_CACHE && containsPath(PUB_CACHE, path) ? "package" : "user";
  }

  private resolvePackageUri(uri: string): string | undefined {
    const { program, cwd } = this.program.options;
    try {
      this.packages ??= Packages.loadConfig(findNearestFile(program || cwd, PACKAGE_CONFIG));
      return this.packages.resolveUri(uri);
    } catch {
      // The package config may be partially written. If it stays invalid, the next reload reports that.
      return undefined;
    }
  }

  private resolveSdkUri(uri: string): string {
    const { root } = this.program.sdk;
    if (uri.startsWith(SDK_URI_PREFIX)) return join(root, uri.slice(SDK_URI_PREFIX.length));
    const [library = "", ...segments] = uri.slice("dart:".length).split("/");
    if (library.endsWith("-patch")) return join(root, "lib", "_internal", "vm", "lib", ...segments);
    const directory = library.replace(/^_/, "");
    return join(root, "lib", directory, ...(segments.length > 0 ? segments : [`${directory}.dart`]));
  }
}
