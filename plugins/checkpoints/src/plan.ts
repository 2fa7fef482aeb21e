import { dirname, join } from "node:path";
import { Sight } from "./disk.ts";
import { merge } from "./merge.ts";
import { MB } from "./settings.ts";
import type { Change, Vault } from "./vault.ts";
import { idOf, idsOf, isFile, isFolder, isUnkept, modeOf, type State, versionOf } from "./version.ts";

/** Why a path is left as it is. */
export const OBSTACLES = {
  conflict: "changed since, in a way that cannot be merged",
  late: "changed after the run was killed, perhaps not by it",
  moved: "was moved here from an ignored or outside path, and may be the only copy",
  blocked: "something else is in its way",
  failed: "could not be written",
  uncovered: "no copy was kept: it is too large or unreadable, or was moved from an ignored path",
  lost: "its copy is gone or damaged",
} as const;
export type Obstacle = keyof typeof OBSTACLES;

/** What is to happen to one path: `before` is what it holds now. */
export interface Move extends Change {
  /** Later changes to it are kept. */
  merged?: true;
  obstacle?: Obstacle;
  /** What the system said. */
  error?: string;
}

export const isConflict = ({ obstacle }: Move): boolean =>
  obstacle === "conflict" || obstacle === "late" || obstacle === "moved";

/** The user may yet clear these. */
export const isOpen = ({ obstacle }: Move): boolean =>
  Boolean(obstacle) && obstacle !== "uncovered" && obstacle !== "lost";

/** Works out how to make the changes on the files as they are now. With `force`, what conflicts is overwritten. */
export function plan(vault: Vault, changes: Change[], force = false): Move[] {
  const sight = new Sight(vault.limits.maxFileMB * MB);
  const moves = new Map<string, Move>();
  for (const change of changes) {
    const { path } = change;
    // What is there now is stored too, so that the restore can be undone.
    const now = moves.has(path) ? null : sight.state(path, vault.keep);
    const move = moves.get(path) ?? { path, before: now, after: now };
    moves.set(path, move);
    move.byTool ??= change.byTool;
    advance(vault, move, change, force);
  }
  const sorted = [...moves.values()]
    .filter((move) => move.before !== move.after)
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const move of sorted) {
    if (isUnkept(move.before) || isUnkept(move.after)) move.obstacle = "uncovered";
    else if (!idsOf([move.after]).every((id) => vault.content(id))) move.obstacle = "lost";
  }
  const goesAhead = (path: string): Move | undefined => {
    const move = moves.get(path);
    return move?.obstacle ? undefined : move;
  };

  // A folder goes only with all that it holds.
  for (const move of sorted.toReversed()) {
    if (!isFolder(move.before) || isFolder(move.after) || move.obstacle) continue;
    if ([...(sight.names(move.path) ?? [])].every((name) => goesAhead(join(move.path, name))?.after === null)) continue;
    if (move.after === null) move.after = move.before;
    else move.obstacle = "blocked";
  }
  // Nothing is written through a link, or below a file.
  const isClear = (folder: string): boolean => {
    const planned = goesAhead(folder);
    if (planned && planned.after !== null) return isFolder(planned.after);
    const stats = planned ? undefined : sight.stats(folder);
    return stats ? stats.isDirectory() : dirname(folder) !== folder && isClear(dirname(folder));
  };
  for (const move of sorted) if (move.after !== null && !isClear(dirname(move.path))) move.obstacle ??= "blocked";
  return sorted.filter((move) => move.before !== move.after);
}

/** Takes a path through one more change. After a conflict, `after` is what forcing would give. */
function advance(vault: Vault, move: Move, { before, after, late, moved }: Change, force: boolean): void {
  const now = move.after;
  move.after = after;
  if (now === after) return;
  if (isUnkept(before)) move.obstacle = "uncovered";
  if (late && !force) move.obstacle ??= "late";
  if (moved && !force) move.obstacle ??= "moved";
  if (now === before) return;
  const merged = mergeStates(vault, before, now, after);
  if (merged) Object.assign(move, { after: merged, merged: true });
  else if (!force) move.obstacle ??= "conflict";
}

function mergeStates(vault: Vault, base: State, now: State, wanted: State): State {
  // A folder's mode is no reason to stop.
  if (isFolder(now) && (wanted === null ? isFolder(base) : isFolder(wanted))) return now;
  if (!base || !now || !wanted || ![base, now, wanted].every((state) => isFile(state) && !isUnkept(state))) return null;
  const mode = modeOf(modeOf(now) === modeOf(base) ? wanted : now);
  if (idOf(now) === idOf(base)) return versionOf(mode, idOf(wanted));
  if (idOf(wanted) === idOf(base) || idOf(wanted) === idOf(now)) return versionOf(mode, idOf(now));
  const [old, ours, theirs] = [base, now, wanted].map((state) => vault.content(idOf(state)));
  const bytes = old && ours && theirs && merge(old, ours, theirs);
  return bytes ? versionOf(mode, vault.keep(bytes)) : null;
}
