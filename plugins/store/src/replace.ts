import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { realPath } from "./real-path.ts";

/**
 * Gives the file new content, all or nothing, and keeps its links, mode and owner. A new file gets `mode`, and its
 * folders are made.
 */
export function replace(path: string, content: string | Uint8Array, mode = 0o666): void {
  const target = realPath(path);
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (!old) {
    fs.mkdirSync(dirname(target), { recursive: true, mode: mode & 0o077 ? 0o777 : 0o700 });
    return swapIn(target, bytes, mode);
  }
  if (!old.isFile()) throw new Error(`${path} is not a regular file`);
  // A rename would get round a read-only file, and part a file from its other hard links.
  fs.accessSync(target, fs.constants.W_OK);
  if (old.nlink > 1) return overwrite(target, bytes, old.size);
  try {
    swapIn(target, bytes, 0o600, old);
  } catch (error) {
    // The folder is closed to us, the owner cannot be kept, or the file is a mount point.
    if (!/^(EACCES|EPERM|EBUSY|EROFS)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
    overwrite(target, bytes, old.size);
  }
}

function swapIn(target: string, bytes: Uint8Array, mode: number, old?: fs.Stats): void {
  const draft = join(dirname(target), `.pie-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  const fd = fs.openSync(draft, "wx", mode);
  try {
    try {
      fs.writeFileSync(fd, bytes);
      if (old) {
        fs.fchownSync(fd, old.uid, old.gid);
        fs.fchmodSync(fd, old.mode);
        fs.fsyncSync(fd);
      }
    } finally {
      fs.closeSync(fd);
    }
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

/** Grows the file first, so that a full disk is met before any old byte is gone. */
function overwrite(target: string, bytes: Uint8Array, oldSize: number): void {
  try {
    fs.appendFileSync(target, bytes.subarray(oldSize));
  } catch (error) {
    fs.truncateSync(target, oldSize);
    throw error;
  }
  fs.writeFileSync(target, bytes.subarray(0, oldSize), { flag: "r+" });
  fs.truncateSync(target, bytes.length);
}
