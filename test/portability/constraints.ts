// A module for `node --import`. It gives a hotdart process the restrictions of Windows and macOS.
import childProcess from "node:child_process";
import fs from "node:fs";
import { basename } from "node:path";

/** Windows refuses to delete a file that a Dart process or a virus scanner has open. */
const LOCKED_FILE = /\.dill[^\\/]*$/;
const POSIX_TOOL = /^(sh|bash|mkfifo|ps|stty|lsof)$/;
const { HOTDART_TEST_WATCH_DELAY_MS: watchDelayMs } = process.env;

function throwSystemError(code: string, path: unknown): never {
  throw Object.assign(new Error(`${code}: injected for ${String(path)}`), { code });
}

const { watch, rmSync, unlinkSync } = fs;
const refuseLockedFile = (remove: typeof rmSync) => (path: fs.PathLike, options?: fs.RmOptions) =>
  LOCKED_FILE.test(String(path)) ? throwSystemError("EBUSY", path) : remove(path, options);
Object.assign(fs, {
  symlinkSync: (_target: string, path: string) => throwSystemError("EPERM", path),
  rmSync: refuseLockedFile(rmSync),
  unlinkSync: refuseLockedFile(unlinkSync),
  // Without a delay, every event is dropped. A name has another case than the program's, as it may have on disk.
  watch: (path: string, listener: fs.WatchListener<string>) =>
    watch(path, (eventType, name) => {
      if (watchDelayMs) setTimeout(listener, Number(watchDelayMs), eventType, name?.toUpperCase() ?? null);
    }),
});

for (const method of ["spawn", "spawnSync", "execFile"] as const) {
  const original = childProcess[method] as (...args: unknown[]) => unknown;
  Object.assign(childProcess, {
    [method]: (file: string, ...args: unknown[]) =>
      original(POSIX_TOOL.test(basename(file)) ? `${file}.missing` : file, ...args),
  });
}
