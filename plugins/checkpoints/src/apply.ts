import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "@pie/kernel";
import { ifReadable, raw, statsOf } from "./disk.ts";
import type { Move } from "./plan.ts";
import { newId, type Vault } from "./vault.ts";
import { idOf, isFolder, isLink, modeOf, type Version } from "./version.ts";

/** Makes the moves, which are sorted by path. One that fails is marked, and the rest go on. */
export function apply(vault: Vault, moves: Move[]): void {
  const each = (list: Move[], step: (move: Move) => void): void => {
    for (const move of list) {
      try {
        if (!move.obstacle) step(move);
      } catch (error) {
        Object.assign(move, { obstacle: "failed", error: messageOf(error) });
      }
    }
  };
  const isReplaced = ({ before, after }: Move): boolean => after === null || isFolder(before) !== isFolder(after);
  // Removals come first: where letter case is ignored, "a" has to go before "A" can come.
  each(moves.toReversed(), (move) => {
    if (move.before === null || !isReplaced(move)) return;
    reach(dirname(move.path), false);
    (isFolder(move.before) ? fs.rmdirSync : fs.unlinkSync)(raw(move.path));
  });
  each(moves, (move) => {
    const { path, before, after } = move;
    if (after === null) return;
    reach(isFolder(after) ? path : dirname(path), true);
    if (!isFolder(after)) write(vault, path, after, before !== null && !isReplaced(move));
  });
  // Last, since a folder may end up read-only.
  each(moves.toReversed(), ({ path, after }) => {
    if (after === null || !isFolder(after)) return;
    reach(path, false);
    fs.chmodSync(raw(path), modeOf(after) & 0o7777);
  });
}

/** Checks, at the last moment, that each part of the path is a real folder. */
function reach(folder: string, create: boolean): void {
  if (dirname(folder) === folder) return;
  reach(dirname(folder), create);
  const stats = statsOf(folder);
  if (!stats && create) fs.mkdirSync(raw(folder));
  else if (!stats?.isDirectory()) throw new Error(`${folder} is not a folder`);
}

/** A rename replaces the name itself, so neither a link nor a hard link that now has it is written through. */
function write(vault: Vault, path: string, version: Version, replaces: boolean): void {
  const bytes = vault.content(idOf(version));
  const old = statsOf(path);
  if (!bytes) throw new Error("its copy is gone");
  if (old && !replaces) throw new Error("another file has its name");
  const draft = raw(join(dirname(path), `.pie-${newId()}.tmp`));
  try {
    if (isLink(version)) fs.symlinkSync(bytes, draft);
    else {
      const fd = fs.openSync(draft, "wx", 0o600);
      try {
        fs.writeFileSync(fd, bytes);
        const owner = old ?? statsOf(dirname(path));
        if (owner && (old || process.getuid?.() === 0)) ifReadable(() => fs.fchownSync(fd, owner.uid, owner.gid));
        fs.fchmodSync(fd, modeOf(version) & 0o7777);
      } finally {
        fs.closeSync(fd);
      }
    }
    fs.renameSync(draft, raw(path));
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
