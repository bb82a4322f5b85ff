// The only conversions between paths and URIs. `platform` is `path.win32` or `path.posix`.
import nodePath from "node:path";
import { unescape } from "node:querystring";
import { fileURLToPath, pathToFileURL } from "node:url";
import { normalizePath } from "./paths.ts";

/** On Windows, the form of a POSIX path of another machine: it has a root, but no drive or server. */
const DRIVELESS_PATH = /^\\(?!\\)/;
const LEADING_DRIVE = /^\/(?=[a-z]:)/i;

/** Returns the `file:` URI of `path`. A trailing separator is kept. */
export function convertPathToUri(path: string, platform = nodePath): string {
  const isWindows = platform.sep === "\\";
  if (isWindows && DRIVELESS_PATH.test(path))
    return pathToFileURL(path.replaceAll("\\", "/"), { windows: false }).href;
  return pathToFileURL(path, { windows: isWindows }).href;
}

/** Returns the normalized path of `uri`, which may be relative to `basePath`. Returns undefined for `dart:io` and the like. */
export function resolveFileUri(uri: string, basePath?: string, platform = nodePath): string | undefined {
  try {
    const url = new URL(uri, basePath && convertPathToUri(basePath, platform));
    const windows = platform.sep === "\\" && (url.host !== "" || LEADING_DRIVE.test(unescape(url.pathname)));
    const path = fileURLToPath(url, { windows });
    return windows
      ? normalizePath(path, platform)
      : nodePath.posix.resolve(path).replaceAll("/", platform.sep);
  } catch {
    return undefined;
  }
}

/** Resolves the path component of a URI, as Dart's tools print it: `lib/my%20file.dart` or `/C:/app/main.dart`. */
export function resolveUriPath(uriPath: string, directory: string, platform = nodePath): string {
  const path = unescape(uriPath);
  if (/^\/(?!\/)/.test(path)) return parseForeignPath(path, platform);
  return normalizePath(platform.resolve(directory, path), platform);
}

/** Returns an absolute `path` of any system in the form that `resolveFileUri` gives its URI on this one. */
export function parseForeignPath(path: string, platform = nodePath): string {
  const isWindowsPath = /^([a-z]:|\\)/i.test(path);
  const uri = convertPathToUri(path, isWindowsPath ? nodePath.win32 : nodePath.posix);
  return resolveFileUri(uri, undefined, platform) ?? normalizePath(path, platform);
}

/**
 * Escapes the colon after a drive letter. The compiler's multi-root file system resolves a URI's path, without its
 * first slash, against each root, and would take `C:` for a scheme.
 */
export function escapeDriveLetter(uri: string): string {
  return uri.replace(/^(file:\/\/\/[^/:]*):/, "$1%3A");
}

/** Returns `uri` as an argument of the compiler, which drops the server from a `file:` URI but not from a UNC path. */
export function formatCompilerInput(uri: string, platform = nodePath): string {
  return /^file:\/\/[^/]/.test(uri) ? (resolveFileUri(uri, undefined, platform) ?? uri) : uri;
}

/** Splits the URI of `path` into the UNC server, which is empty for a local file, and the unescaped rest. */
export function splitFileUri(path: string, platform = nodePath): { server: string; uriPath: string } {
  const { host, pathname } = new URL(convertPathToUri(path, platform));
  return { server: host, uriPath: unescape(pathname) };
}
