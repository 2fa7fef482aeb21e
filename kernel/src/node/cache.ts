import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Changes whenever the file does. */
export function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${path}:${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`;
}

/** Something derived from a file. It only saves time, so a failure to read or write it is no error. */
export function cacheEntry(folder: string, key: string): { read(): Buffer | undefined; write(bytes: Buffer): void } {
  const path = join(folder, key.replace(/\W+/g, "_").slice(-200));
  return {
    read: () => attempt(() => readFileSync(path)),
    write: (bytes) =>
      attempt(() => {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(`${path}.${process.pid}`, bytes, { mode: 0o600 });
        renameSync(`${path}.${process.pid}`, path);
      }),
  };
}

export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
