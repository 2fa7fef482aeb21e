import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, isWithin, realIfPresent, textIn } from "./paths.ts";

const GIT_FOLDERS = /^(objects|refs|logs|lfs|hooks|info|modules|worktrees)$/;

/** A repository's own git directory, and the one that it shares with its worktrees. */
export type Repository = { own: string; common: string };

/**
 * The git directories of the repository whose top this is. A `.git` file or link lies in the workspace, where it may
 * have been rewritten, so it counts only if the directory that it names points back at it.
 */
export function repositoryAt(top: string): Repository | undefined {
  const dotGit = join(top, ".git");
  if (lstatSync(dotGit, { throwIfNoEntry: false })?.isDirectory()) {
    return existsSync(join(dotGit, "HEAD")) ? { own: dotGit, common: dotGit } : undefined;
  }
  const own = pointedAt(dotGit, /^gitdir: (.+)/);
  if (!own || isWithin(own, top) || isWithin(top, own)) return undefined;
  if (basename(dirname(own)) === "worktrees" && pointedAt(join(own, "gitdir")) === dotGit) {
    const common = dirname(dirname(own));
    return pointedAt(join(own, "commondir")) === common ? { own, common } : undefined;
  }
  return checkoutOf(own) === top ? { own, common: own } : undefined;
}

/** What git would later run or obey, outside the sandbox: in this directory, its worktrees' and its submodules'. */
export function controlFiles(directory: string): string[] {
  const worktrees = subfolders(join(directory, "worktrees"));
  const perWorktree = /worktreeConfig/i.test(textIn(join(directory, "config"))) ? [directory, ...worktrees] : [];
  const checkout = checkoutOf(directory);
  return [
    join(directory, "hooks"),
    join(directory, "config"),
    ...perWorktree.map((folder) => join(folder, "config.worktree")),
    ...worktrees.flatMap((folder) => [join(folder, "commondir"), join(folder, "gitdir")]),
    // The `.git` file of each checkout could name another directory, with other hooks.
    ...[checkout && join(checkout, ".git"), ...worktrees.map((folder) => pointedAt(join(folder, "gitdir")))].filter(
      (path): path is string => !!path && !!textIn(path),
    ),
    ...submodules(join(directory, "modules")).flatMap(controlFiles),
  ];
}

/** A submodule's name may hold slashes. It is known by its config, which no command can move aside. */
const submodules = (folder: string, isRepository = false): string[] =>
  subfolders(folder)
    .filter((path) => !isRepository || !GIT_FOLDERS.test(basename(path)))
    .flatMap((path) => (textIn(join(path, "config")) ? [path, ...submodules(path, true)] : submodules(path)));

const subfolders = (folder: string): string[] =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? [join(folder, entry.name)] : []));

const checkoutOf = (directory: string): string | undefined =>
  pointedAt(join(directory, "config"), /^\s*worktree\s*=\s*"?([^"\r\n]+)/m);

function pointedAt(file: string, pattern = /^(.+)/): string | undefined {
  const path = pattern.exec(textIn(file))?.[1];
  return path && realIfPresent(resolve(dirname(file), path.trim()));
}
