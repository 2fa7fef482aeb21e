import { readFileSync, readSync, type Stats, statSync } from "node:fs";
import { cannot, explain, type Verb } from "./failures.ts";
import { store } from "./store.ts";
import { sizeOf } from "./wording.ts";

/** Changing a file takes several copies of it in memory. */
const MAX_BYTES = 64e6;

/** A file as the model named it, where it really is, and what is being done to it. */
export type Target = { verb: Verb; path: string; real: string };

/** Asked before a file is opened, since opening a FIFO or a device can block or have effects. */
export function demandRegular(stats: Stats, { verb, path }: Target): void {
  if (stats.isFile()) return;
  const special = stats.isFIFO() ? "named pipe (FIFO)" : stats.isSocket() ? "socket" : "device";
  throw cannot(verb, path, "not_a_file", `it is a ${stats.isDirectory() ? "folder" : special}, not a regular file`);
}

/** Up to `length` bytes; fewer only where the file ends. */
export function readAt(fd: number, position: number, length: number, into = Buffer.allocUnsafe(length)): Buffer {
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, into, filled, length - filled, position + filled);
    if (count === 0) break;
    filled += count;
  }
  return into.subarray(0, filled);
}

/** All of a file that is about to be changed, or nothing if there is none. */
export function load(target: Target): Buffer | undefined {
  try {
    const stats = statSync(target.real, { throwIfNoEntry: false });
    if (!stats) return undefined;
    demandRegular(stats, target);
    demandWithinLimit(stats.size, target);
    return readFileSync(target.real);
  } catch (error) {
    return explain(error, target.verb, target.path);
  }
}

export function save(target: Target, bytes: Buffer): void {
  demandWithinLimit(bytes.length, target);
  try {
    store.replace(target.real, bytes);
  } catch (error) {
    explain(error, target.verb, target.path);
  }
}

function demandWithinLimit(size: number, { verb, path }: Target): void {
  if (size <= MAX_BYTES) return;
  throw cannot(
    verb,
    path,
    "too_large",
    `${sizeOf(size)} is over the limit of ${sizeOf(MAX_BYTES)}; use a shell command`,
  );
}
