import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import { copyFromGit } from "./borrow.ts";
import { contentOf, ifReadable, isWithin, statsOf } from "./disk.ts";
import { Repository, readText } from "./repository.ts";
import { MB } from "./settings.ts";
import { EMPTY, type Tree } from "./tree.ts";
import { onDisk, type Vault } from "./vault.ts";
import { hashOf, unkept, versionOf } from "./version.ts";
import { type Unread, Walk, type WalkOptions } from "./walk.ts";

export const real = (path: string): string => ifReadable(() => realpathSync.native(path)) ?? path;
const userHome = ({ env }: Pie): string => real(env.HOME ?? env.USERPROFILE ?? "/");

/** The repository, unless that is a home with its dotfiles in git; then the working folder. */
export const workspaceOf = (pie: Pie): string => real(isWithin(real(pie.root), userHome(pie)) ? pie.cwd : pie.root);

export function demandProject(pie: Pie, root: string): void {
  if (dirname(root) === root || isWithin(root, userHome(pie)))
    throw new PieError("not_a_project", `${root} is or holds a home folder, which is not copied`);
}

export interface SnapshotOptions extends Pick<WalkOptions, "closing"> {
  root: string;
  old?: Tree;
  /** Is given the files that were newly found and could not be kept. */
  leftOut?: string[];
}

/** Looks at the whole workspace, and stores what `old` does not have. It yields wherever it may be paused. */
export function* snapshot(
  pie: Pie,
  vault: Vault,
  { root, old, closing, leftOut = [] }: SnapshotOptions,
): Generator<void, Tree> {
  const repository = closing ? undefined : new Repository(root);
  // What has left the index may not outlive the next `git gc`, so it is copied while the file still has it.
  const recheck = repository && old?.lender && repository.stamp !== old.top.index;
  const walk = new Walk({
    home: real(pie.home),
    excludes: readText(real(join(pie.env.XDG_CONFIG_HOME || join(userHome(pie), ".config"), "git", "ignore"))),
    // A run that overfills the workspace is the very one to undo.
    maxFiles: vault.limits.maxFiles * (closing ? 5 : 1),
    closing,
    available: recheck ? (id) => repository.holds(id) || vault.has(id) : undefined,
  });
  const stats = statsOf(root);
  const top = stats?.isDirectory() ? yield* walk.folder(root, stats, old?.top) : undefined;
  if (!top && !closing) throw new PieError("unreadable", `${root} cannot be listed`);
  const borrowed = yield* store(pie, vault, walk.unread, leftOut, repository);
  walk.finish();
  if (old && top && !walk.changed && !closing) return old;
  return { root, top: top ?? EMPTY, lender: repository && (borrowed || old?.lender) ? repository.objects : undefined };
}

/** Copies the smallest files first, up to half of the store. Says whether any was left for git to supply. */
function* store(
  pie: Pie,
  vault: Vault,
  unread: Unread[],
  leftOut: string[],
  repository?: Repository,
): Generator<void, boolean> {
  const { maxMB, maxFileMB, copyMB } = vault.limits;
  let copied = 0;
  /** Unknown until git has been asked for one file. */
  let lends: boolean | undefined;
  const borrow = (id: string): boolean => {
    if (copied < copyMB * MB || lends === false || !repository?.holds(id)) return false;
    if (lends || vault.has(id)) return true;
    copyFromGit(vault, repository.objects, [id], pie.env);
    return (lends = vault.has(id));
  };
  for (const { path, mode, size, stamp, versions, at } of unread.sort((a, b) => a.size - b.size)) {
    const fits = copied + size <= (maxMB * MB) / 2;
    const bytes = fits || repository?.tracks(path) ? contentOf(path, mode, maxFileMB * MB) : undefined;
    const id = bytes && hashOf(bytes);
    if (id && borrow(id)) versions[at] = versionOf(mode, id);
    else if (id && fits) {
      versions[at] = versionOf(mode, vault.keep(bytes, id));
      copied += onDisk(bytes.length);
    } else {
      versions[at] = unkept(mode, stamp);
      leftOut.push(path);
    }
    yield;
  }
  return lends === true;
}
