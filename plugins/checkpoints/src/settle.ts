import type { Stats } from "node:fs";
import { dirname } from "node:path";
import type { Pie } from "@pie/kernel";
import { copyFromGit } from "./borrow.ts";
import { Sight } from "./disk.ts";
import { discardJournal, isRunning, readJournal, treeOf } from "./journal.ts";
import { MB } from "./settings.ts";
import { snapshot } from "./snapshot.ts";
import { compare, type Differences, stateIn, type Tree } from "./tree.ts";
import { type Change, type Checkpoint, parsed, type Step, type Vault } from "./vault.ts";
import { idOf, idsOf, isFolder, isUnkept, stampOf, unkept } from "./version.ts";

/** The disk's clock lags ours by up to this. */
export const LAG_MS = 10;

export interface Ended {
  id: string;
  steps: Step[];
  /** The workspace before its first command. */
  tree?: Tree;
  /** For a run that was killed, the last moment at which it can have lived. */
  until?: number;
}

/** Works out what a run changed, and stores that. Nothing is awaited, so nothing else of this pie comes in between. */
export function settle(
  pie: Pie,
  vault: Vault,
  { id, steps, tree, until = Number.POSITIVE_INFINITY }: Ended,
): Checkpoint {
  const sight = new Sight(vault.limits.maxFileMB * MB);
  const differences: Differences = { changes: [], inodes: new Map() };
  if (tree) compare(tree.root, tree.top, closingSnapshot(pie, vault, tree).top, differences);
  const found = new Map(differences.changes.map((change) => [change.path, change]));
  let scanned: Tree | undefined;
  for (const step of steps) {
    if (step.anywhere) scanned = tree;
    for (const [path, held] of Object.entries(step.files)) {
      if (found.get(path)?.byTool) continue;
      const earlier = scanned && stateIn(scanned, path);
      const before = earlier === undefined || isUnkept(earlier) ? held : earlier;
      found.set(path, { path, before, after: sight.state(path, vault.keep), byTool: true });
    }
  }

  const lost = new Set(idsOf([...found.values()].map((change) => change.before)));
  const covered = new Set(differences.inodes.values());
  const elders = new Map(steps.flatMap((step) => Object.entries(step.elders ?? {})));
  /** Moved here from where the snapshot did not look, so that taking it away would take the only copy. */
  const isStranger = ({ path, before, after }: Change, stats: Stats): boolean => {
    const inode = elderInode(stats, id) ?? elders.get(path);
    if (inode === undefined || covered.has(inode) || lost.has(idOf(after ?? ""))) return false;
    return before === null || isFolder(before) || differences.inodes.has(path);
  };
  const changes = [...found.values()].flatMap((change): Change[] => {
    const stats = sight.stats(change.path);
    const at = lastChanged(sight, change.path);
    if (!stats) return [{ ...change, at }];
    if (change.before === null && stats.birthtimeMs > until) return [];
    if (isFolder(change.after)) return [{ ...change, at }];
    const moved = isStranger(change, stats);
    if (moved && change.before === null) return [{ ...change, after: unkept(stats.mode, stampOf(stats)), at }];
    return [{ ...change, at, ...(moved && { moved }), ...(at > until && { late: true }) }];
  });
  if (tree?.lender)
    copyFromGit(
      vault,
      tree.lender,
      [...lost].filter((content) => !vault.has(content)),
      pie.env,
    );
  vault.save(id, { changes, steps });
  discardJournal(vault, id);
  return { changes, steps };
}

/** The checkpoint of a run that was killed. Gives nothing if there is no such run, or it is still going. */
export function recover(pie: Pie, vault: Vault, id: string): Checkpoint | undefined {
  const journal = readJournal(vault, id);
  if (!journal || isRunning(vault, id)) return undefined;
  return (
    vault.checkpoint(id) ?? settle(pie, vault, { id, ...journal, tree: parsed(vault.read("running", treeOf(id))) })
  );
}

function closingSnapshot(pie: Pie, vault: Vault, old: Tree): Tree {
  const work = snapshot(pie, vault, { root: old.root, old, closing: true });
  let next = work.next();
  while (!next.done) next = work.next();
  return next.value;
}

/** For a path that is gone, the nearest folder tells. */
const lastChanged = (sight: Sight, path: string): number =>
  sight.stats(path)?.ctimeMs ?? (dirname(path) === path ? 0 : lastChanged(sight, dirname(path)));

/** The inode of a file that was born before the run. Some disks keep no time of birth, and give 0. */
export const elderInode = (stats: Stats | undefined, run: string): number | undefined =>
  stats && stats.birthtimeMs > 0 && stats.birthtimeMs < Number.parseInt(run, 10) - LAG_MS ? stats.ino : undefined;
