import { spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Pie } from "@pie/kernel";

const PREFIX = "pie-commands-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/** By the table of plugins, of which each pie has one. */
const folders = new WeakMap<Pie["plugins"], string>();

export const tempFolder = ({ env }: Pie): string => resolve(env.TMPDIR || tmpdir());

/** A temporary folder that only the user can enter. It is made on first need, and removed when the plugin unloads. */
export function privateFolder(pie: Pie): string {
  const known = folders.get(pie.plugins);
  // A command may have emptied the temporary folder.
  if (known && touch(known)) return known;
  const temp = realpathSync.native(tempFolder(pie));
  const path = mkdtempSync(join(temp, PREFIX));
  folders.set(pie.plugins, path);
  pie.onUnload(() => remove(path));
  removeAbandoned(temp);
  return path;
}

/** The same for a folder inside that one. */
export function privateSubfolder(pie: Pie, name: string): string {
  const path = join(privateFolder(pie), name);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Marks it as in use, and says whether it is there. */
function touch(path: string): boolean {
  try {
    utimesSync(path, new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // A command may have left a folder that even its owner cannot write to.
    spawnSync("/bin/chmod", ["-R", "u+rwx", path]);
    rmSync(path, { recursive: true, force: true });
  }
}

/** A pie that was killed could not remove its own. */
function removeAbandoned(temp: string): void {
  for (const name of readdirSync(temp).filter((entry) => entry.startsWith(PREFIX))) {
    const path = join(temp, name);
    try {
      const { uid, mtimeMs } = lstatSync(path);
      const ours = uid === (process.getuid?.() ?? uid);
      if (ours && Date.now() - mtimeMs > ABANDONED_AFTER_MS) remove(path);
    } catch {
      // Another pie got there first.
    }
  }
}
